package peer

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A FrameError rejects one incoming frame. The connection carries on.
type FrameError struct {
	// Err says what was wrong.
	Err *Error
	// Answer is the id under which the sender is told so, unless it is zero.
	Answer ID
	// Call is the id of the call that the frame seems to be the reply to, if any.
	// That call fails, since no other reply will come.
	Call ID
}

func (e *FrameError) Error() string { return e.Err.Error() }

// Parse fills in m from m.Frame, unless that is done already. The error, if any,
// is a [*FrameError].
func (m *Message) Parse() error {
	if m.Method != "" || !m.ID.IsZero() {
		return nil
	}
	var e envelope
	switch err := jsonscan.Members(m.Frame, e.set); {
	case errors.Is(err, jsonscan.ErrTooDeep):
		return sniff(bytes.NewReader(m.Frame)).overLimit(err.Error())
	case errors.Is(err, jsonscan.ErrNotObject):
		return &FrameError{Answer: nullID, Err: newError(CodeInvalidRequest, "a message is one JSON object; ACP has no batches")}
	case err != nil:
		return &FrameError{Answer: nullID, Call: sniff(bytes.NewReader(m.Frame)).call(), Err: newError(CodeParse, err.Error())}
	}
	if isBlank(e.method) && (e.result != nil || e.failure != nil) {
		return e.toReply(m)
	}
	return e.toRequest(m)
}

// An envelope holds the members of a message as JSON.
type envelope struct{ version, id, method, params, result, failure []byte }

func (e *envelope) set(name, value []byte) {
	switch string(name) {
	case "jsonrpc":
		e.version = value
	case "id":
		e.id = value
	case "method":
		e.method = value
	case "params":
		e.params = value
	case "result":
		e.result = value
	case "error":
		e.failure = value
	}
}

func (e *envelope) toRequest(m *Message) error {
	id, method := parseID(e.id), stringValue(e.method)
	var fault string
	switch {
	case e.id != nil && id.IsZero():
		fault = `"id" must be a number, a UTF-8 string or null`
	case string(stringValue(e.version)) != "2.0":
		fault = `"jsonrpc" must be "2.0"`
	case len(method) == 0:
		fault = `"method" must be a string that is not empty`
	default:
		m.ID, m.Method, m.Body.JSON = id, string(method), e.params
		return nil
	}
	err := &FrameError{Answer: id.orNull(), Err: newError(CodeInvalidRequest, fault)}
	if isBlank(e.method) && (e.params == nil || isNull(e.params)) { // as likely a reply that lost its result
		err.Call = id
	}
	return err
}

// toReply is lenient where the meaning is plain, and never has a reply answered:
// two peers could do that to each other forever.
func (e *envelope) toReply(m *Message) error {
	id := parseID(e.id).orNull()
	if e.failure == nil || e.result != nil && isNull(e.failure) {
		m.ID, m.Body.JSON = id, e.result
		return nil
	}
	var failure struct {
		Code    *int
		Message string
		Data    json.RawMessage
	}
	if e.result != nil && !isNull(e.result) || json.Unmarshal(e.failure, &failure) != nil || failure.Code == nil {
		return &FrameError{Call: id, Err: newError(CodeInvalidRequest, `a reply has either a "result" or an "error" with a code`)}
	}
	m.ID, m.Error = id, &Error{Code: *failure.Code, Message: failure.Message}
	if failure.Data != nil {
		m.Error.Data = failure.Data
	}
	return nil
}

func isNull(value []byte) bool { return string(value) == "null" }

// isBlank reports whether a method is absent, or as a sender that writes every
// member of one struct for all messages leaves it in a reply.
func isBlank(method []byte) bool { return method == nil || isNull(method) || string(method) == `""` }

// stringValue returns the text of a JSON string, or nil for anything else.
func stringValue(value []byte) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	return jsonscan.Unquote(value)
}

// parseID returns the zero ID for valid JSON that cannot be sent back as an id.
func parseID(value []byte) ID {
	if len(value) == 0 || bytes.ContainsAny(value[:1], "{[tf") || !utf8.Valid(value) {
		return ID{}
	}
	return ID{string(value)}
}

func (id ID) orNull() ID {
	if id.IsZero() {
		return nullID
	}
	return id
}
