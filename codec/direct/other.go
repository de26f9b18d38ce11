package direct

import (
	"encoding/json"
	"reflect"
)

// appendOther takes a value of a type that has no encoder here. It refuses a
// bare channel or function itself, since the library is slow to do so.
func appendOther(b []byte, v any) ([]byte, error) {
	t := reflect.TypeOf(v)
	if kind := t.Kind(); (kind == reflect.Chan || kind == reflect.Func) && t.Name() == "" { // so it has no hook
		return b, opaqueError{t}
	}
	return library.Append(b, v)
}

// An opaqueError reads and unwraps as the refusals of the other codecs do.
type opaqueError struct{ t reflect.Type }

func (e opaqueError) Error() string { return e.t.String() + " has no JSON form" }
func (e opaqueError) Unwrap() error { return &json.UnsupportedTypeError{Type: e.t} }
