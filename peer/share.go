package peer

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A decoder writes through whatever its destination holds, and that may be what a
// transport of values put there. So a receiver is given pointers of its own, which
// costs little, and its maps and slices are copied only if it decodes into them.
// Pointers that it set itself are thus still written through.

// assign stores a sender's value in dst, and reports whether it could.
func assign(dst, src reflect.Value) bool {
	if src.Kind() == reflect.Pointer && src.Type().Elem() == dst.Type() {
		src = src.Elem()
	}
	if !src.IsValid() || !src.Type().AssignableTo(dst.Type()) {
		return false
	}
	own := copyOf(src)
	if !unshare(own, pointers, 0) {
		return false
	}
	dst.Set(own)
	return true
}

// decodeInto decodes to where p points. What is there stays as the default,
// unless it cannot be copied.
func decodeInto(c codec.Codec, data []byte, p reflect.Value) error {
	if !unshare(p.Elem(), containers, 0) {
		p.Elem().SetZero()
	}
	return c.Unmarshal(data, p.Interface())
}

// parts is a set of the kinds of reference.
type parts uint8

const (
	pointers   parts = 1 << iota // but not those inside a container
	containers                   // maps and slices, with all that is inside them
)

// unshare replaces with copies those parts of v that a decoder could write to. It
// reports false if one is out of its reach, or v is cyclic.
func unshare(v reflect.Value, which parts, depth int) bool {
	if isFlat(v.Kind()) || v.IsZero() {
		return true
	}
	if depth++; depth > 3*jsonscan.MaxDepth { // a level of JSON may be an interface, a pointer and a struct
		return false
	}
	switch v.Kind() {
	case reflect.Pointer:
		if which&pointers != 0 {
			if !v.CanSet() {
				return false // embedded, and of an unexported type
			}
			v.Set(copyOf(v.Elem()).Addr())
		}
		return unshare(v.Elem(), which, depth)
	case reflect.Interface:
		if isFlat(v.Elem().Kind()) {
			return true
		}
		held := copyOf(v.Elem())
		defer v.Set(held)
		return unshare(held, which, depth)
	case reflect.Struct:
		return unshareFields(v, which, depth)
	case reflect.Array:
		return unshareElements(v, which, depth)
	case reflect.Slice:
		if which&containers == 0 {
			return true
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		return unshareElements(v, pointers|containers, depth)
	case reflect.Map:
		return which&containers == 0 || unshareMap(v, depth)
	}
	return true
}

func unshareElements(v reflect.Value, which parts, depth int) bool {
	for i := 0; i < v.Len() && !isFlat(v.Type().Elem().Kind()); i++ {
		if !unshare(v.Index(i), which, depth) {
			return false
		}
	}
	return true
}

func unshareMap(v reflect.Value, depth int) bool {
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		value = copyOf(value)
		if !unshare(value, pointers|containers, depth) {
			return false
		}
		clone.SetMapIndex(key, value)
	}
	v.Set(clone)
	return true
}

func unshareFields(v reflect.Value, which parts, depth int) bool {
	t := v.Type()
	if t == reflect.TypeFor[time.Time]() { // its Location is never written to
		return true
	}
	for i := range v.NumField() {
		value := v.Field(i)
		if isFlat(value.Kind()) || value.IsZero() {
			continue
		}
		field := t.Field(i)
		hidden := !field.IsExported() && !embedsStruct(field)
		switch {
		case (hidden || field.Tag.Get("json") == "-") && !decodesItself(t): // no decoder goes there
		case hidden:
			if which&pointers != 0 { // it is the sender's
				return false
			}
		case !unshare(value, which, depth):
			return false
		}
	}
	return true
}

func embedsStruct(f reflect.StructField) bool {
	k := f.Type.Kind()
	return f.Anonymous && (k == reflect.Struct || k == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct)
}

func isFlat(k reflect.Kind) bool { return k <= reflect.Complex128 || k == reflect.String }

func copyOf(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	return clone
}

func decodesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Unmarshaler]()) || p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
