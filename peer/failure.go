package peer

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// toError returns the JSON-RPC error for a handler's failure. It takes the
// failure's text at most once, since that may be costly or have side effects.
func (o *Options) toError(id ID, failure error) *Error {
	e, ok := asError(failure)
	if e != nil {
		return e
	}
	text := "the handler failed with a nil *peer.Error"
	if !ok {
		text = errorText(failure)
	}
	o.log("handler failed", slog.String("id", abridge(id.text)), slog.String("cause", abridge(text)))

	// Errors that wrap a service's reply often have JSON for their text.
	if data := []byte(text); jsonscan.Members(data, nil) == nil {
		return &Error{Code: CodeInternal, Message: codeNames[CodeInternal], Data: json.RawMessage(data)}
	}
	return newError(CodeInternal, text)
}

// asError survives an Unwrap method that panics, as that of a nil pointer does.
func asError(err error) (_ *Error, ok bool) {
	defer func() { _ = recover() }()
	return errors.AsType[*Error](err)
}

// errorText survives an Error method that panics. It must not use fmt on err,
// which lets such a panic escape if it is with the error itself.
func errorText(err error) (text string) {
	defer func() {
		if recover() != nil {
			text = fmt.Sprintf("<unprintable %T>", err)
		}
	}()
	return err.Error()
}

// abnormalEnd describes a panic with v or, if v is nil, a call of runtime.Goexit.
// Of a composite value it gives only the type, since that may be cyclic.
func abnormalEnd(what string, v any) string {
	if v == nil {
		return what + " ended its goroutine"
	}
	text := fmt.Sprintf("a value of type %T", v)
	if err, ok := v.(error); ok {
		text = errorText(err)
	} else if rv := reflect.ValueOf(v); rv.Kind() == reflect.String {
		text = rv.String()
	}
	return what + " panicked: " + abridge(text)
}
