package peer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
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

	conn       *Conn
	room, turn ticket
	ctx        *origin
	cancel     context.CancelCauseFunc
}

// An origin is a handler's context. It tells a call on the same connection who made it.
type origin struct {
	context.Context
	conn    *Conn
	pass    pass
	awaited atomic.Bool // a call, or the inbox, is waiting for the handler
}

type originKey struct{ conn *Conn }

func (o *origin) Value(key any) any {
	if key == (originKey{o.conn}) {
		return o
	}
	return o.Context.Value(key)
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

// start puts a request in line for a worker, or refuses it if no room comes free.
func (c *Conn) start(r *Request, weight int) error {
	var ok bool
	if r.room, ok = c.admission.wait(roomForRequest, weight, gracePeriod); !ok {
		return c.refuse(r.ID, newError(CodeInternal, c.admission.requestLimit()))
	}
	r.ctx = &origin{conn: c}
	r.ctx.Context, r.cancel = context.WithCancelCause(c.ctx)
	r.ctx.awaited.Store(true)

	c.mu.Lock()
	r.ctx.pass = c.inbox.passForRequest()
	c.running[r.ID.key()] = r
	c.mu.Unlock()

	c.admission.schedule(r)
	return nil
}

func (r *Request) dispatch(turn ticket) {
	r.turn = turn
	select {
	case r.conn.idle <- r:
	default:
		go r.conn.work(r)
	}
}

// work serves r and then waits for more, because a new goroutine would have to
// grow its stack again in the middle of encoding.
func (c *Conn) work(r *Request) {
	for ; r != nil && !c.ended(); r = c.nextRequest() {
		c.admission.begin(r.turn)
		c.handle(r, c.answer)
	}
}

func (c *Conn) nextRequest() *Request {
	defer c.idleWorkers.Add(-1)
	if c.idleWorkers.Add(1) > maxIdleWorkers {
		return nil
	}
	select {
	case r := <-c.idle:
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
	defer c.admission.release(&r.room)
	var closed error
	r.turn, closed = c.admission.trade(context.Background(), r.turn, turnToReply, 0, forever)
	if closed == nil && !c.ended() {
		_ = c.opts.Respond(replyOutlet{r}, r.ID, result, err) // the outlet ends the connection if this fails
	}
}

// A replyOutlet is the outlet for the reply to one request.
type replyOutlet struct{ request *Request }

func (o replyOutlet) CarriesValues() bool   { return o.request.conn.out.CarriesValues() }
func (replyOutlet) Read() (*Message, error) { return nil, io.EOF }
func (replyOutlet) Close() error            { return nil }

// Write frees the request's id and room first, so that a caller who has seen the
// reply can use them again.
func (o replyOutlet) Write(m *Message) error {
	c, r := o.request.conn, o.request
	unsent := c.admission.made(r.turn, roomForReply, m.weight())
	defer c.admission.release(&unsent)

	r.ctx.awaited.Store(false)
	c.mu.Lock()
	if key := r.ID.key(); c.running[key] == r {
		delete(c.running, key)
	}
	c.mu.Unlock()

	c.admission.release(&r.room)
	return c.out.Write(m)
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
