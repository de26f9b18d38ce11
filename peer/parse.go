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
	e, err := jsonscan.ReadEnvelope(m.Frame, nil)
	switch {
	case errors.Is(err, jsonscan.ErrTooDeep):
		return sniff(bytes.NewReader(m.Frame)).overLimit(err.Error())
	case errors.Is(err, jsonscan.ErrNotObject):
		return &FrameError{Answer: nullID, Err: newError(CodeInvalidRequest, "a message is one JSON object; ACP has no batches")}
	case err != nil:
		return &FrameError{Answer: nullID, Call: sniff(bytes.NewReader(m.Frame)).call(), Err: newError(CodeParse, err.Error())}
	}
	if e.IsReply() {
		return m.setReply(&e)
	}
	return m.setRequest(&e)
}

func (m *Message) setRequest(e *jsonscan.Envelope) error {
	id, method := parseID(e.ID), jsonscan.Text(e.Method)
	var fault string
	switch {
	case e.ID != nil && id.IsZero():
		fault = `"id" must be a number, a UTF-8 string or null`
	case string(jsonscan.Text(e.Version)) != "2.0":
		fault = `"jsonrpc" must be "2.0"`
	case len(method) == 0:
		fault = `"method" must be a string that is not empty`
	default:
		m.ID, m.Method, m.Body.JSON = id, string(method), e.Params
		return nil
	}
	err := &FrameError{Answer: id.orNull(), Err: newError(CodeInvalidRequest, fault)}
	if !e.HasMethod() && (e.Params == nil || jsonscan.IsNull(e.Params)) { // as likely a reply that lost its result
		err.Call = id
	}
	return err
}

// setReply is lenient where the meaning is plain, and never has a reply answered:
// two peers could do that to each other forever.
func (m *Message) setReply(e *jsonscan.Envelope) error {
	id := parseID(e.ID).orNull()
	if e.Error == nil || e.Result != nil && jsonscan.IsNull(e.Error) {
		m.ID, m.Body.JSON = id, e.Result
		return nil
	}
	var failure struct {
		Code    *int
		Message string
		Data    json.RawMessage
	}
	if e.Result != nil && !jsonscan.IsNull(e.Result) || json.Unmarshal(e.Error, &failure) != nil || failure.Code == nil {
		return &FrameError{Call: id, Err: newError(CodeInvalidRequest, `a reply has either a "result" or an "error" with a code`)}
	}
	m.ID, m.Error = id, &Error{Code: *failure.Code, Message: failure.Message}
	if failure.Data != nil {
		m.Error.Data = failure.Data
	}
	return nil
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
