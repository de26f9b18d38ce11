package peer

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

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
