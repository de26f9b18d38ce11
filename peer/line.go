package peer

import (
	"container/list"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"
)

// A ticket is what was given for a need. The zero ticket is none.
type ticket struct {
	need  need
	bytes int
	round uint
}

// A waiter is a place in a line.
type waiter struct {
	ticket
	wake  func(ticket)  // called under the lock, so it must not wait
	place *list.Element // nil once it is served
}

// forever is the patience of one that only its context can stop.
const forever = time.Duration(math.MaxInt64)

var errStalled = errors.New("no progress")

// trade gives up old and waits for n. It fails with ctx's error, with
// [ErrClosed], or with errStalled once there has been no progress for the time given.
func (a *admission) trade(ctx context.Context, old ticket, n need, bytes int, patience time.Duration) (ticket, error) {
	a.lock()
	defer a.unlock()
	a.free(old)
	if t := (ticket{need: n, bytes: bytes}); a.lines[n].Len() == 0 && a.take(&t) {
		return t, nil
	}
	if a.jammed[n] { // or all in a long line would wait out their patience, one after another
		return ticket{}, errStalled
	}

	woken := make(chan struct{})
	w := a.join(n, bytes, func(ticket) { close(woken) })
	var timeout <-chan time.Time
	for left := patience; left > 0; left = patience - time.Since(a.progress(n)) {
		if patience != forever {
			timeout = time.After(left)
		}
		a.unlock()
		var err error
		select {
		case <-woken:
		case <-timeout:
		case <-ctx.Done():
			err = ctx.Err()
		case <-a.done:
			err = ErrClosed
		}
		a.lock()
		if w.place == nil {
			a.awake(w.ticket)
			return w.ticket, nil
		} else if err != nil {
			a.leave(w)
			return ticket{}, err
		}
	}
	a.leave(w)
	a.jammed[n] = n == roomForRequest || n == roomForCallback
	return ticket{}, errStalled
}

// wait is trade for one that has no context, and nothing to give up.
func (a *admission) wait(n need, bytes int, patience time.Duration) (ticket, bool) {
	t, err := a.trade(context.Background(), ticket{}, n, bytes, patience)
	return t, err == nil
}

// made trades a turn for the room of the message that came of it, which is never refused.
func (a *admission) made(turn ticket, n need, bytes int) ticket {
	t, _ := a.trade(context.Background(), turn, n, bytes, forever)
	return t
}

// schedule has r dispatched once it has a turn, and its worker must then call
// begin. Until then it needs no goroutine.
func (a *admission) schedule(r *Request) {
	a.lock()
	turn := ticket{need: turnToHandle}
	ready := a.lines[turnToHandle].Len() == 0 && a.take(&turn)
	if ready {
		a.asleep++
	} else {
		a.join(turnToHandle, 0, r.dispatch)
	}
	a.unlock()
	if ready {
		r.dispatch(turn)
	}
}

func (a *admission) begin(turn ticket) {
	a.lock()
	defer a.unlock()
	a.awake(turn)
}

// release gives up what t holds, and leaves it empty.
func (a *admission) release(t *ticket) {
	if t.need == nothing {
		return
	}
	a.lock()
	defer a.unlock()
	a.free(*t)
	*t = ticket{}
}

func (a *admission) take(t *ticket) bool {
	switch {
	case !a.allows(t.need, t.bytes), t.need.isTurn() && a.turns == maxTurns:
		return false
	case t.need.isTurn():
		a.turns++
		t.round = a.round
	default:
		a.held[t.need] = a.held[t.need].plus(load{1, t.bytes})
		a.spoken = a.spoken || t.need == roomForSend
	}
	return true
}

func (a *admission) free(t ticket) {
	switch {
	case t.need == nothing:
	case t.need.isTurn():
		if t.round == a.round {
			a.turns--
		}
	default:
		a.held[t.need] = a.held[t.need].plus(load{-1, -t.bytes})
		a.jammed[t.need] = false
		if a.waiting > 0 {
			a.freed[t.need] = time.Now()
		}
	}
}

func (a *admission) join(n need, bytes int, wake func(ticket)) *waiter {
	w := &waiter{ticket: ticket{need: n, bytes: bytes}, wake: wake}
	w.place = a.lines[n].PushBack(w)
	a.waiting++
	return w
}

func (a *admission) leave(w *waiter) {
	a.lines[w.need].Remove(w.place)
	w.place = nil
	a.waiting--
}

func (a *admission) awake(t ticket) {
	if t.need.isTurn() {
		a.asleep--
	}
}

func (a *admission) lock() {
	if !a.mu.TryLock() {
		a.knocking.Add(1)
		defer a.knocking.Add(-1)
		a.mu.Lock()
	}
}

// mayLapse reports whether those who hold turns could be waiting for anything but
// the admission itself. If not, one of them will unlock, and ask again.
func (a *admission) mayLapse() bool { return a.asleep == 0 && a.knocking.Load() == 0 }

// unlock first serves whoever can now be served.
func (a *admission) unlock() {
	defer a.mu.Unlock()
	if a.waiting == 0 {
		return
	}
	for n := roomForCall; n < needs; n++ {
		for a.serve(n) {
		}
	}
	for n := a.nextTurn(); n != nothing; n = a.nextTurn() {
		if !a.serve(n) {
			if a.mayLapse() && !a.lapsing {
				a.lapsing = true
				go a.lapse()
			}
			return
		}
		a.asleep++
		a.served = n
	}
}

// serve reports whether the first in a line got what it needs.
func (a *admission) serve(n need) bool {
	first := a.lines[n].Front()
	if first == nil {
		return false
	}
	w := first.Value.(*waiter)
	if !a.take(&w.ticket) {
		return false
	}
	a.leave(w)
	w.wake(w.ticket)
	return true
}

// nextTurn returns the line whose turn is next, in rotation. So while results
// wait to be encoded, a handler starts only for each one that is, and they cannot pile up.
func (a *admission) nextTurn() need {
	n := a.served
	for range turnToCallBack - turnToReply + 1 {
		if n++; !n.isTurn() {
			n = turnToReply
		}
		if a.lines[n].Len() > 0 && a.allows(n, 0) {
			return n
		}
	}
	return nothing
}

// lapse ends a round. It has a goroutine of its own, which the scheduler runs
// when those who hold the turns are waiting, or there is a processor to spare.
//
// They may be waiting for the collector, to make room for large results. So it
// first asks for a fresh page of memory, and waits for the collector with them.
func (a *admission) lapse() {
	page.Store(new([8 << 10]byte))
	a.lock()
	defer a.unlock()
	if a.lapsing = false; a.mayLapse() {
		a.round++
		a.turns = 0
	}
}

var page atomic.Pointer[[8 << 10]byte] // keeps the allocation off the stack
