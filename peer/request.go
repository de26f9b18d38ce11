package peer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"runtime/debug"
	"time"
)

// A Request is an incoming request or, if its ID is zero, a notification.
type Request struct {
	ID     ID
	Method string
	Params Body
	// Seq numbers requests and notifications in order of arrival, from 1. A
	// notification may be handled before an earlier request has started, so this is
	// how one that cancels earlier work can tell what is earlier.
	Seq uint64

	conn    *Conn
	ctx     *origin
	cancel  context.CancelCauseFunc
	weight  int
	next    *Request // in its queue
	refusal *Error   // if not nil, the reply, in place of the handler's
	started bool     // guarded by Conn.mu
}

// An origin is a handler's context. It tells a call on the same connection who made it.
type origin struct {
	context.Context
	conn         *Conn
	notification bool

	// Guarded by Conn.mu.
	finished bool          // nothing waits for the handler any more
	calls    int32         // that it is waiting in
	blocked  int32         // notifications that it is kept from sending
	active   time.Duration // when it last did anything that the peer can see
	overtook uint64        // the Seq of the notification that was calling back when it started
	turn     turn
}

type originKey struct{ conn *Conn }

func (o *origin) Value(key any) any {
	if key == (originKey{o.conn}) {
		return o
	}
	return o.Context.Value(key)
}

// originOf returns the handler whose context ctx is or derives from, or nil.
func (c *Conn) originOf(ctx context.Context) *origin {
	from, _ := ctx.Value(originKey{c}).(*origin)
	return from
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

// work serves r and then waits for more, because a new goroutine would have to
// grow its stack again in the middle of encoding.
func (c *Conn) work(r *Request) {
	for ; r != nil && c.start(r); r = c.nextRequest() {
		c.handle(r, c.answer)
	}
}

// start waits for r's turn, and reports whether the connection is still up.
func (c *Conn) start(r *Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.ctx.turn, _ = c.takeTurn(context.Background(), true) // it fails only if the connection has ended
	if c.ended() {
		return false
	}
	r.started, r.ctx.active, c.inbox.starting = true, c.watch(), false
	c.advance()
	c.changed.Broadcast()
	return true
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
	switch {
	case r.refusal != nil:
		err = r.refusal
	case c.opts.Handler == nil:
		err = MethodNotFound(r.Method)
	default:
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
	c.mu.Lock()
	c.endTurn(&r.ctx.turn)
	r.ctx.turn, _ = c.takeTurn(context.Background(), false) // it fails only if the connection has ended
	c.mu.Unlock()
	if !c.ended() {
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
	c, r, weight := o.request.conn, o.request, m.weight()
	in := &c.inbox
	c.mu.Lock()
	c.made(&r.ctx.turn, weight)
	if key := r.ID.key(); in.cancellable[key] == r {
		delete(in.cancellable, key)
	}
	in.requests.remove(r.weight)
	in.answering++
	in.refusing, r.ctx.finished = false, true
	c.noteProgress()
	c.mu.Unlock()

	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		in.answering--
		c.written(weight)
		c.noteProgress()
	}()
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
	r := c.inbox.cancellable[parseID(params.RequestID).key()]
	c.mu.Unlock()
	if r != nil {
		r.cancel(errWithdrawn)
	}
}
