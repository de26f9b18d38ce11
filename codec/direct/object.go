package direct

import (
	"reflect"

	"github.com/acp-bench/acp-bench/codec/internal/escape"
)

// appendKey starts a member, with a comma even if it is the first.
func appendKey(b []byte, key string) []byte {
	return append(escape.AppendQuoted(append(b, ','), key), ':')
}

// closeObject makes an object of the members in b[start:], each led by a comma.
func closeObject(b []byte, start int) []byte {
	if len(b) == start {
		return append(b, `{}`...)
	}
	b[start] = '{'
	return append(b, '}')
}

// joinObject merges the object in b[start:] into the one left open before it.
func joinObject(b []byte, start int) []byte {
	if len(b) == start+len(`{}`) {
		return append(b[:start], '}')
	}
	b[start] = ','
	return b
}

// unwrap takes apart a tagged value of a union. Unlike the union's Variant
// method, it does not allocate.
func unwrap[V any](wire any) (tag string, variant V) {
	fields := reflect.ValueOf(wire)
	variant, _ = reflect.TypeAssert[V](fields.Field(1))
	return fields.Field(0).String(), variant
}
