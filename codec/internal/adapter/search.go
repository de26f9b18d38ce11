package adapter

import (
	"iter"
	"reflect"
	"sync"

	"github.com/acp-bench/acp-bench/internal/hook"
)

// A Search looks for a kind of type among the parts of another that a library
// would encode. It does not look inside a type that has a hook.
type Search struct {
	Is    func(reflect.Type) bool
	found sync.Map // reflect.Type to the result of In
}

// In returns the first part of t that is of the kind, or nil.
func (s *Search) In(t reflect.Type) reflect.Type {
	if t == nil {
		return nil
	}
	found, ok := s.found.Load(t)
	if !ok {
		found = s.search(t, map[reflect.Type]bool{})
		s.found.Store(t, found)
	}
	part, _ := found.(reflect.Type)
	return part
}

func (s *Search) search(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if s.Is(t) {
		return t
	}
	if seen[t] || IsHook(t) {
		return nil
	}
	seen[t] = true
	for _, part := range parts(t) {
		if found := s.search(part, seen); found != nil {
			return found
		}
	}
	return nil
}

// parts yields the type of a container's elements, or of each field of a struct
// that a library may encode, with the field's index.
func parts(t reflect.Type) iter.Seq2[int, reflect.Type] {
	return func(yield func(int, reflect.Type) bool) {
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			yield(0, t.Elem())
		case reflect.Struct:
			for f := range t.Fields() {
				encoded := f.Tag.Get("json") != "-" && (f.IsExported() || embedsStruct(f))
				if encoded && !yield(f.Index[0], f.Type) {
					return
				}
			}
		}
	}
}

func embedsStruct(f reflect.StructField) bool {
	t := f.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return f.Anonymous && t.Kind() == reflect.Struct
}

// IsHook reports whether t has a hook that every library calls.
func IsHook(t reflect.Type) bool { return hook.Of(t)&(hook.JSON|hook.Text) != 0 }
