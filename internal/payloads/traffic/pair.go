package traffic

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// pairWithin reads a log of both directions. The newest request wins a tie,
// since calls nest and older ones may belong to a connection that has gone.
func pairWithin(log iter.Seq[*message], t *tally) {
	var waiting pending
	// An error's members do not tell which of two requests it answers, so it
	// is put off until the other's reply has chosen.
	type putOff struct {
		message
		size int
	}
	undecided := make(map[string]putOff)
	decide := func(id string) {
		if e, ok := undecided[id]; ok {
			delete(undecided, id)
			c, _ := waiting.take(&e.message, outline{}, newest)
			t.count(&e.message, cmp.Or(e.method, c.method, Unknown), e.size)
		}
	}

	for m := range log {
		if !m.isReply() {
			t.call(m)
			if m.kind == request {
				decide(m.id)
				waiting.add(m)
			}
			continue
		}
		if m.kind == failure {
			decide(m.id)
		}
		shape := m.outline()
		if _, rivals := waiting.find(m, shape, newest); m.kind == failure && rivals > 0 && len(undecided) < maxPending {
			size := len(compact(m.body))
			m.body = nil
			undecided[m.id] = putOff{*m, size}
			continue
		}
		c, _ := waiting.take(m, shape, newest)
		t.reply(m, shape, c.method)
		decide(m.id)
	}
	for _, id := range slices.Sorted(maps.Keys(undecided)) {
		decide(id)
	}
}

// A stream is one direction of a conversation, and a place in it.
type stream struct {
	next    func() (*message, bool)
	m       *message // nil at the end
	shape   outline  // m's
	waiting pending  // this stream's requests
	lastID  string   // of its latest request, m included
}

func (s *stream) advance() {
	if s.m, _ = s.next(); s.m == nil {
		return
	}
	s.shape = s.m.outline()
	if s.m.kind == request {
		s.lastID = s.m.id
	}
}

// maxLead is how many requests may be read in search of one that is overdue.
const maxLead = 4096

// pairAcross reads the two directions of a conversation from a file each. They
// have no clock, but a reply cannot precede its request: reading on in one file
// only while the other waits for it restores an order in which things could
// have happened, so little is ever held and ids may restart.
func pairAcross(first, second iter.Seq[*message], t *tally) {
	a, b := new(stream), new(stream)
	var stopA, stopB func()
	a.next, stopA = iter.Pull(first)
	b.next, stopB = iter.Pull(second)
	defer stopA()
	defer stopB()

	a.advance()
	b.advance()
	for a.m != nil || b.m != nil {
		if b.urgency(a) > a.urgency(b) || b.urgency(a) == a.urgency(b) && b.waiting.size < a.waiting.size {
			a, b = b, a
		}
		if m := a.m; m.isReply() {
			c, _ := b.waiting.take(m, a.shape, oldest)
			if c.method == "initialize" { // a new connection: earlier requests will not be answered
				b.waiting.forget(c.number)
				a.waiting.forget(a.waiting.added)
			}
			t.reply(m, a.shape, c.method)
		} else if t.call(m); m.kind == request {
			a.waiting.add(m)
		}
		a.advance()
	}
}

// What taking a stream's next message would do, from worst to best.
const (
	ended        = iota
	abandon      // give up on a reply whose request may yet come
	abandonLate  // give up on a reply whose request is overdue
	readAhead    // hold one more request
	abandonLost  // give up on a reply whose request is long overdue
	holdsNothing // pair a reply, or pass a notification
)

func (s *stream) urgency(other *stream) int {
	switch {
	case s.m == nil:
		return ended
	case s.m.kind == request:
		return readAhead
	case s.m.kind == notification, s.m.id == "":
		return holdsNothing
	}
	if i, _ := other.waiting.find(s.m, s.shape, oldest); i >= 0 {
		return holdsNothing
	}
	// Ids count up, so one below the other side's latest was cut from its file.
	overdue := cmp.Or(cmp.Compare(len(s.m.id), len(other.lastID)), cmp.Compare(s.m.id, other.lastID)) < 0
	switch {
	case !overdue:
		return abandon
	case other.waiting.size < maxLead:
		return abandonLate
	}
	return abandonLost
}
