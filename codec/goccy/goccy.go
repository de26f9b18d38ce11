// Package goccy is the codec of github.com/goccy/go-json.
package goccy

import (
	"encoding/json"
	"reflect"

	gojson "github.com/goccy/go-json"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/hook"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// New returns the codec. It is [codec.Predictable]. It writes the members of an
// object in no set order.
func New() codec.Codec { return goccy }

// DisableNormalizeUTF8 stays off: it slows some text, and stops U+2028 being escaped.
var options = []gojson.EncodeOptionFunc{gojson.UnorderedMap(), gojson.OptimizeFieldOrder()}

var goccy = adapter.New("goccy", jsonscan.MaxDepth, gojson.Unmarshal, func(out *adapter.Output) adapter.EncodeFunc {
	enc := gojson.NewEncoder(out)
	enc.SetEscapeHTML(false)
	encode := func(v any) error { return standardError(enc.EncodeWithOption(v, options...)) }
	return adapter.Guard(encode, "goccy", &miswritten)
})

// goccy does not call AppendText. It writes null for a pointer to an interface that
// names a hook, and a nil key with a hook without quotes. Given a **T, it can call the
// hook of *T on the wrong address, which ends the process.
var miswritten = adapter.Search{Is: func(t reflect.Type) bool {
	return adapter.NewHook(t) == hook.AppendText || adapter.MissesHook(t) || adapter.Embeds(t) ||
		pointsToHook(t, reflect.Interface) || pointsToHook(t, reflect.Pointer) ||
		t.Kind() == reflect.Map && !adapter.IsHook(t) && t.Key().Kind() == reflect.Pointer && adapter.IsHook(t.Key())
}}

func pointsToHook(t reflect.Type, kind reflect.Kind) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == kind && adapter.IsHook(t.Elem())
}

// standardError returns the error of encoding/json that matches goccy's own.
func standardError(err error) error {
	switch e := err.(type) { //nolint:errorlint // what a hook's error wraps does not count
	case *gojson.UnsupportedTypeError:
		return &json.UnsupportedTypeError{Type: e.Type}
	case *gojson.MarshalerError:
		return &json.MarshalerError{Type: e.Type, Err: e.Err}
	}
	return err
}
