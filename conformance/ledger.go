package conformance

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/driver"
)

// A ledger pairs the frames of one connection with the requests that they answer.
// It forgets none, so that a second reply, however late, is charged to the case
// that caused it.
type ledger struct {
	outside bool
	charge  func(*testCase, fault)

	lastID  int
	byID    map[string][]*entry
	waiting []*entry // for their replies, oldest first
}

// An entry is a request that was sent.
type entry struct {
	owner    *testCase
	want     want
	silent   bool
	answered bool
}

func newLedger(outside bool, charge func(*testCase, fault)) *ledger {
	return &ledger{outside: outside, charge: charge, byID: map[string][]*entry{}}
}

// enter records a round of requests, and returns their frames.
func (l *ledger) enter(owner *testCase, round []request) [][]byte {
	frames := make([][]byte, len(round))
	for i, r := range round {
		id := r.id
		if id == "" {
			l.lastID++
			id = strconv.Itoa(l.lastID)
		}
		frames[i] = r.encode(id)

		e := &entry{owner: owner, want: r.want.of(l.outside), silent: r.silent, answered: r.silent}
		if !r.silent {
			key := idKey([]byte(id))
			l.byID[key], l.waiting = append(l.byID[key], e), append(l.waiting, e)
		}
		if r.silent || r.mayBeNull {
			l.byID[nullID] = append(l.byID[nullID], e)
		}
	}
	return frames
}

// wanted says what the connection is waiting for.
func (l *ledger) wanted() string {
	if len(l.waiting) == 0 {
		return "no further output"
	}
	return l.waiting[0].want.text
}

// judge takes a frame that came during the case current. It returns false if
// the frame may have stood for a reply, which it would then be idle to wait for.
func (l *ledger) judge(current *testCase, frame []byte) (inStep bool) {
	r, invalid := parseReply(frame)
	if errors.Is(invalid, errNotReply) || len(bytes.TrimSpace(frame)) == 0 {
		return true
	}
	breach := func(c *testCase, wanted, what string) {
		l.charge(c, fault{wanted: wanted, came: what + ": " + show(frame), breach: true})
	}

	e := l.find(r)
	switch {
	case e == nil && r.id == "" && !bytes.Contains(frame, []byte(`"jsonrpc"`)):
		l.noise(current, frame)
	case e == nil && invalid != nil:
		breach(current, l.wanted(), invalid.Error())
		return false
	case e == nil:
		breach(current, l.wanted(), "a reply with an id that was never sent")
		return false
	case e.silent:
		breach(e.owner, "silence", "a reply to what was no request")
	case e.answered:
		breach(e.owner, "exactly one reply", "a second reply, so the request was answered twice")
	default:
		e.answered = true
		i := slices.Index(l.waiting, e)
		l.waiting = slices.Delete(l.waiting, i, i+1)
		if invalid != nil {
			breach(e.owner, e.want.text, invalid.Error())
		} else if !e.want.accepts(r) {
			l.charge(e.owner, e.wrong(r))
		}
	}
	return true
}

func (l *ledger) noise(c *testCase, line []byte) {
	l.charge(c, fault{wanted: "only JSON-RPC messages; logs belong on stderr", came: "a line printed to stdout: " + show(line), breach: true})
}

// find returns the request that r answers, or nil. Many share the id null, and
// those are told apart by what each wanted.
func (l *ledger) find(r *reply) *entry {
	if n, err := strconv.Atoi(r.id); err == nil && n >= driver.FirstID && n < driver.FirstID+10 {
		return &entry{owner: startCase, answered: true} // one of the driver's own opening calls
	}
	sent := l.byID[r.id]
	if r.id != nullID && len(sent) > 0 {
		return sent[0]
	}
	for _, fits := range []func(*entry) bool{
		func(e *entry) bool { return !e.answered && e.want.accepts(r) },
		func(e *entry) bool { return e.answered && !e.silent && e.want.accepts(r) },
		func(e *entry) bool { return !e.answered },
		func(e *entry) bool { return e.silent && e.want.accepts(r) },
	} {
		for _, e := range slices.Backward(sent) {
			if fits(e) {
				return e
			}
		}
	}
	return nil
}

// wrong describes a valid reply that is not the one wanted.
func (e *entry) wrong(r *reply) fault {
	f := fault{wanted: e.want.text, came: show(r.frame)}
	if saw := r.report().Saw; saw != "" {
		f.came = show([]byte(saw))
	} else {
		f.breach = e.want.vital
	}
	return f
}
