package jsonscan

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// An Envelope holds the members of a JSON-RPC message. Each is JSON that aliases
// the frame, or nil if the member is absent.
type Envelope struct {
	Version, ID, Method, Params, Result, Error []byte
}

// ReadEnvelope checks that frame is one JSON object, and takes it apart without
// judging it. Members that JSON-RPC does not define go to other, unless that is
// nil. Of a repeated member, the last counts.
func ReadEnvelope(frame []byte, other func(name, value []byte)) (Envelope, error) {
	var e Envelope
	err := Members(frame, func(name, value []byte) {
		if !e.set(name, value) && other != nil {
			other(name, value)
		}
	})
	return e, err
}

// PeekEnvelope reads only enough of frame to route it: up to the method of a
// request or notification, or the id of a reply and the start of its result or
// error. That Result or Error then runs on, unchecked, to the end of the frame.
// Where the frame is malformed, it returns the members before the fault.
func PeekEnvelope(frame []byte) Envelope {
	var e Envelope
	for name, rest := range leading(frame) {
		if e.ID != nil && (string(name) == "result" || string(name) == "error") && !bytes.HasPrefix(rest, null) {
			e.set(name, rest)
			break
		}
		if e.set(name, firstValue(rest)); e.HasMethod() {
			break
		}
	}
	return e
}

func (e *Envelope) set(name, value []byte) (known bool) {
	switch string(name) {
	case "jsonrpc":
		e.Version = value
	case "id":
		e.ID = value
	case "method":
		e.Method = value
	case "params":
		e.Params = value
	case "result":
		e.Result = value
	case "error":
		e.Error = value
	default:
		return false
	}
	return true
}

var null = []byte("null")

// HasMethod reports whether the message names a method. A sender that writes one
// struct for every kind of message leaves null or "" in a reply, which names none.
func (e *Envelope) HasMethod() bool {
	return e.Method != nil && !IsNull(e.Method) && string(e.Method) != `""`
}

// IsReply reports whether the message has a result or an error, and no method.
func (e *Envelope) IsReply() bool {
	return !e.HasMethod() && (e.Result != nil || e.Error != nil)
}

// IsNull reports whether a JSON value is null.
func IsNull(value []byte) bool { return string(value) == "null" }

// Text returns the text of a JSON string, or nil for any other value, or none.
func Text(value []byte) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	return Unquote(value)
}

// IDKey is equal for all spellings of one id, and "" for none. A number must
// keep its digits, so 1.0 is not 1.
func IDKey(id []byte) string {
	if text := Text(id); text != nil {
		return `"` + string(text)
	}
	return string(id)
}

// ReadStrict is ReadEnvelope for those who judge a peer. It also requires one
// line of UTF-8, "jsonrpc":"2.0", and no member twice. Along with an error it
// returns whatever it could read. Its errors complete the phrase "the peer sent".
func ReadStrict(frame []byte) (Envelope, error) {
	var e Envelope
	repeated, err := uniqueMembers(frame, func(name, value []byte) { e.set(name, value) })
	switch {
	case err != nil:
		return Envelope{}, fmt.Errorf("a line that is not a JSON object (%w)", err)
	case repeated != nil:
		return e, fmt.Errorf("a line with %.40q twice", repeated)
	case !utf8.Valid(frame):
		return e, errors.New("a line that is not UTF-8")
	case bytes.IndexByte(bytes.TrimSuffix(frame, []byte("\n")), '\n') >= 0:
		return e, errors.New("a frame of several lines")
	case string(Text(e.Version)) != "2.0":
		return e, errors.New(`a line without "jsonrpc":"2.0"`)
	}
	return e, nil
}

// A Reply is the answer to a request.
type Reply struct {
	Envelope
	Code int    // of the error, if there is one
	Data []byte // of the error, or nil
}

// ErrNotReply reports a request or notification where a reply was looked for.
var ErrNotReply = errors.New("a request or notification")

// ReadReply is ReadStrict for a reply, which needs an id and exactly one of a
// result and a well-formed error.
func ReadReply(frame []byte) (r Reply, err error) {
	r.Envelope, err = ReadStrict(frame)
	switch {
	case err != nil:
		return r, err
	case r.Method != nil && r.Result == nil && r.Error == nil:
		return r, ErrNotReply
	case r.ID == nil:
		return r, errors.New("a reply with no id")
	case r.Result != nil && r.Error != nil:
		return r, errors.New("a reply with both result and error")
	case r.Result != nil:
		return r, nil
	case r.Error == nil:
		return r, errors.New("a reply with neither result nor error")
	}
	var code, message []byte
	repeated, _ := uniqueMembers(r.Error, func(name, value []byte) { // any other value has no members
		switch string(name) {
		case "code":
			code = value
		case "message":
			message = value
		case "data":
			r.Data = value
		}
	})
	if r.Code, err = strconv.Atoi(string(code)); err != nil || repeated != nil || Text(message) == nil {
		return r, errors.New("an error that is not an object with an integer code and a message")
	}
	return r, nil
}

// uniqueMembers is Members, and also returns a name that came twice, if any did.
func uniqueMembers(object []byte, visit func(name, value []byte)) (repeated []byte, err error) {
	seen := map[string]bool{}
	err = Members(object, func(name, value []byte) {
		if seen[string(name)] {
			repeated = name
		}
		seen[string(name)] = true
		visit(name, value)
	})
	return repeated, err
}
