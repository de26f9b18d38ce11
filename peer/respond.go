package peer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
)

// Respond writes to t the one reply to request id, given what its handler
// returned. It is all that a [Conn] does between a handler's return and the
// transport, and can be timed or tested without one.
//
// What cannot be encoded is refused with [CodeInternal]. The error returned is
// only ever the transport's own.
func (o *Options) Respond(t Transport, id ID, result any, failure error) (err error) {
	x := exchanges.Get().(*exchange)
	x.opts, x.values = o, t.CarriesValues()
	x.Response = Response{ID: id, Result: result}

	// The write is deferred because a hook may panic or end the goroutine.
	defer func() {
		if x.reply == nil {
			x.ID = id
			x.refuse(details{Details: abnormalEnd("encoding the reply", recover())})
		}
		err = t.Write(x.reply)
		x.release()
	}()
	x.build(id, failure)
	return nil
}

// An exchange is the making of one reply. It is pooled, so that a reply need
// allocate nothing.
type exchange struct {
	Response
	opts   *Options
	values bool

	reply *Message // set once the reply is made
	frame *buffer  // what reply holds, on a transport of bytes
	space Message  // where reply points, on a transport of bytes
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (x *exchange) release() {
	x.frame.release()
	*x = exchange{}
	exchanges.Put(x)
}

func (x *exchange) build(id ID, failure error) {
	out, err := x.prepare(failure)
	x.ID = id // whatever the strategy did
	if err != nil {
		x.refuseFor(err, false)
		return
	}
	if out.frame == nil && !x.values {
		if out, err = x.Encode(x.opts.codec()); err != nil {
			x.refuseFor(err, true)
			return
		}
	}
	switch {
	case out.frame != nil && len(out.frame.b) > MaxFrame:
		out.Discard()
		x.refuse(details{Details: "the reply " + frameLimit})
	case x.values:
		x.handOver(out.frame)
	default:
		x.send(out.frame)
	}
}

func (x *exchange) prepare(failure error) (_ Outgoing, err error) {
	c := x.opts.codec()
	if failure != nil {
		x.Result, x.Error = nil, x.opts.toError(x.ID, failure)
	} else if x.opts.Stamp != nil {
		if x.Result, err = x.opts.Stamp.Apply(c, x.Result); err != nil {
			return Outgoing{}, err
		}
	}
	if x.opts.Strategy == nil {
		return x.Encode(c)
	}
	return x.opts.Strategy.Prepare(c, &x.Response)
}

// send makes the reply for a transport of bytes.
func (x *exchange) send(f *buffer) {
	x.frame, x.reply = f, &x.space
	x.space = Message{Frame: f.b, ID: x.ID, Error: x.Error}
	if x.Error == nil {
		x.space.Body.JSON = f.body()
	}
}

// handOver makes the reply for a transport of values, from bytes if the
// strategy made any.
func (x *exchange) handOver(f *buffer) {
	x.reply = &Message{ID: x.ID}
	switch {
	case x.Error != nil:
		e := *x.Error // the handler's may be shared
		if f != nil && e.Data != nil {
			e.Data = json.RawMessage(bytes.Clone(f.body()))
		}
		f.release()
		x.reply.Error = &e
	case f != nil:
		x.reply.Body.JSON, x.reply.buf, x.reply.size = f.body(), f, len(f.b)
	default:
		x.reply.Body.Value = x.Result
	}
}

func (x *exchange) refuseFor(cause error, late bool) {
	what, v := "result", x.Result
	if x.Error != nil {
		what, v = "error data", x.Error.Data
	}
	x.refuse(details{fmt.Sprintf("cannot encode %s of type %T: %s", what, v, abridge(errorText(cause))), late})
}

func (x *exchange) refuse(d details) {
	x.opts.log("response refused", slog.String("id", abridge(x.ID.text)), slog.String("cause", d.Details), slog.Bool("late", d.Late))
	x.Result, x.Error = nil, d.withCode(CodeInternal)
	if x.values {
		x.handOver(nil)
		return
	}
	f := newBuffer()
	f.frameOwnError(x.ID, x.Error)
	x.send(f)
}
