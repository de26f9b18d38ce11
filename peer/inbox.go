package peer

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"
)

// An inbox holds what was received, and keeps it in order. Notifications are
// handled one at a time. A request starts, and a call returns, only once those
// that came before it are handled. The exception is for a notification's handler
// that waits in a call: requests then start, since they may be part of its answer.
//
// It is guarded by Conn.mu.
type inbox struct {
	received uint64 // requests and notifications so far

	notifications queue         // its head is being handled
	held          time.Duration // for how long that handler has kept the reader waiting, without progress
	steps         int           // by which the reader has given way to it
	pausing       bool          // pauseMethod is being sent

	unstarted   queue
	starting    bool                // a worker has a request, and has yet to start its handler
	requests    load                // all that are unanswered
	cancellable map[string]*Request // those, by ID.key
	answering   int                 // replies being written
	refusing    bool                // one has waited for room in vain, and none has come since

	replies []*call // that wait for notifications
	chores  load
}

var (
	maxReadAhead     = load{128, 256 << 10} // of notifications, while their handler keeps up
	maxNotifications = load{math.MaxInt, 112 << 20}
	maxChores        = load{2048, 1 << 20}
)

// A queue is a list of requests or notifications, which takes no allocation.
type queue struct {
	head, tail *Request
	load
}

func (q *queue) push(r *Request) {
	if q.add(r.weight); q.head == nil {
		q.head = r
	} else {
		q.tail.next = r
	}
	q.tail = r
}

func (q *queue) pop() {
	r := q.head
	q.remove(r.weight)
	if q.head, r.next = r.next, nil; q.head == nil {
		q.tail = nil
	}
}

// callingBack reports whether a notification's handler is waiting in a call.
func (in *inbox) callingBack() bool {
	return in.notifications.head != nil && in.notifications.head.ctx.calls > 0
}

// isBehind reports whether a notification numbered seq or less is yet to be handled.
func (in *inbox) isBehind(seq uint64) bool {
	return in.notifications.head != nil && in.notifications.head.Seq <= seq
}

// holdsUp reports whether a reply that came now would have to wait. It need not
// if the handler of a notification may be waiting for it.
func (in *inbox) holdsUp(from *origin) bool {
	n := in.notifications.head
	return n != nil && (from == nil || !from.notification && from.overtook != n.Seq)
}

// advance lets go whatever no longer waits for notifications, and fails what has
// waited too long for one of them.
func (c *Conn) advance() {
	in := &c.inbox
	for len(in.replies) > 0 {
		call := in.replies[0]
		if !call.finished && in.isBehind(call.after) {
			if !c.waitedTooLong(call.since) {
				break
			}
			call.outcome = outcome{err: fmt.Errorf("%s: the reply %s", call.method, in.stuck())}
		}
		c.finish(call, call.outcome)
		in.replies[0], in.replies = nil, in.replies[1:]
	}

	// Workers are woken one by one, each by the last. So while handlers keep every
	// processor busy, no more start, and their results cannot pile up.
	r := in.unstarted.head
	switch {
	case r == nil || in.starting:
		return
	case in.callingBack():
		r.ctx.overtook = in.notifications.head.Seq
	case !in.isBehind(r.Seq):
	case c.waitedTooLong(r.ctx.active):
		r.refusal = newError(CodeInternal, "the request "+in.stuck())
	default:
		return
	}
	in.unstarted.pop()
	in.starting = true
	select {
	case c.idle <- r:
	default:
		go c.work(r)
	}
}

// waitedTooLong reports whether a wait for the notification being handled must end.
func (c *Conn) waitedTooLong(since time.Duration) bool {
	since -= c.inbox.held // the message may have lain unread for that long
	return c.clock.stalled(max(since, c.inbox.notifications.head.ctx.active))
}

func (in *inbox) stuck() string {
	return fmt.Sprintf("is behind the notification %.100q, whose handler has made no progress for %v; "+
		"does it wait for a lock that is held across a call, or call without its own context?", in.notifications.head.Method, stallTimeout)
}

// admitRequest queues r, or returns why it is refused.
func (c *Conn) admitRequest(r *Request) *Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := &c.inbox
	fits := func() bool { return in.requests.fits(r.weight, maxRequests) }
	if !fits() && (in.refusing || !c.await(gracePeriod, fits)) {
		in.refusing = true
		return newError(CodeInternal, fmt.Sprintf("the limit on requests at once, %v, is reached", maxRequests))
	}
	in.received++
	r.Seq, r.ctx = in.received, &origin{conn: c, active: c.watch()}
	r.ctx.Context, r.cancel = context.WithCancelCause(c.ctx)
	in.requests.add(r.weight)
	in.cancellable[r.ID.key()] = r
	in.unstarted.push(r)
	c.advance()
	return nil
}

