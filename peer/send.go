package peer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// Notify sends a notification, and returns once it is written. Params are
// treated as by [Conn.Call]. If ctx ends first, it may be sent all the same.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	if until := c.pausedUntil.Load(); until != nil && time.Now().Before(*until) {
		select {
		case <-time.After(time.Until(*until)):
		case <-ctx.Done():
		case <-c.done:
		}
	}
	return c.notify(ctx, method, params)
}

func (c *Conn) notify(ctx context.Context, method string, params any) error {
	d := draft{conn: c}
	defer d.discard()
	from := c.originOf(ctx)
	if from != nil && from.notification {
		defer c.readOnIfBlocked(from)()
	}
	if err := d.encode(ctx, from, ID{}, method, params); err != nil {
		return err
	}
	if err := c.out.lock(ctx); err != nil {
		return err
	}
	if ctx.Done() == nil {
		return d.write()
	}
	written := make(chan error, 1)
	d.writeAside(written)
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A draft is a request or notification on its way out.
type draft struct {
	conn    *Conn
	turn    turn
	frame   *buffer
	message *Message
	weight  int // not 0 while it counts as unwritten
}

// encode waits for a turn, and makes the message.
func (d *draft) encode(ctx context.Context, from *origin, id ID, method string, params any) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := d.conn
	var earlier []*prompt
	c.mu.Lock()
	if method == cancelTurnMethod || method == closeMethod {
		earlier = slices.Clone(c.prompts)
	}
	if from != nil {
		from.active = c.watch()
		c.endTurn(&from.turn)
	}
	d.turn, err = c.takeTurn(ctx, false)
	c.mu.Unlock()
	if err != nil {
		return err
	}

	if err := d.compose(id, method, params); err != nil {
		return err
	}
	if len(earlier) > 0 {
		if err := hurryPrompts(ctx, earlier, d.frame.body()); err != nil {
			return err
		}
	}
	d.weight = d.message.weight()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.made(&d.turn, d.weight)
	return nil
}

func (d *draft) compose(id ID, method string, params any) (err error) {
	d.frame = newBuffer()
	d.message, err = d.conn.opts.compose(d.frame, d.conn.out.CarriesValues(), id, method, params)
	return err
}

// write needs the outlet locked.
func (d *draft) write() error { return d.conn.out.writeLocked(d.message) }

// writeAside takes over the draft and writes it on another goroutine: half a frame
// cannot be taken back, but its sender need not wait for the rest. The outcome
// goes to written, unless that is nil.
func (d *draft) writeAside(written chan<- error) {
	go func(d draft) {
		defer d.discard()
		if err := d.write(); written != nil {
			written <- err
		}
	}(*d)
	*d = draft{}
}

// discard frees what a draft holds.
func (d *draft) discard() {
	c := d.conn
	if c == nil {
		return
	}
	d.frame.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endTurn(&d.turn); d.weight > 0 {
		c.written(d.weight)
	}
}

// Send writes to t a request, or a notification if id is zero. It encodes as
// [Conn.Call] and [Conn.Notify] do, and can be timed or tested without a
// connection. If params cannot be encoded, nothing is written.
func (o *Options) Send(t Transport, id ID, method string, params any) error {
	f := newBuffer()
	defer f.release()
	m, err := o.compose(f, t.CarriesValues(), id, method, params)
	if err != nil {
		return err
	}
	return t.Write(m)
}

// compose makes a request or notification in f. Params are encoded even for a
// transport of values: that is their check, and their length is what bounds the
// other side's queues.
func (o *Options) compose(f *buffer, values bool, id ID, method string, params any) (*Message, error) {
	if method == "" {
		return nil, errors.New("the method name is empty")
	}
	if err := f.frameRequest(o.codec(), id, method, params); err != nil {
		return nil, fmt.Errorf("%s: cannot encode params of type %T: %w", method, params, err)
	}
	if len(f.b) > MaxFrame {
		return nil, fmt.Errorf("%s: the message %s", method, frameLimit)
	}
	m := &Message{ID: id, Method: method}
	if !values {
		m.Frame, m.Body.JSON = f.b, f.body()
		return m, nil
	}
	// No parser will hold these to the limit on depth.
	if len(f.b) > 2*jsonscan.MaxDepth && errors.Is(jsonscan.Check(f.b), jsonscan.ErrTooDeep) {
		return nil, fmt.Errorf("%s: %w", method, jsonscan.ErrTooDeep)
	}
	m.Body.Value, m.size = params, len(f.b)
	if method == cancelMethod { // the reader decodes these, and must run no hook
		m.Body = Body{JSON: bytes.Clone(f.body())}
	}
	return m, nil
}
