package acp

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
)

// messageTypes returns the params and results of every method.
func messageTypes() (types []reflect.Type) {
	for _, side := range []any{Agent{}, Client{}} {
		for f := range reflect.TypeOf(side).Fields() {
			if f.Name == "Extension" {
				continue
			}
			if types = append(types, f.Type.In(2)); f.Type.NumOut() == 2 {
				types = append(types, f.Type.Out(0))
			}
		}
	}
	return types
}

// arbitrary returns a valid value of type t.
func arbitrary(r *rand.Rand, t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.String:
		v.SetString("text")
		if e, ok := v.Interface().(closedEnum); ok {
			v.SetString(e.values()[r.IntN(len(e.values()))])
		}
	case reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case reflect.Pointer:
		v.Set(arbitrary(r, t.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, 0))
		if r.IntN(4) > 0 || t.Name() != "" { // an empty variant could be any of its union's
			v.Set(reflect.Append(v, arbitrary(r, t.Elem())))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(reflect.ValueOf("key"), arbitrary(r, t.Elem()))
	case reflect.Struct:
		for _, m := range membersOf(t) {
			if field := v.FieldByIndex(m.index); m.required || m.either || r.IntN(3) > 0 {
				field.Set(arbitrary(r, field.Type()))
			}
		}
		if idle, ok := v.Addr().Interface().(*IdleStateUpdate); ok && idle.Error != nil {
			idle.StopReason = new("error") // no other reason has that member
		}
	case reflect.Interface:
		if variants := unions[t].variants; variants != nil {
			v.Set(arbitraryVariant(r, variants[r.IntN(len(variants))]))
		} else {
			v.Set(reflect.ValueOf("open"))
		}
	default:
		v.Set(reflect.ValueOf(r.IntN(3)).Convert(t))
	}
	return v
}

func arbitraryVariant(r *rand.Rand, chosen variant) reflect.Value {
	wire := arbitrary(r, chosen.wire)
	if chosen.tag != "" {
		wire.Field(0).SetString(chosen.tag)
	} else if wire.Kind() == reflect.Map {
		for _, name := range append([]string{"sessionId"}, chosen.required...) {
			wire.SetMapIndex(reflect.ValueOf(name), reflect.ValueOf("_custom"))
		}
	}
	return wire
}

// samples calls try with valid values of every message type, more of those that
// have more variants.
func samples(perVariant int, try func(t reflect.Type, v any)) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, t := range messageTypes() {
		variants := 1
		reach(t, func(t reflect.Type) { variants += len(unions[t].variants) })
		for range perVariant * variants {
			try(t, arbitrary(r, t).Addr().Interface())
		}
	}
}

func TestValidValuesEncodeToValidJSONAndBack(t *testing.T) {
	acpschema.Need(t)
	samples(5, func(typ reflect.Type, v any) {
		want, err := json.Marshal(v)
		require.NoError(t, err)
		require.NoError(t, acpschema.Validate(typ.Name(), want), "%s", want)
		for _, c := range codecs {
			data, err := c.Append(nil, v)
			require.NoError(t, err)
			require.JSONEq(t, string(want), string(data), c.Name())

			back, unmarshal := reflect.New(typ).Interface(), c.Unmarshal
			if typ.Kind() == reflect.Interface {
				unmarshal = Unmarshal
			}
			require.NoError(t, unmarshal(data, back), "%s: %s", c.Name(), data)
			require.Equal(t, v, back, c.Name())
		}
	})
}

// mutate calls try while each part of v in turn is missing or replaced.
func mutate(v any, path string, try func(change string)) {
	replace := func(path string, old any, set func(any)) {
		for _, value := range []any{nil, "other", 1.5, map[string]any{}, []any{true}} {
			set(value)
			try(fmt.Sprintf("%s = %v", path, value))
		}
		set(old)
		mutate(old, path, try)
	}
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			old := v[name]
			delete(v, name)
			try(path + "." + name + " missing")
			replace(path+"."+name, old, func(value any) { v[name] = value })
		}
	case []any:
		for i, old := range v {
			replace(path+"[]", old, func(value any) { v[i] = value })
		}
	}
}

// Every fault is refused, unless the schema has a mark for it.
func TestChecksAgreeWithTheSchema(t *testing.T) {
	acpschema.Need(t)
	tried := map[string]bool{}
	samples(1, func(typ reflect.Type, v any) {
		var untyped any
		data, _ := json.Marshal(v)
		require.NoError(t, json.Unmarshal(data, &untyped))
		sites := markedIn(t, typ.Name(), untyped)
		mutate(untyped, typ.Name(), func(change string) {
			if tried[change] {
				return
			}
			tried[change] = true
			data, _ := json.Marshal(untyped)
			decoded := reflect.New(typ)
			ours := decoder{strict: true}.decode(data, decoded.Interface())
			if slices.ContainsFunc(sites, func(s site) bool { return s.tolerates(change) }) {
				require.NoError(t, ours, "%s\n%s", change, data)
				data, _ = json.Marshal(decoded.Interface()) // what is left must be valid
			}
			theirs := acpschema.Validate(typ.Name(), data)
			if (ours == nil) != (theirs == nil) && !knownDifference(change, decoded.Interface(), ours) {
				t.Errorf("%s\n%s\nours: %v\nthe schema's: %.300v", change, data, ours, theirs)
			}
		})
	})
	require.Greater(t, len(tried), 2000)
}

// excused are the members in which the schema lets a wrong type through, because
// the message then still fits another alternative.
var excused = regexp.MustCompile(`^(InitializeResponse\.authMethods\[]\.(args|env)|` +
	`CreateElicitationRequest\.(requestId|sessionId|toolCallId)|CreateElicitationResponse\.content)\b.* = `)

func knownDifference(change string, decoded any, ours error) bool {
	if ours != nil {
		return excused.MatchString(change)
	}
	if request, ok := decoded.(*CreateElicitationRequest); ok {
		if _, ok := (*request).Variant().(CreateElicitationRequestOther); ok {
			return strings.HasPrefix(change, "CreateElicitationRequest.sessionId") // an unknown mode is passed on as it came
		}
	}
	// Null for an optional member means absent, and what is left must be valid.
	again, _ := json.Marshal(decoded)
	return strings.HasSuffix(change, "<nil>") && acpschema.Validate(reflect.TypeOf(decoded).Elem().Name(), again) == nil
}