// admitNotification queues n. By making the reader wait for a slow handler, it
// pushes back on the sender.
func (c *Conn) admitNotification(n *Request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := &c.inbox
	for !c.await(gracePeriod, in.mayReadAhead) {
		if in.held += gracePeriod + tick; c.waitsForOtherSide() {
			in.steps++
		}
	}
	for !c.makeRoomFor(n) {
		head := in.notifications.head
		if !c.await(stallTimeout-in.held, func() bool { return in.notifications.head != head || c.makeRoomFor(n) }) {
			return fmt.Errorf("the limit of %d MiB of queued notifications is reached, and their handler has made no progress for %v",
				maxNotifications.bytes>>20, stallTimeout)
		}
	}
	in.received++
	n.Seq, n.ctx = in.received, &origin{Context: c.ctx, conn: c, notification: true, active: c.clock.now}
	if in.notifications.push(n); in.notifications.head == n {
		n.started = true
		go c.handleNotifications(n)
	}
	if c.askForPause(); in.isNearlyFull() {
		// The rest of the room must last until the sender has heard.
		c.mu.Unlock()
		time.Sleep(time.Duration(n.weight) * 10 * time.Nanosecond)
		c.mu.Lock()
	}
	return nil
}

// mayReadAhead reports whether the reader may queue another notification. A handler
// that is in a call needs a message that is further on. One that is silent may be
// waiting for other code that does, so the reader then gives way by steps. A mere
// hitch lets in nothing, since all that is let in delays the end of a cancelled turn.
func (in *inbox) mayReadAhead() bool {
	const maxSteps = 3
	scale := 1 << (3 * in.steps)
	return in.notifications.fits(0, load{scale * maxReadAhead.count, scale * maxReadAhead.bytes}) ||
		in.callingBack() || in.notifications.head.ctx.blocked > 0 || in.steps >= maxSteps || in.held >= maxHitch
}

// waitsForOtherSide reports whether reading on could end a wait: for a write, or
// for a reply that need not wait for notifications.
func (c *Conn) waitsForOtherSide() bool {
	for _, call := range c.calls {
		if !call.finished && !c.inbox.holdsUp(call.from) {
			return true
		}
	}
	return c.admission.unwritten.count > 0
}

// readOnIfBlocked has the reader stop pushing back if a notification's handler
// is slow to send, until sent is called. The other side's reader may be waiting
// for a handler that is likewise waiting for ours.
func (c *Conn) readOnIfBlocked(from *origin) (sent func()) {
	count := func(n int32) {
		c.mu.Lock()
		defer c.mu.Unlock()
		from.blocked += n
		c.changed.Broadcast()
	}
	timer := time.AfterFunc(turnLength, func() { count(1) })
	return func() {
		if !timer.Stop() {
			count(-1)
		}
	}
}

// makeRoomFor reports whether n fits. If not, it fails the calls of the handler
// that could make room, since the reader cannot get to their replies.
func (c *Conn) makeRoomFor(n *Request) bool {
	in := &c.inbox
	if in.notifications.fits(n.weight, maxNotifications) {
		return true
	}
	for _, call := range c.calls {
		if call.from == in.notifications.head.ctx {
			c.finish(call, outcome{err: fmt.Errorf("%s: the reply is behind more notifications than the limit of %d MiB lets be queued",
				call.method, maxNotifications.bytes>>20)})
		}
	}
	return false
}

func (in *inbox) isNearlyFull() bool { return in.notifications.bytes > maxNotifications.bytes/7*6 }

// askForPause slows the sender when the queue is nearly full. A handler that calls
// back for each notification lets in all that the pipe holds each time, so only the
// sender can stop the queue from growing. Other peers ignore the request.
func (c *Conn) askForPause() {
	in := &c.inbox
	if in.pausing || !in.callingBack() || !in.isNearlyFull() {
		return
	}
	in.pausing = true
	go func() {
		_ = c.notify(context.Background(), pauseMethod, nil) // a failure ends the connection
		c.mu.Lock()
		defer c.mu.Unlock()
		in.pausing = false
	}()
}

// handleNotifications handles n, and then all that are queued.
func (c *Conn) handleNotifications(n *Request) {
	defer func() {
		if n != nil { // its handler ended this goroutine
			go c.handleNotifications(c.nextNotification())
		}
	}()
	for ; n != nil; n = c.nextNotification() {
		if !c.ended() {
			c.handle(n, c.logFailure)
		}
	}
}

func (c *Conn) nextNotification() *Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := &c.inbox
	in.notifications.head.ctx.finished = true
	in.notifications.pop()
	in.held, in.steps = 0, 0
	c.noteProgress()
	n := in.notifications.head
	if n != nil {
		n.started, n.ctx.active = true, c.clock.now
	}
	c.advance()
	return n
}

// logFailure logs aside, since an error's text and the logger may wait.
func (c *Conn) logFailure(n *Request, _ any, err error) {
	if e, ok := err.(*Error); err == nil || ok && e != nil && e.Code == CodeMethodNotFound { //nolint:errorlint // Unwrap may wait too
		return
	}
	method := slog.String("method", abridge(n.Method))
	c.chore(n.weight, gracePeriod, func() {
		if e, _ := asError(err); e == nil || e.Code != CodeMethodNotFound {
			c.opts.log("notification failed", method, slog.String("cause", abridge(errorText(err))))
		}
	})
}

// chore runs f, which writes a refusal or a log record, on a goroutine of its
// own. It reports whether there was room for that.
func (c *Conn) chore(weight int, patience time.Duration, f func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	chores := &c.inbox.chores
	if !c.await(patience, func() bool { return chores.fits(weight, maxChores) }) {
		return false
	}
	chores.add(weight)
	go func() {
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			chores.remove(weight)
			c.noteProgress()
		}()
		f()
	}()
	return true
}
