package peer

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
)

// read is the connection's one reader. It runs no handler and never writes, so
// that two peers cannot block each other's reading.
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
			c.opts.log("the other side rejected a message", slog.String("cause", abridge(m.Error.Error())))
		}
		return nil
	}
	c.received++
	r := &Request{ID: m.ID, Method: m.Method, Params: m.Body, Seq: c.received, conn: c, weight: m.weight()}
	switch {
	case !m.ID.IsZero():
		return c.start(r)
	case m.Method == cancelMethod:
		c.cancelRequest(r)
		return nil
	}
	return c.enqueue(r)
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
	weight := len(id.text) + refusalOverhead
	if !c.await(stallTimeout, func() bool { return reserve(&c.refusalBytes, weight, maxRefusalBytes) }) {
		return fmt.Errorf("the other side keeps sending, and has read no reply for %v", stallTimeout)
	}
	go func() {
		defer c.update(func() { c.refusalBytes -= weight })
		_ = c.opts.Respond(&c.out, id, nil, e) // the outlet ends the connection if this fails
	}()
	return nil
}

// reserve adds n to *used if that keeps within limit, or if nothing is in use.
func reserve(used *int, n, limit int) bool {
	if *used > 0 && *used+n > limit {
		return false
	}
	*used += n
	return true
}

// drain finishes what was read before the input ended. Handlers that would wait
// for the other side forever are cancelled after a grace period, which begins
// once all have started.
func (c *Conn) drain() error {
	c.failCalls(fmt.Errorf("%w: end of input", ErrClosed))
	finished := func() bool { return c.unanswered == 0 && c.refusalBytes == 0 && !c.inbox.busy }
	if c.await(stallTimeout, func() bool { return c.unstarted == 0 }) {
		if !c.await(gracePeriod, finished) {
			c.cancel(ErrClosed)
		}
		if c.await(stallTimeout, finished) {
			return nil
		}
	}
	return fmt.Errorf("input ended, and handlers or their replies then made no progress for %v", stallTimeout)
}
