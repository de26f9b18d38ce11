package peer

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"
)

// read is the connection's one reader. It runs no handler, hook or logger, and
// never writes, so that two peers cannot block each other's reading.
func (c *Conn) read() {
	err := errors.New("the transport's Read did not return")
	defer func() {
		if v := recover(); v != nil {
			err = errors.New(abnormalEnd("the transport", v))
		}
		c.end(err)
	}()
	err = c.readAll()
}

func (c *Conn) readAll() error {
	for !c.ended() {
		m, err := c.out.Read()
		if err == nil {
			err = m.Parse()
		}
		if err == nil {
			err = c.accept(m)
		} else if bad, ok := errors.AsType[*FrameError](err); ok {
			err = c.reject(bad)
		} else if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not a clean end
			return c.drain()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) accept(m *Message) error {
	if m.Method == "" {
		if !c.deliver(m.ID, outcome{reply: m}) && m.Error != nil && m.ID == nullID {
			cause := slog.String("cause", abridge(m.Error.Error()))
			c.chore(len(cause.Value.String()), 0, func() { c.opts.log("the other side rejected a message", cause) })
		}
		return nil
	}
	c.received++
	r := &Request{ID: m.ID, Method: m.Method, Params: m.Body, Seq: c.received, conn: c}
	switch {
	case !m.ID.IsZero():
		return c.start(r, m.weight())
	case m.Method == cancelMethod:
		c.cancelRequest(r)
		return nil
	}
	return c.enqueue(r, m.weight())
}

func (c *Conn) reject(bad *FrameError) error {
	// The cause is not wrapped: an *Error from Call is one that the other side sent.
	failed := !bad.Call.IsZero() && c.deliver(bad.Call, outcome{err: fmt.Errorf("unusable reply: %s", bad.Error())})
	if bad.Answer.IsZero() || failed && bad.Answer == bad.Call {
		return nil
	}
	return c.refuse(bad.Answer, bad.Err)
}

// refuse answers a request that no handler will see.
func (c *Conn) refuse(id ID, e *Error) error {
	respond := func() { _ = c.opts.Respond(&c.out, id, nil, e) } // the outlet ends the connection if this fails
	if !c.chore(len(id.text), stallTimeout, respond) {
		return fmt.Errorf("the other side keeps sending, and has read no reply for %v", stallTimeout)
	}
	return nil
}

// chore runs f on a goroutine of its own, and reports whether there was room for that.
func (c *Conn) chore(weight int, patience time.Duration, f func()) bool {
	room, ok := c.admission.wait(roomForChore, weight, patience)
	if ok {
		go func() {
			defer c.admission.release(&room)
			f()
		}()
	}
	return ok
}

// drain finishes what was read before the input ended. Handlers that would wait
// for the other side forever are cancelled after a grace period, which begins
// once all have started.
func (c *Conn) drain() error {
	c.failCalls(fmt.Errorf("%w: end of input", ErrClosed))
	await := func(n need, patience time.Duration) bool {
		_, ok := c.admission.wait(n, 0, patience)
		return ok
	}
	if await(allStarted, stallTimeout) {
		if !await(allFinished, gracePeriod) {
			c.cancel(ErrClosed)
		}
		if await(allFinished, stallTimeout) {
			return nil
		}
	}
	return fmt.Errorf("input ended, and handlers or their replies then made no progress for %v", stallTimeout)
}
