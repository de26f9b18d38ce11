package peer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/hook"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

const metaName = "_meta"

// A Stamp is an entry for the _meta of every successful result.
//
// It is written to a shallow copy, never to anything that the handler owns. A
// result that is not an object, or whose _meta is not a string-keyed map, goes
// unstamped. One that has no place for it (raw JSON, a type with its own
// encoder, a struct with no _meta field of its own) is encoded to be stamped, as is
// one that holds by value a type whose pointer has the encoder.
type Stamp struct {
	Key   string
	Value any
}

// Apply returns result with the stamp, or unchanged along with an error.
func (s *Stamp) Apply(c codec.Codec, result any) (any, error) {
	if object, ok := result.(map[string]any); ok && object != nil {
		if meta := s.addTo(object[metaName]); meta != nil {
			object = maps.Clone(object)
			object[metaName] = meta
		}
		return object, nil
	}
	v := reflect.Indirect(reflect.ValueOf(result))
	if !v.IsValid() {
		return result, nil
	}
	if i := metaField(v.Type()); i >= 0 {
		return s.applyToField(result, v, i), nil
	}
	if kind := v.Kind(); kind == reflect.Struct || kind == reflect.Map || kind == reflect.Pointer ||
		kind == reflect.Interface || encodesItself(v.Type()) {
		return s.applyToJSON(c, result)
	}
	return result, nil
}

// addTo returns a stamped copy of meta, or nil if meta cannot take a stamp.
func (s *Stamp) addTo(meta any) map[string]any {
	stamped := map[string]any{}
	if plain, ok := meta.(map[string]any); ok {
		maps.Copy(stamped, plain)
	} else if meta != nil {
		v := reflect.ValueOf(meta)
		if v.Kind() != reflect.Map || v.Type().Key().Kind() != reflect.String || encodesItself(v.Type()) {
			return nil
		}
		for key, value := range v.Seq2() {
			stamped[key.String()] = value.Interface()
		}
	}
	stamped[s.Key] = s.Value
	return stamped
}

// applyToField copies the struct v as its exact type, so that no field is lost.
func (s *Stamp) applyToField(result any, v reflect.Value, field int) any {
	meta := s.addTo(v.Field(field).Interface())
	if meta == nil {
		return result
	}
	clone := reflect.New(v.Type())
	clone.Elem().Set(v)
	clone.Elem().Field(field).Set(reflect.ValueOf(meta))
	if reflect.TypeOf(result).Kind() == reflect.Pointer {
		return clone.Interface()
	}
	return clone.Elem().Interface()
}

func (s *Stamp) applyToJSON(c codec.Codec, result any) (any, error) {
	object, err := c.Append(nil, result)
	if err != nil {
		return result, err
	}
	stamp, err := c.Append(nil, s.Value)
	if err != nil {
		return result, fmt.Errorf("its stamp: %w", err)
	}
	outer, meta, err := reopen(object, metaName)
	var inner []byte
	if err == nil {
		inner, _, err = reopen(meta, s.Key)
	}
	if errors.Is(err, jsonscan.ErrNotObject) {
		return json.RawMessage(object), nil
	} else if err != nil {
		return result, err
	}
	return json.RawMessage(append(append(append(outer, inner...), stamp...), "}}"...)), nil
}

// reopen returns a copy of a JSON object that has one member moved to the end, and
// cut off after its colon. That member's old value is {} if it was absent or null.
func reopen(object []byte, name string) (open, old []byte, err error) {
	out := buffer{b: append(make([]byte, 0, len(object)+128), '{')}
	err = jsonscan.Members(object, func(member, value []byte) {
		if string(member) == name {
			old = value
			return
		}
		out.appendString("", string(member))
		out.b = append(append(append(out.b, ':'), value...), ',')
	})
	if old == nil || jsonscan.IsNull(old) {
		old = []byte("{}")
	}
	out.appendString("", name)
	return append(out.b, ':'), old, err
}

func encodesItself(t reflect.Type) bool { return hook.Of(reflect.PointerTo(t)) != 0 }

var metaFields sync.Map // reflect.Type to int

// metaField returns the index of the field of t that is encoded as _meta and
// can hold a plain map, or -1.
func metaField(t reflect.Type) int {
	if i, ok := metaFields.Load(t); ok {
		return i.(int)
	}
	i := -1
	if t.Kind() == reflect.Struct && !encodesItself(t) && !hook.NeedsAddress(t) { // whose lock must not be copied
		i = slices.IndexFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			return name == metaName && f.IsExported() && reflect.TypeFor[map[string]any]().AssignableTo(f.Type)
		})
	}
	metaFields.Store(t, i)
	return i
}
