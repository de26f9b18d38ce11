package adapter

import (
	"reflect"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/hook"
)

// NewHook returns the hook by which encoding/json encodes a value of type t, or
// its keys, if that is one of those that it calls only from Go 1.27.
func NewHook(t reflect.Type) hook.Set {
	hooks := hook.Of(t) | hook.Of(reflect.PointerTo(t))
	switch {
	case !hook.StdIsV2():
		return 0
	case hooks&hook.JSONTo != 0:
		return hook.JSONTo
	case hooks&hook.JSON != 0:
		return 0
	case hooks == 0 && t.Kind() == reflect.Map:
		hooks = hook.Of(t.Key())
	}
	return hooks & hook.AppendText
}

// MissesHook reports whether the libraries lose track, in a type t, of having the address
// of a value that needs it for its hook: behind a named pointer, or where t recurs.
func MissesHook(t reflect.Type) bool {
	switch {
	case t.Kind() == reflect.Pointer && t.Name() != "":
		return hook.NeedsAddress(t.Elem())
	case t.Kind() != reflect.Struct || IsHook(reflect.PointerTo(t)) || !hook.NeedsAddress(t):
		return false
	}
	itself := Search{Is: func(part reflect.Type) bool { return part == t }}
	for _, part := range parts(t) {
		if itself.In(part) != nil {
			return true
		}
	}
	return false
}

// Embeds reports whether t has a field with the option by which, from Go 1.27,
// encoding/json puts that field's members in its place.
func Embeds(t reflect.Type) bool {
	return hook.StdIsV2() && t.Kind() == reflect.Struct && !IsHook(t) &&
		slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
			return !f.Anonymous && slices.Contains(strings.Split(f.Tag.Get("json"), ",")[1:], "embed")
		})
}
