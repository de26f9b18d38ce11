package direct

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
)

// A filler makes random values of the types of package acp. Its maps have at
// most one entry, so that there is only one right spelling.
type filler struct {
	*rand.Rand
	poison func() any // if set, what it returns goes in the open values
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (f filler) make(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	if t.Kind() != reflect.Struct && f.IntN(4) == 0 {
		return v
	}
	switch t.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			value.Set(f.make(field.Type))
		}
	case reflect.Pointer:
		v.Set(f.make(t.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 0, 0))
		for range f.IntN(3) {
			v.Set(reflect.Append(v, f.make(t.Elem())))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		if f.IntN(4) > 0 {
			v.SetMapIndex(f.make(t.Key()), f.make(t.Elem()))
		}
	case reflect.Interface:
		v.Set(f.dynamic(t))
	case reflect.String:
		v.SetString(pick(f.Rand, "a", "two\nlines", "<é>", "a string of more than sixteen bytes"))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(pick(f.Rand, 1, -0.25, 1e-9, 1e30))
	default:
		if v.CanInt() {
			v.SetInt(int64(f.Uint64()))
		} else {
			v.SetUint(f.Uint64())
		}
	}
	return v
}

func (f filler) dynamic(t reflect.Type) reflect.Value {
	if t.NumMethod() == 0 {
		if f.poison != nil {
			return reflect.ValueOf(f.poison())
		}
		return reflect.ValueOf(pick[any](f.Rand, "text", 1.5, []any{nil, true}, acp.TextContent{Text: "nested"}))
	}
	return f.make(pick(f.Rand, variantsOf(t)...)).MethodByName("As" + t.Name()).Call(nil)[0]
}

var variants = map[reflect.Type][]reflect.Type{}

func variantsOf(union reflect.Type) []reflect.Type {
	if variants[union] == nil {
		for _, t := range acpTypes {
			if m, ok := t.MethodByName("As" + union.Name()); ok && m.Type.NumIn() == 1 {
				variants[union] = append(variants[union], t)
			}
		}
	}
	return variants[union]
}

func hasEncoder(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Interface
}

func TestEveryACPTypeMatchesEncodingJSON(t *testing.T) {
	calls := countLibraryCalls(t)
	f := filler{Rand: rand.New(rand.NewPCG(1, 2))}
	for _, typ := range acpTypes {
		*calls = 0
		for range 100 {
			v := f.make(typ)
			requireSameAsStd(t, v.Interface())
			if typ.Kind() == reflect.Struct {
				requireSameAsStd(t, v.Addr().Interface())
			}
		}
		if typ.Kind() == reflect.Struct {
			requireSameAsStd(t, reflect.Zero(reflect.PointerTo(typ)).Interface())
		}
		if hasEncoder(typ) {
			require.Zero(t, *calls, "%s went to the library", typ)
		}
	}
}

func TestEveryACPTypePassesOnARefusal(t *testing.T) {
	planted := false
	f := filler{rand.New(rand.NewPCG(3, 4)), func() any { planted = true; return math.NaN() }}
	for _, typ := range acpTypes {
		for range 30 {
			planted = false
			out, err := New().Append([]byte("kept"), f.make(typ).Interface())
			require.Equal(t, planted, err != nil, "%s: %s, %v", typ, out, err)
		}
	}
}

func TestKnowsTypesByExactMatch(t *testing.T) {
	type extended struct {
		acp.ReadTextFileResponse
		Extra any `json:"extra"`
	}
	type wrapped struct {
		acp.ContentBlock
		Extra any `json:"extra"`
	}
	block := acp.TextContent{Text: "x"}.AsContentBlock()
	for _, build := range []func(extra any) any{
		func(extra any) any { return extended{Extra: extra} },
		func(extra any) any { return &extended{Extra: extra} },
		func(extra any) any { return wrapped{block, extra} },
		func(extra any) any { return acp.PromptRequest{Prompt: []acp.ContentBlock{wrapped{block, extra}}} },
	} {
		requireEquivalentToStd(t, build("seen"))
		requireRefused(t, build(make(chan int)), "chan int")
	}
}
