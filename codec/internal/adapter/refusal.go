package adapter

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
)

// A refusal is the error of Append. The libraries' own errors are not safe to
// print: some quote the value, and some call a hook's Error method each time.
//
// Its text is made on first use, so a hook's error is printed at most once,
// and not at all if a check discards the refusal.
type refusal struct {
	root     reflect.Type // of the value given to Append
	cause    error
	panicked any // set instead of cause

	once sync.Once
	text string
}

func (r *refusal) Error() string {
	r.once.Do(func() {
		r.text = fmt.Sprintf("encoding %v: unprintable error", r.root) // stands if describe does not return
		defer func() { _ = recover() }()
		r.text = r.describe()
	})
	return r.text
}

// As finds a [*json.UnsupportedTypeError] whichever library refused the type.
// There is no Unwrap, which would hand out an error that is unsafe to print.
func (r *refusal) As(target any) bool {
	p, ok := target.(**json.UnsupportedTypeError)
	if t := r.unsupported(); ok && t != nil {
		*p = &json.UnsupportedTypeError{Type: t}
		return true
	}
	return false
}

//nolint:errorlint // only the library's own error counts, not what a hook's error wraps
func (r *refusal) unsupported() reflect.Type {
	if e, ok := r.cause.(*json.UnsupportedTypeError); ok && e != nil {
		return e.Type
	}
	return nil
}

//nolint:errorlint // as for unsupported
func (r *refusal) describe() string {
	if r.cause == nil {
		return fmt.Sprintf("encoding %v: panic: %s", r.root, panicText(r.panicked))
	}
	if t := r.unsupported(); t != nil {
		return fmt.Sprintf("%v has no JSON form", t)
	}
	at, cause := r.root, r.cause
	if e, ok := cause.(*json.MarshalerError); ok {
		at, cause = e.Type, e.Err
	}
	text := strings.TrimPrefix(cause.Error(), "json: ")
	if strings.Contains(text, "invalid number literal") || strings.Contains(text, "as JSON number") {
		text = "a json.Number is not a number" // the libraries quote it
	}
	return fmt.Sprintf("encoding %v: %s", at, abridge(text))
}

// panicText gives only the type of a value that may be cyclic, or panic again.
func panicText(p any) string {
	switch p := p.(type) {
	case string:
		return abridge(p)
	case runtime.Error:
		return abridge(p.Error())
	}
	return fmt.Sprintf("a value of type %T", p)
}

func abridge(text string) string {
	const most = 512
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
