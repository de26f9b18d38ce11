package adapter

import (
	"errors"
	"fmt"
	"reflect"
)

// Guard returns encode, made to refuse a value that holds a type for which the
// library writes the wrong JSON, or crashes. No library tells which types it
// meets, so the guard first visits each interface in the value.
func Guard(encode EncodeFunc, library string, miswritten *Search) EncodeFunc {
	g := &guard{library: library, miswritten: miswritten, routes: map[reflect.Type]*route{}}
	return func(v any) error {
		g.seen = nil
		if err := g.value(v, 0); err != nil {
			return err
		}
		return encode(v)
	}
}

type guard struct {
	library    string
	miswritten *Search
	routes     map[reflect.Type]*route
	seen       map[reference]bool // nil until the walk is deep enough to suggest a cycle
}

var interfaces = Search{Is: func(t reflect.Type) bool { return t.Kind() == reflect.Interface }}

const (
	// A cycle is left to the library to refuse, since it may lie in a field that another hides.
	cycleDepth = 1000
	// maxDepth spares the stack. It is far past the deepest value that a library writes.
	maxDepth = 100_000
)

// A reference identifies a pointer, a map or a slice.
type reference struct {
	route   *route
	address uintptr
	length  int
}

// A route leads from a value of one type to the interfaces in it.
type route struct {
	refusal error  // set if the type itself will not do
	hooked  bool   // with its address a value encodes itself, and what it holds may be behind a lock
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
	r := &route{hooked: IsHook(reflect.PointerTo(t))}
	g.routes[t] = r
	if part := g.miswritten.In(t); part != nil {
		r.refusal = fmt.Errorf("%s cannot write %v as encoding/json does", g.library, part)
	} else if interfaces.In(t) != nil {
		for field, part := range parts(t) {
			if interfaces.In(part) != nil {
				r.steps = append(r.steps, step{field, g.route(part)})
			}
		}
	}
	return r
}

// value needs no reflection for the types that decoded JSON is made of.
func (g *guard) value(v any, depth int) error {
	if g.seen != nil || depth > cycleDepth {
		return g.dynamic(v, depth)
	}
	switch v := v.(type) {
	case string, bool, int, int64, float64:
	case map[string]any:
		for _, member := range v {
			if err := g.value(member, depth+1); err != nil {
				return err
			}
		}
	case []any:
		for _, element := range v {
			if err := g.value(element, depth+1); err != nil {
				return err
			}
		}
	default:
		return g.dynamic(v, depth)
	}
	return nil
}

func (g *guard) dynamic(v any, depth int) error {
	if v == nil {
		return nil
	}
	r := g.route(reflect.TypeOf(v))
	if len(r.steps) == 0 {
		return r.refusal
	}
	return g.follow(r, reflect.ValueOf(v), depth)
}

func (g *guard) follow(r *route, v reflect.Value, depth int) (err error) {
	if depth++; r.hooked && v.CanAddr() || (g.seen != nil || depth > cycleDepth) && g.revisits(r, v) {
		return nil
	}
	if depth > maxDepth {
		return errors.New("the value is nested too deeply")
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
		if object, ok := v.Interface().(map[string]any); ok && g.seen == nil {
			return g.value(object, depth)
		}
		for it := v.MapRange(); err == nil && it.Next(); {
			err = g.follow(r.steps[0].next, it.Value(), depth)
		}
	}
	return err
}

// revisits reports whether v refers to something that it has been given before.
func (g *guard) revisits(r *route, v reflect.Value) bool {
	ref := reference{route: r}
	switch v.Kind() {
	case reflect.Pointer, reflect.Map:
		ref.address = v.Pointer()
	case reflect.Slice:
		ref.address, ref.length = v.Pointer(), v.Len()
	default:
		return false
	}
	if g.seen == nil {
		g.seen = map[reference]bool{}
	}
	before := g.seen[ref]
	g.seen[ref] = true
	return before
}
