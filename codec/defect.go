package codec

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"
)

// A defect is a kind of type for which a library reports success, but writes
// broken or wrong JSON. The codec refuses any type that contains one.
//
// It cannot see what an interface holds. That would take a walk of every value
// or a parse of all output, and no library should be timed with either.
type defect struct {
	is    func(reflect.Type) bool
	found sync.Map // reflect.Type to the error for it, or nil
}

// sonic writes a json.Number key, and a nil interface key, without quotes.
var sonicDefect = defect{is: func(t reflect.Type) bool {
	return t.Kind() == reflect.Map && (t.Key() == reflect.TypeFor[json.Number]() || t.Key().Kind() == reflect.Interface)
}}

// goccy writes null for a pointer to an interface that names a hook.
var goccyDefect = defect{is: func(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Interface && isHook(t.Elem())
}}

// guard returns encode for all but the types that have the defect. It is not
// safe for concurrent use, so that a run of one type costs only a comparison.
func (d *defect) guard(encode func(any) error) func(any) error {
	var sound reflect.Type
	return func(v any) error {
		if t := reflect.TypeOf(v); t != sound && t != nil {
			if err := d.check(t); err != nil {
				return err
			}
			sound = t
		}
		return encode(v)
	}
}

func (d *defect) check(t reflect.Type) error {
	found, ok := d.found.Load(t)
	if !ok {
		found = d.search(t, map[reflect.Type]bool{})
		d.found.Store(t, found)
	}
	err, _ := found.(error)
	return err
}

func (d *defect) search(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || isHook(t) {
		return nil
	}
	seen[t] = true
	if d.is(t) {
		return &json.UnsupportedTypeError{Type: t}
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return d.search(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("json") == "-" || !f.IsExported() && !embedsStruct(f) {
				continue
			}
			if err := d.search(f.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func embedsStruct(f reflect.StructField) bool {
	t := f.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return f.Anonymous && t.Kind() == reflect.Struct
}

func isHook(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
