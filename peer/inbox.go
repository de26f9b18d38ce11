package peer

import (
	"fmt"
	"log/slog"
)

// An inbox holds what must happen in order: notifications, and the return of
// calls whose replies came after them. It is guarded by Conn.mu.
type inbox struct {
	queue     []inboxItem
	current   *Request // the notification being handled, if any
	callbacks int      // calls in progress that notifications' handlers made
}

// An inboxItem is a notification, or a call with its outcome.
type inboxItem struct {
	notification *Request
	call         *call
	outcome      outcome
}

// A pass lets a call return without waiting for earlier notifications, because
// the handler of one may be waiting for it. The zero pass is none.
type pass struct {
	fromNotification bool
	during           uint64 // if not 0, the Seq of the notification that it lasts for
}

// holdsUp reports whether a call with the pass given must wait for the queue.
func (in *inbox) holdsUp(p pass) bool {
	return in.current != nil && !p.fromNotification && p.during != in.current.Seq
}

// passForRequest gives a pass to a request that arrives while a notification's
// handler is calling the other side: it may be part of answering that call.
func (in *inbox) passForRequest() pass {
	if in.callbacks > 0 && in.current != nil {
		return pass{during: in.current.Seq}
	}
	return pass{}
}

// enqueue makes the reader wait while the inbox is full, since a notification
// cannot be refused.
func (c *Conn) enqueue(n *Request, weight int) error {
	var ok bool
	if n.room, ok = c.admission.wait(roomForNotification, weight, stallTimeout); !ok {
		return fmt.Errorf("the limit of %d MiB of queued notifications is reached, and their handler has made no progress for %v",
			maxNotifications.bytes>>20, stallTimeout)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inbox.current == nil {
		c.inbox.current = n
		go c.emptyInbox(n)
	} else {
		c.inbox.queue = append(c.inbox.queue, inboxItem{notification: n})
	}
	return nil
}

// emptyInbox handles n, and then all that is queued.
func (c *Conn) emptyInbox(n *Request) {
	defer func() {
		if n != nil { // its handler ended this goroutine
			go c.emptyInbox(c.nextNotification())
		}
	}()
	ctx := &origin{Context: c.ctx, conn: c, pass: pass{fromNotification: true}}
	ctx.awaited.Store(true)
	defer ctx.awaited.Store(false)
	for ; n != nil; n = c.nextNotification() {
		if n.ctx = ctx; !c.ended() {
			c.handle(n, c.noteHandled)
		}
	}
}

// nextNotification ends the current one, and completes the calls that waited for it.
func (c *Conn) nextNotification() *Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := &c.inbox
	defer c.admission.release(&in.current.room)
	for in.current = nil; in.current == nil && len(in.queue) > 0; in.queue = in.queue[1:] {
		item := in.queue[0]
		in.queue[0] = inboxItem{}
		if in.current = item.notification; item.call != nil {
			item.call.queued = false
			item.call.done <- item.outcome
		}
	}
	if len(in.queue) == 0 {
		in.queue = nil
	}
	return in.current
}

// noteHandled logs a failure aside, since its text and the logger may wait.
func (c *Conn) noteHandled(n *Request, _ any, err error) {
	if e, ok := err.(*Error); err == nil || ok && e != nil && e.Code == CodeMethodNotFound { //nolint:errorlint // Unwrap may wait too
		return
	}
	method := slog.String("method", abridge(n.Method))
	c.chore(n.room.bytes, gracePeriod, func() {
		if e, _ := asError(err); e == nil || e.Code != CodeMethodNotFound {
			c.opts.log("notification failed", method, slog.String("cause", abridge(errorText(err))))
		}
	})
}
