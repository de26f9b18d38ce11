package traffic

import "slices"

// Requests that were never answered are forgotten, oldest first, past these.
const (
	maxPending = 1 << 15 // requests in a generation
	maxPerID   = 8
)

// pending holds the requests that await a reply. Several may share an id: each
// side counts for itself, and starts again with each connection.
type pending struct {
	young, old map[string][]call
	added      int // how many there have been
	size       int // of young, in requests
}

type call struct {
	method, direction string
	number            int
}

// An order breaks ties between requests that a reply fits equally well.
type order bool

const (
	newest order = true
	oldest order = false
)

func (p *pending) add(m *message) {
	if p.young == nil || p.size >= maxPending {
		p.young, p.old, p.size = make(map[string][]call), p.young, 0
	}
	p.added++
	calls := append(p.calls(m.id), call{m.method, m.direction, p.added})
	p.set(m.id, calls[max(0, len(calls)-maxPerID):])
}

func (p *pending) calls(id string) []call {
	if calls, ok := p.young[id]; ok {
		return calls
	}
	return p.old[id]
}

func (p *pending) set(id string, calls []call) {
	p.size += len(calls) - len(p.young[id])
	delete(p.old, id)
	delete(p.young, id)
	if len(calls) > 0 {
		p.young[id] = calls
	}
}

// find returns the index in p.calls(reply.id) of the request that a reply
// answers, or -1, and how many requests it fits as well as that one.
func (p *pending) find(reply *message, shape outline, tie order) (index, rivals int) {
	index, best := -1, misfit
	for i, c := range p.calls(reply.id) {
		fit := shape.fit(c.method)
		switch {
		case reply.direction != "" && reply.direction == c.direction,
			reply.method != "" && reply.method != c.method,
			fit == misfit && reply.method == "" && shape.guess != "": // plainly another method's
		case index < 0 || fit > best:
			index, best, rivals = i, fit, 0
		case fit == best:
			if rivals++; tie == newest {
				index = i
			}
		}
	}
	return index, rivals
}

// take removes the request that a reply answers, and returns it.
func (p *pending) take(reply *message, shape outline, tie order) (call, bool) {
	i, _ := p.find(reply, shape, tie)
	if i < 0 {
		return call{}, false
	}
	calls := p.calls(reply.id)
	c := calls[i]
	p.set(reply.id, slices.Delete(calls, i, i+1))
	return c, true
}

// forget drops the requests numbered up to last.
func (p *pending) forget(last int) {
	kept := pending{young: make(map[string][]call), added: p.added}
	for _, generation := range []map[string][]call{p.old, p.young} {
		for id, calls := range generation {
			kept.set(id, slices.DeleteFunc(calls, func(c call) bool { return c.number <= last }))
		}
	}
	*p = kept
}
