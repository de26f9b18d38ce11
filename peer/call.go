package peer

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// A call is an outgoing request that awaits its reply.
type call struct {
	id   ID
	done chan outcome // receives once
	pass pass

	// Guarded by Conn.mu, once it is registered.
	room   ticket
	queued bool // its reply is in the inbox
	left   bool // its caller has returned
}

type outcome struct {
	reply *Message
	err   error
}

// Call sends a request and stores its result in the value that result points
// to, as [Body.Decode] does, or drops it if result is nil. Notifications that
// came before the reply are handled before Call returns.
//
// While the other side has no room for another request, Call waits.
//
// An error reply is returned as an [*Error]. If params cannot be encoded,
// nothing is sent. If ctx ends first, Call asks the other side to cancel and
// returns ctx's error. On a transport of values, params are shared with the
// handler, and so must not change afterwards.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	call := &call{id: IntID(c.lastID.Add(1)), done: make(chan outcome, 1)}
	turn, room, patience := turnToCall, roomForCall, forever
	if from, ok := ctx.Value(originKey{c}).(*origin); ok {
		if call.pass = from.pass; from.awaited.Load() {
			// Callbacks can fill their room with ones that all wait for deeper ones.
			turn, room, patience = turnToCallBack, roomForCallback, stallTimeout
		}
	}
	d := draft{conn: c}
	defer d.discard()
	err := d.encode(ctx, turn, call.id, method, params)
	if err != nil {
		return err
	}
	if call.room, err = c.admission.trade(ctx, ticket{}, room, d.message.weight(), patience); err != nil {
		return c.notSent(method, err)
	}
	if err := c.register(call); err != nil {
		return err
	}
	defer c.leave(call)

	written := d.send(ctx)
	select {
	case o := <-call.done:
		return c.decode(method, o, result)
	case <-c.done:
		select {
		case o := <-call.done:
			return c.decode(method, o, result)
		default:
			return closedBy(c.err)
		}
	case <-ctx.Done():
		go c.withdraw(call, written)
		return ctx.Err()
	}
}

// Notify sends a notification, and returns once it is written. Params are
// treated as by [Conn.Call]. If ctx ends first, it may be sent all the same.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	d := draft{conn: c}
	defer d.discard()
	if err := d.encode(ctx, turnToNotify, ID{}, method, params); err != nil {
		return err
	}
	select {
	case err := <-d.send(ctx):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withdraw cancels a request, taking care not to overtake it. The request keeps
// its room until it is answered, but not for ever: some peers answer none that
// was cancelled.
func (c *Conn) withdraw(call *call, written <-chan error) {
	if <-written != nil || c.Notify(context.Background(), cancelMethod, cancelParams{json.RawMessage(call.id.text)}) != nil {
		return
	}
	select {
	case <-call.done:
	case <-c.done:
	case <-time.After(stallTimeout):
		c.deliver(call.id, outcome{})
	}
}

func (c *Conn) decode(method string, o outcome, result any) error {
	if o.err != nil {
		return o.err
	}
	if e := o.reply.Error; e != nil {
		assign(reflect.ValueOf(&e.Data).Elem(), reflect.ValueOf(e.Data)) // it may become a destination too
		return e
	}
	defer Outgoing{o.reply.buf}.Discard()
	if result == nil {
		return nil
	}
	if err := o.reply.Body.Decode(c.opts.codec(), result); err != nil {
		return fmt.Errorf("%s: cannot decode the result: %w", method, err)
	}
	return nil
}

func (c *Conn) register(call *call) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noMoreCalls != nil {
		c.admission.release(&call.room)
		return c.noMoreCalls
	}
	c.calls[call.id.key()] = call
	if call.pass.fromNotification {
		c.inbox.callbacks++
	}
	return nil
}

func (c *Conn) leave(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	call.left = true
	if call.pass.fromNotification {
		c.inbox.callbacks--
	}
	if call.queued { // no limit counts its reply, so that must not outlast the caller
		c.inbox.queue = slices.DeleteFunc(c.inbox.queue, func(item inboxItem) bool { return item.call == call })
		call.done <- outcome{}
	}
}

// deliver completes the call with the id given, and reports whether there was one.
func (c *Conn) deliver(id ID, o outcome) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls[id.key()]
	if call == nil {
		return false
	}
	delete(c.calls, id.key())
	c.admission.release(&call.room)
	switch {
	case call.left:
		call.done <- outcome{}
	case c.inbox.holdsUp(call.pass):
		call.queued = true
		c.inbox.queue = append(c.inbox.queue, inboxItem{call: call, outcome: o})
	default:
		call.done <- o
	}
	return true
}

// failCalls fails the calls that have no reply yet, and all later ones.
func (c *Conn) failCalls(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noMoreCalls = err
	for _, call := range c.calls {
		c.admission.release(&call.room)
		call.done <- outcome{err: err}
	}
	clear(c.calls)
}
