package conformance

import (
	"bytes"
	"encoding/json"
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
	request  // with what is wanted of this subject
	owner    *testCase
	answered bool
}

// firstID is above the numbers that cases send, so that an id which comes back
// changed is not taken for another request's.
const firstID = 100

func newLedger(outside bool, charge func(*testCase, fault)) *ledger {
	return &ledger{outside: outside, charge: charge, lastID: firstID - 1, byID: map[string][]*entry{}}
}

// enter records a round of requests, and returns their frames.
func (l *ledger) enter(owner *testCase, round []request) (frames [][]byte) {
	for _, r := range round {
		if r.builtIn && l.outside {
			continue
		}
		id := r.id
		if id == "" {
			l.lastID++
			id = strconv.Itoa(l.lastID)
		}
		frames = append(frames, r.encode(id))

		r.want = r.want.of(l.outside)
		e := &entry{request: r, owner: owner}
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
	r, invalid := l.parse(frame)
	if errors.Is(invalid, errNotReply) || len(bytes.TrimSpace(frame)) == 0 {
		return true
	}
	broke := func(c *testCase, wanted, what string) {
		l.charge(c, fault{wanted: wanted, came: what + ": " + show(frame), weight: breach})
	}

	e := l.find(current, r)
	switch {
	case e == nil && r.id == "" && !bytes.Contains(frame, []byte(`"jsonrpc"`)):
		l.noise(current, frame)
	case e == nil && invalid != nil:
		broke(current, l.wanted(), invalid.Error())
		return false
	case e == nil:
		broke(current, l.wanted(), "a reply with an id that was never sent")
		return false
	case e.answered:
		broke(e.owner, "exactly one reply", "a second reply, so the request was answered twice")
	case e.silent && (invalid != nil || !e.want.tolerates.picks(r)):
		broke(e.owner, "silence", "a reply to what was no request")
	default:
		e.answered = true
		if i := slices.Index(l.waiting, e); i >= 0 {
			l.waiting = slices.Delete(l.waiting, i, i+1)
		}
		if invalid != nil {
			broke(e.owner, e.want.text, invalid.Error())
		} else if !e.want.accepts.picks(r) {
			l.charge(e.owner, e.wrong(r))
		}
	}
	return true
}

// parse is parseReply, but takes the reply to a batch out of its array.
func (l *ledger) parse(frame []byte) (*reply, error) {
	var replies []json.RawMessage
	if !l.outside || len(l.waiting) == 0 || !l.waiting[0].batch || json.Unmarshal(frame, &replies) != nil || len(replies) != 1 {
		return parseReply(frame)
	}
	r, err := parseReply(replies[0])
	r.inArray = true
	return r, err
}

func (l *ledger) noise(c *testCase, line []byte) {
	l.charge(c, fault{wanted: "only JSON-RPC messages; logs belong on stderr", came: "a line printed to stdout: " + show(line), weight: breach})
}

// find returns the request that r answers, or nil. Many share the id null, and
// those are told apart by what each wanted.
func (l *ledger) find(current *testCase, r *reply) *entry {
	if n, err := strconv.Atoi(r.id); err == nil && n >= driver.FirstID && n < driver.FirstID+10 {
		return &entry{owner: startCase, answered: true} // one of the driver's own opening calls
	}
	sent := l.byID[r.id]
	if r.id != "" && len(l.waiting) > 0 && l.waiting[0].mayLoseID && (len(sent) == 0 || r.id == nullID || sent[0].id != "") {
		return l.waiting[0]
	}
	if r.id != nullID && len(sent) > 0 {
		return sent[0]
	}
	due := func(e *entry) bool { return !e.answered && !e.silent }
	allowed := func(e *entry) bool { return !e.answered && e.silent && e.want.tolerates.picks(r) }
	for _, fits := range []func(*entry) bool{
		func(e *entry) bool { return due(e) && e.want.accepts.picks(r) },
		func(e *entry) bool { return allowed(e) && e.owner == current },
		func(e *entry) bool { return due(e) && e.want.style.picks(r) },
		func(e *entry) bool { return e.answered && e.want.accepts.picks(r) },
		due,
		allowed,
		func(e *entry) bool { return e.silent && e.want.accepts.or(e.want.tolerates).picks(r) },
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
	if e.want.tolerates.picks(r) {
		return fault{weight: tolerated}
	}
	f := fault{wanted: e.want.text, came: show(r.frame), weight: wrong}
	switch saw := r.report().Saw; {
	case saw != "":
		f.came = show([]byte(saw))
	case e.want.vital:
		f.weight = breach
	case e.want.style.picks(r):
		f.weight = style
	}
	return f
}
