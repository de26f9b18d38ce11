package codec

import (
	"encoding/json"
	"reflect"
)

// A defect is a kind of type for which a library reports success, but writes
// broken or wrong JSON. The codec refuses any type that contains one.
//
// It cannot see what an interface holds. That would take a walk of every value
// or a parse of all output, and no library should be timed with either.
type defect struct{ typeSearch }

// sonic writes a json.Number key, and a nil interface key, without quotes.
var sonicDefect = defect{typeSearch{is: func(t reflect.Type) bool {
	return t.Kind() == reflect.Map && !isHook(t) &&
		(t.Key() == reflect.TypeFor[json.Number]() || t.Key().Kind() == reflect.Interface)
}}}

// goccy writes null for a pointer to an interface that names a hook.
var goccyDefect = defect{typeSearch{is: func(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Interface && isHook(t.Elem())
}}}

// guard returns encode for all but the types that have the defect. It is not
// safe for concurrent use, so that a run of one type costs only a comparison.
func (d *defect) guard(encode func(any) error) func(any) error {
	var sound reflect.Type
	return func(v any) error {
		if t := reflect.TypeOf(v); t != sound && t != nil {
			if part := d.in(t); part != nil {
				return &json.UnsupportedTypeError{Type: part}
			}
			sound = t
		}
		return encode(v)
	}
}
