package peer

import (
	"context"
	"fmt"
	"log/slog"
)

// An inbox holds what must happen in order: notifications, and the return of
// calls whose replies came after them. It is guarded by Conn.mu.
type inbox struct {
	queue     []inboxItem
	bytes     int    // of the notifications queued or being handled
	busy      bool   // a goroutine is working through the queue
	current   uint64 // the Seq of the notification being handled, or 0
	callbacks int    // calls in progress that notifications' handlers made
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

// passKey is where a context holds its pass for one connection.
type passKey struct{ conn *Conn }

func (in *inbox) honours(p pass) bool {
	return p.fromNotification || p.during != 0 && p.during == in.current
}

// contextForRequest gives a pass to a request that arrives while a notification's
// handler is calling the other side: it may be part of answering that call.
func (in *inbox) contextForRequest(c *Conn) context.Context {
	if in.callbacks > 0 {
		return context.WithValue(c.ctx, passKey{c}, pass{during: in.current})
	}
	return c.ctx
}

// enqueue makes the reader wait while the inbox is full, since a notification
// cannot be refused.
func (c *Conn) enqueue(n *Request) error {
	queued := c.await(stallTimeout, func() bool {
		if !reserve(&c.inbox.bytes, n.weight, maxQueuedBytes) {
			return false
		}
		c.inbox.queue = append(c.inbox.queue, inboxItem{notification: n})
		if !c.inbox.busy {
			c.inbox.busy = true
			go c.emptyInbox()
		}
		return true
	})
	if !queued {
		return fmt.Errorf("the limit of %d MiB of queued notifications is reached, and their handler has made no progress for %v",
			maxQueuedBytes>>20, stallTimeout)
	}
	return nil
}

func (c *Conn) emptyInbox() {
	emptied := false
	defer func() {
		if !emptied { // a handler ended this goroutine
			go c.emptyInbox()
		}
	}()
	ctx := context.WithValue(c.ctx, passKey{c}, pass{fromNotification: true})
	for {
		item, ok := c.takeFromInbox()
		switch {
		case !ok:
			emptied = true
			return
		case item.call != nil:
			item.call.done <- item.outcome
		case !c.ended():
			item.notification.ctx = ctx
			c.handle(item.notification, c.noteHandled)
		}
	}
}

func (c *Conn) takeFromInbox() (item inboxItem, ok bool) {
	c.update(func() {
		in := &c.inbox
		in.current = 0
		if ok = len(in.queue) > 0; !ok {
			in.queue, in.busy = nil, false
			return
		}
		item, in.queue[0] = in.queue[0], inboxItem{}
		in.queue = in.queue[1:]
		if item.call != nil {
			item.call.queued = false
		} else {
			in.current = item.notification.Seq
		}
	})
	return item, ok
}

func (c *Conn) noteHandled(n *Request, _ any, err error) {
	c.update(func() { c.inbox.bytes -= n.weight })
	if err == nil {
		return
	}
	if e, _ := asError(err); e == nil || e.Code != CodeMethodNotFound {
		c.opts.log("notification failed", slog.String("method", abridge(n.Method)), slog.String("cause", abridge(errorText(err))))
	}
}
