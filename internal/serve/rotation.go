package serve

import "sync/atomic"

// A Rotation is a peer's work on each payload of a set, in turn.
type Rotation struct {
	Ops []Op

	set   []*Held
	next  int
	widen func()
	tries atomic.Uint64
}

// Rotate returns the work of answering with a set. Call it before any Op runs.
func (p *Peer) Rotate(set []*Held) *Rotation {
	r := &Rotation{set: set, widen: stdWidener(set[0])}
	for _, h := range set {
		r.Ops = append(r.Ops, p.Op(h))
	}
	return r
}

// Run runs the next Op.
func (r *Rotation) Run() {
	op := r.Ops[r.next].Run
	if r.next++; r.next == len(r.Ops) {
		r.next = 0
	}
	op()
}

// Reply is the Reply of the Op that ran last.
func (r *Rotation) Reply() []byte { return r.Ops[(r.next+len(r.Ops)-1)%len(r.Ops)].Reply() }

// Try tries the next Op. It is safe for concurrent use.
func (r *Rotation) Try() error { return r.Ops[r.tries.Add(1)%uint64(len(r.Ops))].Try() }

// Renew has the next Runs start at an index, and makes n payloads from there as a
// handler's new results would be: in the cache, and wherever the allocator put them.
// One place can be a fifth slower than another, and a process would keep its luck.
func (r *Rotation) Renew(from, n int) {
	r.next = (from%len(r.set) + len(r.set)) % len(r.set)
	if r.widen != nil {
		r.widen()
	}
	moveBuffer()
	for i := min(n, len(r.set)) - 1; i >= 0; i-- { // backwards, so that the first needed is the last touched
		r.set[(r.next+i)%len(r.set)].renew()
	}
}
