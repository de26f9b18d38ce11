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
	r := &Request{ID: m.ID, Method: m.Method, Params: m.Body, conn: c, weight: m.weight()}
	switch {
	case !m.ID.IsZero():
		if refusal := c.admitRequest(r); refusal != nil {
			return c.refuse(r.ID, refusal)
		}
	case m.Method == cancelMethod:
		c.cancelRequest(r)
	case m.Method == pauseMethod:
		c.pausedUntil.Store(new(time.Now().Add(gracePeriod)))
	case m.Method == jamMethod:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.admission.jam()
	default:
		return c.admitNotification(r)
	}
	return nil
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

// drain finishes what was read before the input ended. Handlers that would wait
// for the other side forever are cancelled after a grace period, which begins
// once all have started.
func (c *Conn) drain() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failCalls(fmt.Errorf("%w: end of input", ErrClosed))
	in := &c.inbox
	started := func() bool { return !in.starting }
	finished := func() bool { return in.requests.count+in.notifications.count+in.chores.count+in.answering == 0 }
	if c.await(stallTimeout, started) {
		if !c.await(gracePeriod, finished) {
			c.cancel(ErrClosed)
		}
		if c.await(stallTimeout, finished) {
			return nil
		}
	}
	return fmt.Errorf("input ended, and handlers or their replies then made no progress for %v", stallTimeout)
}
