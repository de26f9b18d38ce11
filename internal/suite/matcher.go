package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A matcher pairs the frames of one connection with the requests that they answer.
// It forgets none, so that a second reply, however late, fails the case that
// caused it.
type matcher struct {
	outside bool
	program *driver.Program // nil for a subject
	fail    func(*testCase, fault)

	latest, previous *testCase // to have sent anything

	nextID  int
	byID    map[string][]*entry
	waiting []*entry // for their replies, oldest first
}

// An entry is a request that was sent.
type entry struct {
	request
	owner   *testCase
	sent    []json.RawMessage // as a fault gives it: after any frames just before it that want silence
	replies int
}

const nullID = "null"

var errNeverSent = errors.New("a reply with an id that was never sent")

func newMatcher(outside bool, program *driver.Program, fail func(*testCase, fault)) *matcher {
	// Ids start above the numbers that cases send, so that one which comes back
	// changed is not taken for another request's.
	m := &matcher{outside: outside, program: program, fail: fail, nextID: 100, byID: map[string][]*entry{}}
	for i := range 4 { // the driver's own opening calls
		m.byID[strconv.Itoa(driver.FirstID+i)] = []*entry{{owner: startCase, replies: 1}}
	}
	return m
}

// enter records a round of requests, and returns their frames.
func (m *matcher) enter(owner *testCase, round []request) (frames []json.RawMessage) {
	if owner != m.latest {
		m.previous, m.latest = m.latest, owner
	}
	since := 0 // the last that wants a reply
	for _, r := range round {
		if m.program != nil {
			r = r.forProgram(m.program)
		}
		id := cmp.Or(r.id, strconv.Itoa(m.nextID))
		m.nextID++
		frames = append(frames, r.encode(id))
		e := &entry{request: r, owner: owner}
		if !owner.isActed() {
			e.sent = frames[since:]
		}
		if !r.silent {
			m.waiting, since = append(m.waiting, e), len(frames)
		}
		key := jsonscan.IDKey([]byte(id))
		if m.byID[key] = append(m.byID[key], e); r.mayBeNull {
			m.byID[nullID] = append(m.byID[nullID], e)
		}
	}
	return frames
}

// judge takes a frame that came during the case current. It returns false if
// the frame may have stood for a reply, which it would then be idle to wait for.
func (m *matcher) judge(current *testCase, frame []byte) (inStep bool) {
	r, invalid := m.read(frame)
	if errors.Is(invalid, jsonscan.ErrNotReply) || len(bytes.TrimSpace(frame)) == 0 {
		return true
	}
	e := m.find(r)
	if e == nil {
		if r.ID == nil && !bytes.Contains(frame, []byte(`"jsonrpc"`)) {
			m.fail(current, noise(frame))
			return true
		}
		m.broke(current, cmp.Or(invalid, errNeverSent).Error()+": "+show(frame))
		return false
	}

	if i := slices.Index(m.waiting, e); i >= 0 {
		m.waiting = slices.Delete(m.waiting, i, i+1)
	}
	f := fault{wanted: e.want.describe(m.outside), sent: e.sent, severity: broken}
	switch e.replies++; {
	case e.silent && e.allowed == 0:
		f.wanted, f.came = "silence", "a reply to what was no request: "
	case e.replies > max(1, e.allowed):
		f.wanted, f.came = "exactly one reply", "a second reply, so the request was answered twice: "
	case invalid != nil:
		f.came = invalid.Error() + ": "
	default:
		if f.severity = e.want.judge(r, m.outside); f.severity == right {
			return true
		}
		if saw := r.report().Saw; saw != "" {
			f.severity, frame = wrong, []byte(saw)
		}
	}
	f.came += show(frame)
	m.fail(e.owner, f)
	return true
}

// judgeAll takes every frame that a connection ever wrote.
func (m *matcher) judgeAll(c *testCase, frames [][]byte) {
	for _, frame := range frames {
		m.judge(c, frame)
	}
	if len(m.waiting) > 0 {
		m.broke(c, "no reply")
	}
}

// read takes a frame apart, in the forms that are fair from this peer.
func (m *matcher) read(frame []byte) (r reply, invalid error) {
	var batch []json.RawMessage
	if m.outside && len(m.waiting) > 0 && strings.HasPrefix(m.waiting[0].frame, "[") &&
		json.Unmarshal(frame, &batch) == nil && len(batch) == 1 {
		frame, r.inArray = batch[0], true
	}
	r.frame = frame
	r.Reply, invalid = jsonscan.ReadReply(frame)
	if r.ID == nil && r.Error != nil && m.program != nil && m.program.Protocol == driver.MCP {
		// MCP has no null id, and leaves the member out.
		r.Reply, invalid = jsonscan.ReadReply(bytes.Replace(frame, []byte("{"), []byte(`{"id":null,`), 1))
	}
	return r, invalid
}

// find returns the request that r answers, or nil. Many share the id null. Such a
// reply goes to one that is waiting, or else to the latest of this case that it
// would suit. One that is allowed may come a case late.
func (m *matcher) find(r reply) *entry {
	id := jsonscan.IDKey(r.ID)
	sent := m.byID[id]
	if id != "" && len(m.waiting) > 0 && m.waiting[0].mayLoseID && (len(sent) == 0 || id == nullID || sent[0].id != "") {
		return m.waiting[0]
	}
	for _, e := range sent {
		if id != nullID || !e.silent && e.replies == 0 {
			return e
		}
	}
	for _, e := range slices.Backward(sent) {
		if (e.owner == m.latest || e.allowed > 0 && e.owner == m.previous) && e.want.judge(r, true) == right {
			return e
		}
	}
	return nil
}

// broke fails a case for something that came in place of the next reply.
func (m *matcher) broke(c *testCase, came string) {
	f := fault{wanted: "no further output", came: came, severity: broken}
	if len(m.waiting) > 0 {
		f.wanted, f.sent = m.waiting[0].want.describe(m.outside), m.waiting[0].sent
	}
	m.fail(c, f)
}

func noise(line []byte) fault {
	return fault{wanted: "only JSON-RPC messages; logs belong on stderr", came: "a line printed to stdout: " + show(line), severity: broken}
}
