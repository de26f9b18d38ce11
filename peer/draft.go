package peer

import (
	"context"
	"errors"
	"fmt"
)

// A draft is a request or notification on its way out.
type draft struct {
	conn    *Conn
	turn    ticket
	frame   *buffer
	message *Message
}

// discard frees what a draft holds, unless it was sent.
func (d *draft) discard() {
	d.conn.admission.release(&d.turn)
	Outgoing{d.frame}.Discard()
}

// encode waits for a turn, and makes the message.
func (d *draft) encode(ctx context.Context, turn need, id ID, method string, params any) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	c := d.conn
	if d.turn, err = c.admission.trade(ctx, ticket{}, turn, 0, forever); err != nil {
		return c.notSent(method, err)
	}
	d.frame = newBuffer()
	d.message, err = c.opts.compose(d.frame, c.out.CarriesValues(), id, method, params)
	return err
}

// send begins to write the message. The channel tells how the write ended.
func (d *draft) send(ctx context.Context) <-chan error {
	c, f, m := d.conn, d.frame, d.message
	unsent := c.admission.made(d.turn, roomForSend, m.weight())
	d.turn, d.frame = ticket{}, nil

	written := make(chan error, 1)
	if ctx.Done() == nil {
		c.write(m, f, unsent, written)
	} else {
		go c.write(m, f, unsent, written) // half a frame cannot be taken back, but the caller need not wait for it
	}
	return written
}

func (c *Conn) write(m *Message, f *buffer, unsent ticket, written chan<- error) {
	defer c.admission.release(&unsent)
	defer f.release()
	written <- c.out.Write(m)
}

// notSent explains why a message was not admitted.
func (c *Conn) notSent(method string, err error) error {
	switch {
	case errors.Is(err, ErrClosed):
		return closedBy(c.err)
	case errors.Is(err, errStalled):
		return fmt.Errorf("%s: the limit of %d callbacks or %d MiB of them at once is reached, and none has been answered for %v",
			method, maxCallbacks.count, maxCallbacks.bytes>>20, stallTimeout)
	}
	return err
}
