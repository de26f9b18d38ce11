package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// A call is an outgoing request.
type call struct {
	id     ID
	method string
	from   *origin       // the handler that made it, if any
	done   chan struct{} // closed once it is finished

	// Guarded by Conn.mu.
	outcome
	weight   int           // of the room that it takes at the other side
	after    uint64        // the Seq of the last message before its reply
	since    time.Duration // when it was sent, answered or abandoned
	finished bool          // its caller waits no more
	reported bool          // in the log, as overdue
}

type outcome struct {
	reply *Message
	err   error
}

// Call sends a request and stores its result in the value that result points
// to, as [Body.Decode] does, or drops it if result is nil. Notifications that
// came before the reply are handled before Call returns; if the handler of one
// makes no progress for 25 seconds, Call fails. The exception is a ctx that comes
// from a notification's handler, since a handler may be waiting for such a call.
//
// While the other side has no room for the request, Call waits.
//
// An error reply is returned as an [*Error]. If params cannot be encoded,
// nothing is sent. If ctx ends first, Call asks the other side to cancel and
// returns ctx's error. On a transport of values, params are shared with the
// handler, and so must not change afterwards.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	call := &call{id: IntID(c.lastID.Add(1)), method: method, from: c.originOf(ctx), done: make(chan struct{})}
	if err := c.roundTrip(ctx, call, params); errors.Is(err, errHurried) {
		call.reply = cancelledTurn
	} else if err != nil {
		return err
	}
	if e := call.reply.Error; e != nil {
		assign(reflect.ValueOf(&e.Data).Elem(), reflect.ValueOf(e.Data)) // it may become a destination too
		return e
	}
	defer call.reply.buf.release()
	if result == nil {
		return nil
	}
	if err := call.reply.Body.Decode(c.opts.codec(), result); err != nil {
		return fmt.Errorf("%s: cannot decode the result: %w", method, err)
	}
	return nil
}

// roundTrip returns nil once call has its reply.
func (c *Conn) roundTrip(ctx context.Context, call *call, params any) error {
	if call.from != nil {
		c.mu.Lock()
		call.from.calls++
		c.advance()
		c.askForPause()
		c.changed.Broadcast()
		c.mu.Unlock()
	}
	defer c.abandon(call, nil) // in case it is not sent, or a hook ends the goroutine
	if err := c.sendCall(ctx, call, params); err != nil {
		return err
	}
	select {
	case <-call.done:
	case <-c.done:
		c.abandon(call, closedBy(c.err))
	case <-ctx.Done():
		if c.abandon(call, ctx.Err()) {
			go c.notify(context.Background(), cancelMethod, cancelParams{json.RawMessage(call.id.text)}) //nolint:errcheck // a failure ends the connection
		}
	}
	return call.err
}

func (c *Conn) sendCall(ctx context.Context, call *call, params any) error {
	var p *prompt
	if call.method == promptMethod {
		p = c.beginPrompt()
		defer c.endPrompt(p)
	}
	d := draft{conn: c}
	defer d.discard()
	if err := d.encode(ctx, call.from, call.id, call.method, params); err != nil {
		return err
	}
	patience := ctx
	if p != nil {
		p.session = sessionIn(d.frame.body())
		patience, p.hurry = context.WithCancelCause(ctx)
		defer p.hurry(nil)
		close(p.encoded)
	}
	if err := c.register(patience, call, &d); err != nil {
		return err
	}
	var err error
	if d.frame == nil {
		err = d.encode(ctx, call.from, call.id, call.method, params)
	}
	if err == nil {
		err = c.out.lock(ctx)
	}
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.forget(call)
		return err
	}
	if ctx.Done() == nil {
		return d.write()
	}
	d.writeAside(nil)
	return nil
}

// register waits for room for a call, and readies it for its reply.
func (c *Conn) register(ctx context.Context, call *call, d *draft) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Like a callback, the closing of a session may be what other calls are waiting for.
	callback := call.from != nil && !call.from.finished || call.method == closeMethod

	// A call that waits must not hold up smaller messages, so it does not count as
	// unwritten. If many wait, it gives up its bytes too, and is encoded again later.
	a, weight := &c.admission, d.weight
	if a.parked >= maxCalls.bytes && !isSmall(weight) {
		d.frame.release()
		*d = draft{conn: c}
	}
	c.written(weight)
	a.parked += d.weight
	err := c.takeRoom(ctx, weight, callback)
	if a.parked -= d.weight; d.weight > 0 {
		a.unwritten.add(weight)
	}

	switch {
	case errors.Is(err, errJammed):
		return fmt.Errorf("%s: the limit on calls and callbacks at once, %v, is reached, and a callback has waited %v for room; do callbacks nest too deeply?",
			call.method, maxRequests, jamTimeout)
	case err != nil:
		return err
	case c.noMoreCalls != nil:
		c.freeRoom(weight)
		return c.noMoreCalls
	}
	call.weight, call.since = weight, c.watch()
	c.calls[call.id.key()] = call
	if call.from != nil {
		c.changed.Broadcast()
	}
	return nil
}

// abandon finishes a call with err, and reports whether its reply is still to come.
func (c *Conn) abandon(call *call, err error) bool {
	if isClosed(call.done) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finish(call, outcome{err: err})
	return c.calls[call.id.key()] != nil
}

// finish wakes a call's caller, unless that is done already.
func (c *Conn) finish(call *call, o outcome) {
	if call.finished {
		return
	}
	call.finished, call.outcome, call.since = true, o, c.watch()
	if from := call.from; from != nil {
		from.calls--
		from.active = c.clock.now
	}
	close(call.done)
}

// forget stops expecting a reply to a call.
func (c *Conn) forget(call *call) {
	if key := call.id.key(); c.calls[key] != nil {
		delete(c.calls, key)
		c.freeRoom(call.weight)
	}
}

// deliver gives the call with that id its outcome, and reports whether there was one.
func (c *Conn) deliver(id ID, o outcome) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls[id.key()]
	if call == nil {
		return false
	}
	c.forget(call)
	if in := &c.inbox; !call.finished && in.holdsUp(call.from) {
		call.outcome, call.after, call.since = o, in.received, c.watch()
		in.replies = append(in.replies, call)
	} else {
		c.finish(call, o)
	}
	return true
}

// failCalls fails the calls that have no reply yet, and all later ones.
func (c *Conn) failCalls(err error) {
	c.noMoreCalls = err
	for _, call := range c.calls {
		c.forget(call)
		c.finish(call, outcome{err: err})
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
