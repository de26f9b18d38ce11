package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
)

// patience is the least time that a reply is given by default, as
// [driver.Process.Allow] counts it, before the subject is said to hang.
const patience = 10 * time.Second

// A session is one life of a subject.
type session struct {
	*checker
	process *driver.Process
	link    *driver.Link
	matcher *matcher
	limit   time.Duration // on each reply

	sent    chan struct{} // closed once all that was given to send has gone
	sendErr atomic.Pointer[error]
}

func (k *checker) open() (*session, error) {
	began := time.Now()
	p, err := driver.Start(k.ctx, k.spec)
	if err != nil {
		return nil, err
	}
	s := &session{checker: k, process: p, limit: cmp.Or(k.spec.Timeout, defaultLimit(p, time.Since(began))), sent: make(chan struct{})}
	close(s.sent)
	if err := s.connect(); err != nil {
		p.Kill()
		return nil, err
	}
	s.matcher = newMatcher(k.outside, k.spec.Program, s.fail)
	if p.Noise != nil {
		s.fail(startCase, noise(p.Noise))
	}
	return s, nil
}

func defaultLimit(p *driver.Process, toStart time.Duration) time.Duration {
	if host.CPUTimeOf(p.PID()) == 0 { // its start is then the only sign of a busy machine
		toStart *= 5
	}
	if p.Hello.Instrumented != "" {
		toStart += 5 * patience
	}
	return (patience + toStart).Round(time.Second)
}

func (s *session) connect() (err error) {
	if s.outside && !s.process.Hello.Offers(s.transport) {
		return fmt.Errorf("%w %s", errNotOffered, s.transport)
	}
	ctx, cancel := s.process.Allow(s.ctx, s.limit)
	defer cancel()
	if s.link, err = s.process.Link(ctx, s.transport); err != nil {
		return fmt.Errorf("cannot connect over %s: %w", s.transport, err)
	}
	return nil
}

func (s *session) fail(c *testCase, f fault) {
	if f.severity == broken {
		f.stderr = s.process.Stderr()
	}
	s.checker.fail(c, f)
}

// work takes cases from the queue until none is left, or one leaves the process
// unfit for the next. Then it ends the process.
func (s *session) work() {
	defer func() { s.process.Kill(); <-s.sent }()
	for c := range s.queue {
		o := s.outcomes[c]
		o.skipped = ""
		if c == stopCase {
			s.stop(true)
			return
		}
		fit := s.take(c)
		if o.pending.Done(); !fit {
			return
		}
	}
	s.stop(false)
}

// take plays a case, and reports whether the process is fit for another.
func (s *session) take(c *testCase) bool {
	switch {
	case c.Play != nil:
		return c.Play(s, c)
	case c.Script != nil:
		return s.play(c, c.Script)
	}
	return s.play(c, inTurn(c.request()))
}

// play runs a script and a probe, and reports whether the process is fit for more.
func (s *session) play(c *testCase, rounds script) bool {
	rounds = slices.Concat(rounds, script{{probe}})
	if s.transport.InProcess() && c.Stage == nil {
		return s.relay(c, rounds)
	}
	limit := s.limit
	for _, round := range rounds {
		limit += time.Duration(len(round[0].params)>>20) * min(s.limit, patience) / 20 // for each MB loaded
		if !s.exchange(c, round, limit) {
			return false
		}
	}
	return true
}

// exchange sends a round of requests, and judges what comes until all are answered.
func (s *session) exchange(c *testCase, round []request, limit time.Duration) bool {
	round = slices.DeleteFunc(slices.Clone(round), func(r request) bool { return r.only != nil && !r.only(s) })
	s.send(s.matcher.enter(c, round)...)
	for len(s.matcher.waiting) > 0 {
		err := s.awaitReply(c, limit)
		if err == nil {
			continue
		}
		if sendErr := s.sendErr.Load(); sendErr != nil && errors.Is(err, driver.ErrNoReply) {
			err = *sendErr
		}
		if ending, ok := errors.AsType[*driver.Ending](err); ok {
			s.process.Kill() // so that its stderr is complete
			s.matcher.broke(c, ending.Cause.Error())
		}
		return false
	}
	return true
}

// send does not wait, so that a subject which answers one request at a time is
// never left writing to a full pipe.
func (s *session) send(frames ...json.RawMessage) {
	s.afterSending(func() {
		for _, frame := range frames {
			if err := s.link.Send(s.ctx, frame); err != nil {
				s.sendErr.Store(&err)
				return
			}
		}
	})
}

// afterSending runs f in the background, once all that was sent before has gone.
func (s *session) afterSending(f func()) {
	before, done := s.sent, make(chan struct{})
	s.sent = done
	go func() {
		defer close(done)
		<-before
		f()
	}()
}

var errOutOfStep = errors.New("a frame may have stood for a reply")

// awaitReply judges frames up to the next reply that is due. If that is slow to
// come, it starts another copy of the subject, and goes on waiting.
func (s *session) awaitReply(c *testCase, limit time.Duration) error {
	patient, cancel := s.process.Allow(s.ctx, limit)
	defer cancel()
	ctx, cancel := s.process.Allow(patient, min(limit, patience)/20)
	defer cancel()
	for due := len(s.matcher.waiting); len(s.matcher.waiting) == due; {
		frame, err := s.link.Borrow(ctx)
		switch {
		case errors.Is(err, driver.ErrNoReply) && ctx != patient:
			s.copies.TryGo(s.checker.work)
			ctx = patient
		case err != nil:
			return err
		case !s.matcher.judge(c, frame):
			return errOutOfStep
		}
	}
	return nil
}

// relay has the subject play a script to itself over memory, and judges the
// replies as it would those of any other connection.
func (s *session) relay(c *testCase, rounds script) bool {
	inner := newMatcher(s.outside, nil, s.fail)
	var params memoryParams
	var played memoryResult
	for _, round := range rounds {
		params.Rounds = append(params.Rounds, inner.enter(c, round))
	}
	r := request{method: methodMemory, params: string(mustEncode(params)), want: want{
		text:    inner.waiting[0].want.text,
		accepts: func(r reply) bool { return json.Unmarshal(r.Result, &played) == nil },
		vital:   true,
	}}
	fit := s.exchange(c, []request{r}, s.limit)
	if fit {
		inner.judgeAll(c, played.Replies)
	}
	return fit
}
