package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A call is an outgoing request that awaits its reply.
type call struct {
	id     ID
	done   chan outcome // receives once
	pass   pass
	queued bool // its reply is in the inbox; guarded by Conn.mu
}

type outcome struct {
	reply *Message
	err   error
}

// Call sends a request and stores its result in the value that result points
// to, as [Body.Decode] does, or drops it if result is nil. Notifications that
// came before the reply are handled before Call returns.
//
// An error reply is returned as an [*Error]. If params cannot be encoded,
// nothing is sent. If ctx ends first, Call asks the other side to cancel and
// returns ctx's error. On a transport of values, params are shared with the
// handler, and so must not change afterwards.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	pass, _ := ctx.Value(passKey{c}).(pass)
	call, err := c.register(pass)
	if err != nil {
		return err
	}
	defer c.forget(call)

	written, err := c.send(ctx, call.id, method, params)
	if err != nil {
		return err
	}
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
		go c.withdraw(call.id, written)
		return ctx.Err()
	}
}

// Notify sends a notification, and returns once it is written. Params are
// treated as by [Conn.Call]. If ctx ends first, it may be sent all the same.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	written, err := c.send(ctx, ID{}, method, params)
	if err != nil {
		return err
	}
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withdraw cancels a request, taking care not to overtake it.
func (c *Conn) withdraw(id ID, written <-chan error) {
	if <-written == nil {
		_ = c.Notify(context.Background(), cancelMethod, cancelParams{json.RawMessage(id.text)}) // best effort
	}
}

// send encodes a request or notification and begins to write it. The channel
// tells how the write ended.
func (c *Conn) send(ctx context.Context, id ID, method string, params any) (<-chan error, error) {
	if method == "" {
		return nil, errors.New("the method name is empty")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case c.sends <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.done:
		return nil, closedBy(c.err)
	}
	f, writing := newBuffer(), false
	release := func() { f.release(); <-c.sends }
	defer func() {
		if !writing {
			release()
		}
	}()

	// Params are encoded even for a transport of values: that is their check,
	// and their length is what bounds the other side's queues.
	if err := f.frameRequest(c.opts.codec(), id, method, params); err != nil {
		return nil, fmt.Errorf("%s: cannot encode params of type %T: %w", method, params, err)
	}
	if len(f.b) > MaxFrame {
		return nil, fmt.Errorf("%s: the message %s", method, frameLimit)
	}
	m := &Message{ID: id, Method: method}
	if c.out.CarriesValues() {
		// No parser will hold these to the limit on depth.
		if len(f.b) > 2*jsonscan.MaxDepth && errors.Is(jsonscan.Check(f.b), jsonscan.ErrTooDeep) {
			return nil, fmt.Errorf("%s: %w", method, jsonscan.ErrTooDeep)
		}
		m.Body.Value, m.size = params, len(f.b)
	} else {
		m.Frame, m.Body.JSON = f.b, f.body()
	}

	writing = true
	written := make(chan error, 1)
	write := func() {
		defer release()
		written <- c.out.Write(m)
	}
	if ctx.Done() == nil {
		write()
	} else {
		go write() // half a frame cannot be taken back, but the caller need not wait for it
	}
	return written, nil
}

func (c *Conn) decode(method string, o outcome, result any) error {
	if o.err != nil {
		return o.err
	}
	if o.reply.Error != nil {
		return o.reply.Error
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

func (c *Conn) register(pass pass) (*call, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noMoreCalls != nil {
		return nil, c.noMoreCalls
	}
	c.lastID++
	call := &call{id: IntID(c.lastID), done: make(chan outcome, 1), pass: pass}
	c.calls[call.id.key()] = call
	if pass.fromNotification {
		c.inbox.callbacks++
	}
	return call, nil
}

func (c *Conn) forget(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, call.id.key())
	if call.pass.fromNotification {
		c.inbox.callbacks--
	}
	if call.queued { // no limit counts its reply, so that must not outlast the caller
		c.inbox.queue = slices.DeleteFunc(c.inbox.queue, func(item inboxItem) bool { return item.call == call })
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
	if call.queued = c.inbox.busy && !c.inbox.honours(call.pass); call.queued {
		c.inbox.queue = append(c.inbox.queue, inboxItem{call: call, outcome: o})
	} else {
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
		call.done <- outcome{err: err}
	}
	clear(c.calls)
}
