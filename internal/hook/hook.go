// Package hook finds the methods by which a type encodes itself as JSON.
package hook

import (
	"encoding"
	"encoding/json"
	"reflect"
)

// A Set is some of those methods.
type Set uint8

// The methods. Every library calls the first two.
const (
	JSON       Set = 1 << iota // MarshalJSON
	Text                       // MarshalText
	JSONTo                     // MarshalJSONTo, with the encoder of encoding/json/jsontext
	AppendText                 // AppendText, if there is no MarshalText to say the same
	Foreign                    // a method that takes a library's own arguments
)

const jsontext = "encoding/json/jsontext"

// StdIsV2 reports whether encoding/json is built on encoding/json/v2, as it is
// from Go 1.27. It then calls MarshalJSONTo and AppendText too.
func StdIsV2() bool { return reflect.TypeFor[json.RawMessage]().PkgPath() == jsontext }

// Of returns the hooks among the methods of t. A [json.Number] has none: it is a
// number to every library, although Go 1.27 writes it with a method.
func Of(t reflect.Type) (s Set) {
	if t == reflect.TypeFor[json.Number]() || t == reflect.TypeFor[*json.Number]() {
		return 0
	}
	if t.Implements(reflect.TypeFor[json.Marshaler]()) {
		s |= JSON
	} else if _, ok := t.MethodByName("MarshalJSON"); ok { // goccy's takes a context
		s |= Foreign
	}
	if t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		s |= Text
	} else if t.Implements(reflect.TypeFor[encoding.TextAppender]()) {
		s |= AppendText
	}
	if m, ok := t.MethodByName("MarshalJSONTo"); ok && takesStdEncoder(m.Type) {
		s |= JSONTo
	} else if ok {
		s |= Foreign
	}
	return s
}

// takesStdEncoder goes by the package's path, since Go 1.26 cannot import it.
func takesStdEncoder(method reflect.Type) bool {
	for in := range method.Ins() {
		if in.Kind() == reflect.Pointer && in.Elem().PkgPath() == jsontext {
			return true
		}
	}
	return false
}

// NeedsAddress reports whether t, or an encoded field or an array's element within it, has
// a hook that is called only if the encoder has its address.
func NeedsAddress(t reflect.Type) bool {
	switch {
	case Of(reflect.PointerTo(t))&^Of(t) != 0:
		return true
	case Of(t) != 0:
	case t.Kind() == reflect.Array:
		return NeedsAddress(t.Elem())
	case t.Kind() == reflect.Struct:
		for f := range t.Fields() {
			if (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-" && NeedsAddress(f.Type) {
				return true
			}
		}
	}
	return false
}
