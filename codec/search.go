package codec

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"
)

// A typeSearch looks for a kind of type among the parts of another that a
// library would encode. It does not look inside a type that has a hook.
type typeSearch struct {
	is    func(reflect.Type) bool
	found sync.Map // reflect.Type to the result of in
}

// in returns the first part of t that is of the kind, or nil.
func (s *typeSearch) in(t reflect.Type) reflect.Type {
	found, ok := s.found.Load(t)
	if !ok {
		found = s.search(t, map[reflect.Type]bool{})
		s.found.Store(t, found)
	}
	part, _ := found.(reflect.Type)
	return part
}

func (s *typeSearch) search(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if s.is(t) {
		return t
	}
	if seen[t] || isHook(t) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return s.search(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("json") == "-" || !f.IsExported() && !embedsStruct(f) {
				continue
			}
			if part := s.search(f.Type, seen); part != nil {
				return part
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

var marshaler = reflect.TypeFor[json.Marshaler]()

func isHook(t reflect.Type) bool {
	return t.Implements(marshaler) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
