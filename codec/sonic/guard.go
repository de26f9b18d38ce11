package sonic

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/acp-bench/acp-bench/codec/internal/adapter"
	"github.com/acp-bench/acp-bench/internal/hook"
)

// For two kinds of type, sonic reports success and writes the wrong thing.
var (
	// It writes a json.Number key, and a nil interface key, without quotes.
	unquotedKeys = adapter.Search{Is: func(t reflect.Type) bool {
		return t.Kind() == reflect.Map && !adapter.IsHook(t) &&
			(t.Key() == reflect.TypeFor[json.Number]() || t.Key().Kind() == reflect.Interface)
	}}
	// It passes over the hooks that encoding/json calls from Go 1.27.
	ignoredHooks = adapter.Search{Is: func(t reflect.Type) bool {
		return hook.StdIsV2() && (hasNewHook(t) || t.Kind() == reflect.Map && hasNewHook(t.Key()))
	}}
)

func hasNewHook(t reflect.Type) bool {
	hooks := hook.Of(t) | hook.Of(reflect.PointerTo(t))
	return hooks&hook.JSONTo != 0 || hooks&(hook.AppendText|hook.JSON) == hook.AppendText
}

var interfaces = adapter.Search{Is: func(t reflect.Type) bool { return t.Kind() == reflect.Interface }}

// maxDepth ends the walk of a cycle. It is past the deepest value that sonic writes.
const maxDepth = 3 * 4096

var errTooDeep = errors.New("the value is cyclic, or nested too deeply")

// A guard refuses a value that holds one of those types. sonic offers no way to
// learn which types it meets, so the guard visits each interface in the value.
type guard struct{ routes map[reflect.Type]*route }

// A route leads from a value of one type to the interfaces in it.
type route struct {
	refusal error  // set if the type itself will not do
	steps   []step // one for a container, and for a struct one for each field
}

type step struct {
	field int
	next  *route
}

func (g *guard) route(t reflect.Type) *route {
	if r := g.routes[t]; r != nil {
		return r
	}
	if g.routes == nil {
		g.routes = map[reflect.Type]*route{}
	}
	r := new(route)
	g.routes[t] = r
	if part := unquotedKeys.In(t); part != nil {
		r.refusal = &json.UnsupportedTypeError{Type: part}
	} else if part := ignoredHooks.In(t); part != nil {
		r.refusal = fmt.Errorf("sonic cannot call the MarshalJSONTo or AppendText of %v", part)
	} else if interfaces.In(t) != nil {
		for field, part := range adapter.Parts(t) {
			if interfaces.In(part) != nil {
				r.steps = append(r.steps, step{field, g.route(part)})
			}
		}
	}
	return r
}

// value needs no reflection for the types that decoded JSON is made of.
func (g *guard) value(v any, depth int) error {
	if depth++; depth > maxDepth {
		return errTooDeep
	}
	switch v := v.(type) {
	case nil, string, bool, int, int64, float64:
		return nil
	case map[string]any:
		for _, member := range v {
			if err := g.value(member, depth); err != nil {
				return err
			}
		}
		return nil
	case []any:
		for _, element := range v {
			if err := g.value(element, depth); err != nil {
				return err
			}
		}
		return nil
	}
	r := g.route(reflect.TypeOf(v))
	if len(r.steps) == 0 {
		return r.refusal
	}
	return g.follow(r, reflect.ValueOf(v), depth)
}

func (g *guard) follow(r *route, v reflect.Value, depth int) (err error) {
	if depth++; depth > maxDepth {
		return errTooDeep
	}
	switch v.Kind() {
	case reflect.Interface:
		return g.value(v.Interface(), depth)
	case reflect.Pointer:
		if !v.IsNil() {
			return g.follow(r.steps[0].next, v.Elem(), depth)
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = g.follow(r.steps[0].next, v.Index(i), depth)
		}
	case reflect.Struct:
		for i := 0; i < len(r.steps) && err == nil; i++ {
			err = g.follow(r.steps[i].next, v.Field(r.steps[i].field), depth)
		}
	case reflect.Map:
		if v.IsNil() { // most _meta is absent
			return nil
		}
		if object, ok := v.Interface().(map[string]any); ok {
			return g.value(object, depth)
		}
		for it := v.MapRange(); err == nil && it.Next(); {
			err = g.follow(r.steps[0].next, it.Value(), depth)
		}
	}
	return err
}
