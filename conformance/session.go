package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

var errNotOffered = errors.New("the subject does not offer the transport")

// A session is one life of a subject.
type session struct {
	ctx       context.Context
	cancel    context.CancelFunc
	subject   Subject
	transport matrix.Path
	board     *board
	onStall   func() // called when a round has used a twentieth of its time

	process  *driver.Process
	link     *driver.Link
	ledger   *ledger
	patience time.Duration

	frames  chan []byte // closed when reading fails
	readErr error
}

func (k *checker) openSession(ctx context.Context) (*session, error) {
	subject := k.subject
	if len(subject.Command) == 0 {
		return nil, errors.New("cannot start: the command is empty")
	}
	began := time.Now()
	spec := driver.Spec{Command: subject.Command, Dir: subject.Dir, Env: subject.Env, Timeout: subject.Timeout}
	if subject.Outside {
		spec.Codec = matrix.OwnCodec
	}
	p, err := driver.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	s := &session{subject: subject, transport: k.transport, board: k.board, process: p, frames: make(chan []byte)}

	if s.patience = subject.Timeout; s.patience <= 0 {
		// How long the start took is a measure of the subject and of the machine's load.
		s.patience = patience + 5*time.Since(began)
		if p.Hello.Instrumented != "" {
			s.patience += 5 * patience
		}
	}
	if s.link, err = s.connect(ctx); err != nil {
		p.Kill()
		return nil, err
	}
	s.ledger = newLedger(subject.Outside, s.charge)
	s.ctx, s.cancel = context.WithCancel(ctx)
	go s.read()

	if p.Noise != nil {
		s.ledger.noise(startCase, p.Noise)
	}
	k.board.ran(startCase)
	return s, nil
}

func (s *session) connect(ctx context.Context) (*driver.Link, error) {
	path := s.transport
	if !s.process.Offers(path) && s.subject.Outside {
		return nil, errNotOffered
	}
	if path == matrix.Memory {
		path = matrix.Stdio
	}
	ctx, cancel := driver.Within(ctx, s.patience)
	defer cancel()
	link, err := s.process.Link(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("cannot connect over %s: %w", path, err)
	}
	return link, nil
}

// read never waits for a send, so that a subject which answers one request at a
// time is not left writing to a full pipe.
func (s *session) read() {
	defer close(s.frames)
	for {
		var frame []byte
		if frame, s.readErr = s.link.Receive(s.ctx); s.readErr != nil {
			return
		}
		s.frames <- frame
	}
}

func (s *session) close() {
	s.cancel()
	s.process.Kill()
	for range s.frames { //nolint:revive // drains them until read has returned
	}
}

func (s *session) charge(c *testCase, f fault) {
	if f.weight == breach {
		f.stderr = s.process.Stderr()
	}
	s.board.charge(c, f)
}

// run reports whether the subject is fit for another case.
func (s *session) run(c *testCase) bool {
	defer s.board.ran(c)
	rounds := c.script(s.board.passed())
	if s.transport == matrix.Memory && c.Stage == nil {
		return s.relay(c, rounds)
	}
	limit := s.patience
	for _, round := range rounds {
		limit += time.Duration(len(round[0].params)>>20) * min(s.patience, patience) / 5 // for each MB loaded
		if !s.exchange(c, round, limit) {
			return false
		}
	}
	return true
}

// exchange sends a round of requests, and judges what comes until all are
// answered. It gives up when limit passes with no further reply.
func (s *session) exchange(c *testCase, round []request, limit time.Duration) bool {
	sent := make(chan error, 1)
	go func(frames [][]byte) { sent <- s.send(frames) }(s.ledger.enter(c, round))

	stalled, hung := time.NewTimer(limit/20), time.NewTimer(limit)
	defer stalled.Stop()
	defer hung.Stop()
	var sendErr error
	frames := s.frames
	for sending := true; sending || len(s.ledger.waiting) > 0; {
		select {
		case sendErr = <-sent:
			sending = false // what the subject wrote before a failure is still to be read
		case frame, ok := <-frames:
			if !ok && len(s.ledger.waiting) == 0 {
				frames = nil // this round is answered, so it is the next that finds the end
				continue
			} else if !ok {
				return s.abandon(c, "no reply: "+cause(s.readErr))
			}
			waiting := len(s.ledger.waiting)
			if !s.ledger.judge(c, frame) {
				return false
			}
			if len(s.ledger.waiting) < waiting {
				hung.Reset(limit)
			}
		case <-stalled.C:
			s.onStall()
		case <-hung.C:
			if sendErr != nil {
				return s.abandon(c, "no reply: the request could not be sent: "+cause(sendErr))
			}
			return s.abandon(c, fmt.Sprintf("no reply in %v: the subject hangs, or dropped the request", roughly(limit)))
		}
	}
	return true
}

func (s *session) send(frames [][]byte) error {
	for _, frame := range frames {
		if err := s.link.Send(s.ctx, frame); err != nil {
			return err
		}
	}
	return nil
}

func roughly(d time.Duration) time.Duration {
	if d < patience {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

// cause leaves out of an ending its stderr, which a fault shows on lines of its own.
func cause(err error) string {
	if ending, ok := errors.AsType[*driver.Ending](err); ok {
		err = ending.Cause
	}
	return err.Error()
}

// abandon charges c with the replies that are missing, and returns false.
func (s *session) abandon(c *testCase, came string) bool {
	s.cancel()
	s.process.Kill() // so that its stderr is complete
	s.charge(c, fault{wanted: s.ledger.wanted(), came: came, weight: breach})
	return false
}

// relay has the subject play a script to itself over memory, and judges the
// replies as it would those of any other connection.
func (s *session) relay(c *testCase, rounds script) bool {
	var (
		inner  = newLedger(s.subject.Outside, s.charge)
		params memoryParams
		played memoryResult
	)
	for _, round := range rounds {
		var frames []json.RawMessage
		for _, frame := range inner.enter(c, round) {
			frames = append(frames, frame)
		}
		params.Rounds = append(params.Rounds, frames)
	}
	r := request{method: methodMemory, params: mustEncode(params), want: want{
		text:    inner.wanted(),
		accepts: func(r *reply) bool { return json.Unmarshal(r.result, &played) == nil },
		vital:   true,
	}}
	if !s.exchange(c, []request{r}, s.patience) {
		return false
	}
	for _, frame := range played.Replies {
		inner.judge(c, frame)
	}
	if len(inner.waiting) > 0 {
		s.charge(c, fault{wanted: inner.wanted(), came: "no reply", weight: breach})
	}
	return true
}
