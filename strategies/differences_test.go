package strategies_test

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// A difference is a kind of type that some codecs treat otherwise than
// encoding/json does. docs/strategies.md lists them. Whatever the
// codec makes of such a type, a check must still agree with it.
type difference struct {
	what   string
	codecs string
	in     func(t reflect.Type) bool
}

var differences = []difference{
	{"float and bool keys: sonic writes them", "sonic", keyed(func(k reflect.Type) bool {
		return k.Kind() == reflect.Bool || k.Kind() == reflect.Float32 || k.Kind() == reflect.Float64
	})},
	{"other keys that encoding/json refuses: refused even in a part that is not reached, though goccy writes pointers", "goccy sonic direct",
		keyed(func(k reflect.Type) bool {
			return k.Kind() != reflect.String && !reflect.Zero(k).CanInt() && !reflect.Zero(k).CanUint() && !k.Implements(textMarshaler)
		})},
	{"a key that is an interface with MarshalText: Go 1.27 looks at what it holds", "goccy sonic direct", keyed(func(k reflect.Type) bool {
		return newJSON && k == textMarshaler
	})},
	{"a hook on the pointer: each library has its own idea of when it has the address", "goccy sonic direct", func(t reflect.Type) bool {
		p := reflect.PointerTo(t)
		return p.Implements(jsonMarshaler) && !t.Implements(jsonMarshaler) || p.Implements(textMarshaler) && !t.Implements(textMarshaler)
	}},
	{"an interface that names MarshalText: Go 1.27 prefers the MarshalJSON of what it holds", "goccy sonic direct",
		func(t reflect.Type) bool { return newJSON && t == textMarshaler }},
	{"omitempty on a channel, function or complex number: sonic refuses the type", "sonic", func(t reflect.Type) bool {
		return t.Kind() == reflect.Struct && slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
			k := f.Type.Kind()
			return strings.Contains(string(f.Tag), "omitempty") && (k == reflect.Chan || k == reflect.Func || k == reflect.Complex128)
		})
	}},
}

// defects are the types that a library gets wrong. The codec refuses them, even
// behind an interface in a field that another hides, which no check looks at.
var defects = []difference{
	{"a json.Number or interface key", "sonic", keyed(func(k reflect.Type) bool {
		return k == reflect.TypeFor[json.Number]() || k.Kind() == reflect.Interface
	})},
	{"a pointer key with MarshalText", "goccy direct", keyed(func(k reflect.Type) bool {
		return k.Kind() == reflect.Pointer && k.Implements(textMarshaler)
	})},
	{"a pointer to a pointer with a hook", "goccy direct", func(t reflect.Type) bool {
		return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Pointer &&
			(t.Elem().Implements(jsonMarshaler) || t.Elem().Implements(textMarshaler))
	}},
	{"a pointer to an interface that names a hook", "goccy direct", func(t reflect.Type) bool {
		return t == reflect.PointerTo(jsonMarshaler) || t == reflect.PointerTo(textMarshaler)
	}},
}

// newJSON is whether encoding/json is that of Go 1.27, which writes float keys.
var newJSON = func() bool {
	_, err := json.Marshal(map[float64]int{1: 1})
	return err == nil
}()

var (
	jsonMarshaler = reflect.TypeFor[json.Marshaler]()
	textMarshaler = reflect.TypeFor[encoding.TextMarshaler]()
)

func keyed(by func(key reflect.Type) bool) func(reflect.Type) bool {
	return func(t reflect.Type) bool { return t.Kind() == reflect.Map && by(t.Key()) }
}

// applies reports whether any part of the types has one of a codec's differences.
func applies(list []difference, codec string, types ...reflect.Type) bool {
	seen := map[reflect.Type]bool{nil: true}
	var has func(t reflect.Type) bool
	has = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		if slices.ContainsFunc(list, func(d difference) bool { return strings.Contains(d.codecs, codec) && d.in(t) }) {
			return true
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return !t.Implements(jsonMarshaler) && has(t.Elem())
		case reflect.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return has(f.Type) })
		}
		return false
	}
	return slices.ContainsFunc(types, has)
}
