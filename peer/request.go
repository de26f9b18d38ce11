package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// A Request is an incoming request or, if its ID is zero, a notification.
type Request struct {
	ID     ID
	Method string
	Params Body
	// Seq numbers requests and notifications in order of arrival, from 1. Their
	// handlers may start in another order, so it is how a notification that
	// cancels earlier work can tell what is earlier.
	Seq uint64

	conn   *Conn
	weight int
	batch  uint // the pacer's
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// Conn returns the connection that the request came on.
func (r *Request) Conn() *Conn { return r.conn }

// Decode stores the params, if there are any, in the value that dst points to.
// Its error is an [*Error] with [CodeInvalidParams], for the handler to return.
func (r *Request) Decode(dst any) error {
	if r.Params.JSON == nil && r.Params.Value == nil {
		return nil
	}
	if err := r.Params.Decode(r.conn.opts.codec(), dst); err != nil {
		return InvalidParams(err)
	}
	return nil
}

// start hands a request to a worker, or refuses it if too much is running. While
// places are taken by requests that have yet to start, it waits for one instead.
func (c *Conn) start(r *Request) error {
	var admitted, full bool
	c.await(gracePeriod, func() bool {
		if full = c.handlers >= maxHandlers; full {
			return c.unstarted == 0 || c.swamped
		}
		if admitted = reserve(&c.requestBytes, r.weight, maxRequestBytes); !admitted {
			return c.saturated // or a flood would be refused at one request a second
		}
		c.unstarted++
		c.handlers++
		c.unanswered++
		r.ctx, r.cancel = context.WithCancelCause(c.inbox.contextForRequest(c))
		c.running[r.ID.key()] = r
		return true
	})
	switch {
	case full:
		c.update(func() { c.swamped = c.unstarted > 0 })
		return c.refuse(r.ID, newError(CodeInternal, fmt.Sprintf("the limit of %d handlers at once is reached", maxHandlers)))
	case !admitted:
		c.update(func() { c.saturated = true })
		return c.refuse(r.ID, newError(CodeInternal, fmt.Sprintf("the limit of %d MiB of requests at once is reached", maxRequestBytes>>20)))
	}
	select {
	case c.idle <- r:
	default:
		go c.work(r)
	}
	return nil
}

// work serves r and then waits for more, because a new goroutine would have to
// grow its stack again in the middle of encoding.
func (c *Conn) work(r *Request) {
	for r != nil && c.awaitTurn(r) {
		c.handle(r, c.answer)
		r = c.nextRequest()
	}
}

// awaitTurn reports, once r's handler may start, whether there is still anyone to answer.
func (c *Conn) awaitTurn(r *Request) bool {
	r.batch = c.pacer.start()
	c.update(func() {
		if c.unstarted--; c.unstarted == 0 {
			c.swamped = false
		}
	})
	return !c.ended()
}

func (c *Conn) nextRequest() *Request {
	c.mu.Lock()
	stay := reserve(&c.idleWorkers, 1, maxSends)
	c.mu.Unlock()
	if !stay {
		return nil
	}
	select {
	case r := <-c.idle:
		c.mu.Lock()
		c.idleWorkers--
		c.mu.Unlock()
		return r
	case <-c.done:
		return nil
	}
}

// handle runs the handler and then finish, however the handler ends.
func (c *Conn) handle(r *Request, finish func(r *Request, result any, err error)) {
	var (
		result   any
		err      error
		returned bool
	)
	defer func() { finish(r, result, err) }()
	defer func() {
		if returned {
			return
		}
		v := recover()
		err = errHandlerLost // stands if describing v ends the goroutine too
		text := abnormalEnd("the handler", v)
		c.opts.log("handler did not return", slog.String("method", abridge(r.Method)),
			slog.String("cause", text), slog.String("stack", string(debug.Stack())))
		err = newError(CodeInternal, text)
	}()
	if c.opts.Handler == nil {
		err = MethodNotFound(r.Method)
	} else {
		result, err = c.opts.Handler(r.ctx, r)
	}
	returned = true
}

var errHandlerLost = newError(CodeInternal, "the handler did not return")

func (c *Conn) answer(r *Request, result any, err error) {
	if err != nil && r.ctx.Err() != nil && isCancellation(err, context.Cause(r.ctx)) {
		err = newError(CodeCancelled, context.Cause(r.ctx).Error())
	}

	defer r.cancel(nil)
	if !c.awaitSend(r) {
		return
	}
	defer func() {
		<-c.sends
		c.update(func() { c.unanswered-- })
	}()

	// The request stops counting before its reply is written, so that a caller
	// who has seen the reply can reuse its id and its place.
	c.update(func() {
		if key := r.ID.key(); c.running[key] == r {
			delete(c.running, key)
		}
		c.handlers--
		c.requestBytes -= r.weight
		c.saturated = false
	})
	if !c.ended() {
		_ = c.opts.Respond(&c.out, r.ID, result, err) // the outlet ends the connection if this fails
	}
}

// awaitSend takes a token for r's reply, unless the connection ends first.
func (c *Conn) awaitSend(r *Request) bool {
	c.pacer.returned(r.batch)
	defer c.pacer.sending()
	select {
	case c.sends <- struct{}{}:
		return true
	case <-c.done:
		return false
	}
}

func isCancellation(err, cause error) bool {
	defer func() { _ = recover() }() // an Is or Unwrap method may panic
	return errors.Is(err, context.Canceled) || errors.Is(err, cause)
}

type cancelParams struct {
	RequestID json.RawMessage `json:"requestId"`
}

var errWithdrawn = errors.New("the caller cancelled the request")

// cancelRequest acts at once, ahead of any queue of notifications.
func (c *Conn) cancelRequest(n *Request) {
	var params cancelParams
	if n.Decode(&params) != nil {
		return
	}
	c.mu.Lock()
	r := c.running[parseID(params.RequestID).key()]
	c.mu.Unlock()
	if r != nil {
		r.cancel(errWithdrawn)
	}
}
