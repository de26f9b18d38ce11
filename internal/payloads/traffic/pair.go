package traffic

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Requests that were never answered are forgotten, oldest first, past these.
const (
	maxPending = 1 << 15
	maxPerID   = 64
)

// pending holds the requests that await a reply. Several may share an id: each side
// of each connection counts for itself, and a host may send one request again.
type pending struct {
	byID  map[string][]call
	added int // how many there have been
	size  int
	// oldestFirst gives a tie to the oldest request. In a log of both directions the
	// newest is right, since calls nest and older ones may be of a connection that has gone.
	oldestFirst bool
}

type call struct {
	origin
	method, tool string
	number       int
}

// add takes note of m if it is a request.
func (p *pending) add(m *message) {
	if m.kind != request {
		return
	}
	if p.size >= 2*maxPending {
		p.forget(p.added - maxPending)
	}
	p.added++
	calls := p.byID[m.id]
	p.set(m.id, append(calls[max(0, len(calls)+1-maxPerID):], call{m.origin, m.method, m.tool, p.added}))
}

func (p *pending) set(id string, calls []call) {
	if p.byID == nil {
		p.byID = map[string][]call{}
	}
	p.size += len(calls) - len(p.byID[id])
	if p.byID[id] = calls; len(calls) == 0 {
		delete(p.byID, id)
	}
}

// forget drops the requests numbered up to last.
func (p *pending) forget(last int) {
	for id, calls := range p.byID {
		p.set(id, slices.DeleteFunc(calls, func(c call) bool { return c.number <= last }))
	}
}

// find returns the index of the request that a reply answers, or -1, and whether
// it suits a request of another method as well.
func (p *pending) find(reply *message) (index int, tied bool) {
	index, best, calls := -1, contrary, p.byID[reply.id]
	for i, c := range calls {
		score := reply.fit(c.method)
		if reply.method == c.method {
			score = match
		} else if reply.method != "" {
			continue
		}
		if score == contrary || reply.direction != "" && reply.direction == c.direction {
			continue
		}
		if c.server == reply.server { // only preferred, since the name may be a thread's
			score += match
		}
		if score > best {
			index, best, tied = i, score, false
		} else if score == best {
			if tied = tied || c.method != calls[index].method; !p.oldestFirst {
				index = i
			}
		}
	}
	return index, tied
}

// take removes and returns the request that a reply answers, or else the zero call.
func (p *pending) take(reply *message) call {
	i, _ := p.find(reply)
	if i < 0 {
		return call{}
	}
	c := p.byID[reply.id][i]
	p.set(reply.id, slices.Delete(p.byID[reply.id], i, i+1))
	reply.method, reply.tool = c.method, c.tool
	return c
}

// pairWithin visits the messages of a log of both directions, with each reply's method set.
func pairWithin(log iter.Seq[*message], visit func(*message)) {
	const mostPutOff, largestPutOff = 1 << 10, 64 << 10
	var waiting pending
	// An error's members do not tell which of two requests it answers, so it is
	// put off until the other's reply has chosen.
	putOff := map[string]*message{}
	decide := func(id string) {
		if m := putOff[id]; m != nil {
			delete(putOff, id)
			waiting.take(m)
			visit(m)
		}
	}
	for m := range log {
		if m.kind == request || m.kind == failure {
			decide(m.id)
		}
		if _, tied := waiting.find(m); tied && m.kind == failure && len(putOff) < mostPutOff && len(m.body) < largestPutOff {
			m.body, putOff[m.id] = bytes.Clone(m.body), m
			continue
		}
		if waiting.add(m); m.isReply() {
			waiting.take(m)
			decide(m.id)
		}
		visit(m)
	}
	for _, id := range slices.Sorted(maps.Keys(putOff)) {
		decide(id)
	}
}

// A stream is one direction of a conversation, and a place in it.
type stream struct {
	next    func() (*message, bool)
	m       *message // nil at the end
	waiting pending  // this stream's requests
	lastID  string   // of its latest request, m included
}

func (s *stream) advance() {
	if s.m, _ = s.next(); s.m != nil && s.m.kind == request {
		s.lastID = s.m.id
	}
}

// pairAcross is pairWithin for a conversation with a file for each direction. They
// have no clock, but a reply cannot precede its request: reading on in one file
// only while the other waits for it restores an order in which things could
// have happened, so little is ever held and ids may restart.
func pairAcross(first, second iter.Seq[*message], visit func(*message)) {
	var streams [2]*stream
	for i, log := range []iter.Seq[*message]{first, second} {
		next, stop := iter.Pull(log)
		defer stop()
		streams[i] = &stream{next: next, waiting: pending{oldestFirst: true}}
		streams[i].advance()
	}
	for a, b := streams[0], streams[1]; a.m != nil || b.m != nil; a.advance() {
		if cmp.Or(b.urgency(a)-a.urgency(b), a.waiting.size-b.waiting.size) > 0 {
			a, b = b, a
		}
		if a.waiting.add(a.m); a.m.isReply() {
			if c := b.waiting.take(a.m); c.method == "initialize" { // earlier requests will not be answered now
				b.waiting.forget(c.number)
				a.waiting.forget(a.waiting.added)
			}
		}
		visit(a.m)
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
	const maxLead = 4096 // requests that may be read in search of one that is overdue
	switch {
	case s.m == nil:
		return ended
	case s.m.kind == request:
		return readAhead
	}
	if i, _ := other.waiting.find(s.m); i >= 0 || s.m.id == "" {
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
