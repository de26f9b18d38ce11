package peer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Error codes of JSON-RPC 2.0 and of ACP.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeCancelled      = -32800
)

// ErrClosed is wrapped by the error of a call that the end of the connection cut short.
var ErrClosed = errors.New("connection closed")

// An Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	// Data is optional. If it arrived as bytes it is a [json.RawMessage].
	Data any `json:"data,omitempty"`
}

// Error gives the code, the message and any data.details. It never formats Data,
// which may be cyclic.
func (e *Error) Error() string {
	text := fmt.Sprintf("JSON-RPC error %d: %s", e.Code, e.Message)
	var d details
	if raw, ok := e.Data.(json.RawMessage); ok && json.Unmarshal(raw, &d) == nil && d.Details != "" {
		text += ": " + d.Details
	}
	return text
}

// MethodNotFound returns the error for a method that the handler does not know.
func MethodNotFound(method string) *Error {
	return newError(CodeMethodNotFound, fmt.Sprintf("no method %.200q", method))
}

// InvalidParams returns the error for params that are wrong for the reason given.
func InvalidParams(reason error) *Error {
	return newError(CodeInvalidParams, abridge(reason.Error()))
}

// details is the data of the errors that the peer makes.
type details struct {
	Details string `json:"details"`
	Late    bool   `json:"late,omitempty"` // the strategy passed what the codec then refused
}

var codeNames = map[int]string{
	CodeParse:          "Parse error",
	CodeInvalidRequest: "Invalid request",
	CodeMethodNotFound: "Method not found",
	CodeInvalidParams:  "Invalid params",
	CodeInternal:       "Internal error",
	CodeCancelled:      "Request cancelled",
}

func newError(code int, text string) *Error {
	return details{Details: text}.withCode(code)
}

func (d details) withCode(code int) *Error {
	data, _ := json.Marshal(d) // a string and a bool always encode
	return &Error{Code: code, Message: codeNames[code], Data: json.RawMessage(data)}
}

// abridge bounds text that explains a failure, which may quote a whole payload.
func abridge(text string) string {
	const most = 2 << 10
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
