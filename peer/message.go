package peer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A Transport carries messages between two peers. One Read and one Write may
// run at a time; Close may be called at any time, and more than once.
type Transport interface {
	// Read returns the next message, which the caller then owns. A transport of
	// bytes need only set its Frame. The error is [io.EOF] at a clean end of
	// input. A [*FrameError] rejects one message; any other ends the connection.
	Read() (*Message, error)

	// Write sends m. An error ends the connection.
	//
	// A transport of bytes sends m.Frame, and may append one byte to it. Once
	// Write returns it must keep no part of m, which will be reused. A
	// transport of values hands m itself on, and must not touch it afterwards.
	Write(m *Message) error

	// CarriesValues reports whether messages reach the other side unencoded.
	CarriesValues() bool

	// Close ends the transport, and any Read or Write in progress if it can.
	Close() error
}

// A Message is a request, a notification (which has no ID) or a reply (which
// has no Method).
type Message struct {
	// Frame is the encoded message, with no line ending. It is nil on a
	// transport of values. If it is all that is set, [Message.Parse] sets the rest.
	Frame []byte

	ID     ID
	Method string
	Body   Body   // the params or the result
	Error  *Error // set in a reply that has no result

	size int     // the encoded length, where it is known but Frame is nil
	buf  *buffer // holds Body.JSON on a transport of values; the receiver releases it
}

// Release returns the buffer behind Body.JSON to its pool. A transport of values
// that uses m up itself, and hands it to no peer, may call it when it has done.
func (m *Message) Release() {
	m.buf.release()
	m.buf, m.Body.JSON = nil, nil
}

// weight is what the message counts towards a limit on memory.
func (m *Message) weight() int { return len(m.Frame) + m.size + messageOverhead }

// A Body is params or a result: JSON if that is not nil, and otherwise Value.
type Body struct {
	JSON  json.RawMessage
	Value any
}

// Decode stores the body in the value that dst points to. A Value of that
// type, or a pointer to one, is assigned, and so shares its maps and slices
// with the sender. Any other Value is converted by way of JSON.
//
// Decode never writes to a map or slice that dst already holds, only to a copy,
// so a destination may be used again. If it holds a type that cannot be copied,
// such as big.Int, it is cleared first.
func (b Body) Decode(c codec.Codec, dst any) error {
	p := reflect.ValueOf(dst)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return fmt.Errorf("cannot decode into %T: need a non-nil pointer", dst)
	}
	data := b.JSON
	if data == nil {
		if assign(p.Elem(), reflect.ValueOf(b.Value)) {
			return nil
		}
		if raw, ok := b.Value.(json.RawMessage); ok && len(raw) > 0 {
			return decodeInto(c, raw, p)
		}
		var err error
		if data, err = c.Append(nil, b.Value); err != nil {
			return err
		}
	}
	if raw, ok := dst.(*json.RawMessage); ok { // already validated, so spare it a second scan
		*raw = bytes.Clone(data)
		return nil
	}
	return decodeInto(c, data, p)
}

// An ID identifies a request. It keeps the sender's own spelling, so that it
// goes back unchanged. The zero ID is the lack of one, which differs from null.
type ID struct{ text string }

var nullID = ID{"null"}

// IntID returns the ID that is the number n.
func IntID(n int64) ID { return ID{strconv.FormatInt(n, 10)} }

// IsZero reports whether there is no ID.
func (id ID) IsZero() bool { return id.text == "" }

// String returns the ID as JSON, or "" if there is none.
func (id ID) String() string { return id.text }

// key is equal for all spellings of one string.
func (id ID) key() string {
	if id.IsZero() || id.text[0] != '"' {
		return id.text
	}
	return jsonscan.IDKey([]byte(id.text))
}
