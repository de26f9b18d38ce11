package peer

import "github.com/acp-bench/acp-bench/codec"

// A Strategy makes sure that a response can be sent. It never sees the
// transport, and must be safe for concurrent use.
type Strategy interface {
	// Prepare returns what to send for r (the value, or its bytes), or why r has
	// no JSON form. Its check must agree with c, the codec that will write.
	//
	// The error reaches the caller in data.details, so it should name the type
	// or path at fault and never format the value. Prepare may replace r's
	// fields, but must not write to what they refer to, nor keep r.
	Prepare(c codec.Codec, r *Response) (Outgoing, error)
}

// A Response is what came of a handler, bound to its request.
type Response struct {
	ID     ID
	Result any    // already stamped; nil is sent as null
	Error  *Error // if not nil, it is sent and Result is not
}

// Outgoing is a response that is ready to send, as a value or as bytes.
type Outgoing struct {
	frame *buffer // nil for a value
}

// Value has r sent as it is, to be encoded at the send if the transport needs bytes.
func (r *Response) Value() Outgoing { return Outgoing{} }

// Encode encodes r, envelope and all, into a pooled buffer. Return the result
// from Prepare to have those bytes sent, or else discard it.
func (r *Response) Encode(c codec.Codec) (Outgoing, error) {
	f := newBuffer()
	if err := f.frameResponse(c, r); err != nil {
		f.release()
		return Outgoing{}, err
	}
	return Outgoing{f}, nil
}

// Discard gives up bytes that will not be sent. Call it at most once, and do
// not use o afterwards.
func (o Outgoing) Discard() { o.frame.release() }
