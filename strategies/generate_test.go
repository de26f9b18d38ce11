package strategies_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"time"
	"unsafe"

	"github.com/acp-bench/acp-bench/acp"
)

// A generator makes a random Go value of a random type, the same for one seed.
type generator struct {
	*rand.Rand
	malice int // the percentage of choices that go for something unencodable
	*sample
}

// A sample is a generated value, with the types that it is made of.
type sample struct {
	value any
	held  []reflect.Type // by the interfaces in it
}

func generate(seed uint64) sample {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), sample: new(sample)}
	g.malice = pick(g, 0, 3, 10, 30)
	t := g.typ(3)
	if g.chance(15) {
		t = pick(g, resultTypes...)
	}
	if g.chance(40) {
		t = reflect.PointerTo(t)
	}
	g.sample.value = g.value(t, 7).Interface()
	return *g.sample
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

// either picks a good choice or, now and then, a bad one.
func either[T any](g generator, good []T, bad ...T) T {
	if g.chance(g.malice) {
		return pick(g, bad...)
	}
	return pick(g, good...)
}

func (g generator) typ(depth int) reflect.Type {
	if depth == 0 || g.chance(20) {
		if g.chance(35) {
			return pick(g, oddTypes...)
		}
		return pick(g, plainTypes...)
	}
	switch g.IntN(8) {
	case 0:
		return reflect.PointerTo(g.typ(depth - 1))
	case 1:
		return reflect.SliceOf(g.typ(depth - 1))
	case 2:
		return reflect.ArrayOf(g.IntN(3), g.typ(depth-1))
	case 3:
		return reflect.MapOf(reflect.TypeFor[string](), g.typ(depth-1))
	case 4:
		return reflect.MapOf(pick(g, oddKeys...), g.typ(depth-1))
	}
	return g.structure(depth)
}

// structure draws on few names, so that fields often hide one another.
func (g generator) structure(depth int) reflect.Type {
	var fields []reflect.StructField
	for _, i := range g.Perm(4)[:g.IntN(5)] {
		f := reflect.StructField{Name: string(rune('A' + i))}
		if f.Anonymous = depth > 1 && g.chance(25); f.Anonymous {
			if f.Type = g.structure(depth - 1); g.chance(50) {
				f.Type = reflect.PointerTo(f.Type)
			}
		} else {
			f.Type = g.typ(depth - 1)
		}
		if !f.Anonymous || g.chance(20) {
			name := pick(g, "", "", "", "", "A", "B", "x", "é<", "-")
			options := pick(g, "", "", "", ",omitempty", ",omitempty", ",omitzero", ",omitzero", ",string", ",string,omitempty", ",omitzero,omitempty")
			f.Tag = reflect.StructTag(fmt.Sprintf("json:%q", name+options))
		}
		fields = append(fields, f)
	}
	return reflect.StructOf(fields)
}

func (g generator) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	if depth > 0 && !g.chance(12) {
		g.fill(v, depth)
	}
	return v
}

func (g generator) fill(v reflect.Value, depth int) {
	if special := g.special(v.Type()); special != nil {
		v.Set(reflect.ValueOf(special).Convert(v.Type()))
		return
	}
	switch t := v.Type(); t.Kind() {
	case reflect.Bool:
		v.SetBool(g.chance(50))
	case reflect.String:
		v.SetString(pick(g, "a", "b", "<&>", "\"\\\n\x00", "é\u2028😀", "x\xff\xe2\x80", "12"))
	case reflect.Float32, reflect.Float64:
		v.SetFloat(either(g, []float64{1, -1.5, 1e21, 1e-7, math.Pi}, math.NaN(), math.Inf(1), math.Inf(-1)))
	case reflect.Chan:
		v.Set(reflect.MakeChan(t, 0))
	case reflect.Interface:
		g.fillInterface(v, depth)
	case reflect.Pointer:
		v.Set(g.value(t.Elem(), depth-1).Addr())
	case reflect.Slice, reflect.Array:
		if n := g.IntN(3); t.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(t, n, n))
		}
		for i := range v.Len() {
			v.Index(i).Set(g.value(t.Elem(), depth-1))
		}
	case reflect.Map:
		g.fillMap(v, depth)
	case reflect.Struct:
		for _, f := range v.Fields() {
			f = reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem() // even if unexported
			f.Set(g.value(f.Type(), depth-1))
		}
	default:
		if v.CanInt() {
			v.SetInt(pick[int64](g, 1, -7, math.MinInt64))
		} else if v.CanUint() {
			v.SetUint(pick[uint64](g, 1, 7, math.MaxUint64))
		}
	}
}

// special returns a value for a type whose kind does not say what it may hold.
func (g generator) special(t reflect.Type) any {
	switch reflect.Zero(reflect.PointerTo(t)).Interface().(type) {
	case *mood, *byteHook:
		return either(g, []mood{fine, indented, badUTF8}, fails, panics, broken)
	case *json.Number:
		return either(g, []string{"0", "-1.5e+3", "12345678901234567890123456789"}, "1.", "+1", " 1", "1 ", "01", "NaN", `"1"`, "[1]", "1,2")
	case *json.RawMessage:
		return either(g, []string{"1", " {\"a\" :\r\n[]} ", "\"\xff\""}, "", "{", "1 2", "\"\n\"", `"\u12"`, "nul", "[1,]", "\xff")
	case *time.Time:
		return time.Date(either(g, []int{2024}, 10000), 1, 2, 3, 4, 5, 6, time.UTC)
	case **big.Int:
		return big.NewInt(g.Int64())
	case *acp.SessionConfigOption:
		meta := g.value(reflect.TypeFor[map[string]any](), 3).Interface().(map[string]any)
		return acp.SessionConfigBoolean{Meta: meta}.AsSessionConfigOption()
	}
	if t.PkgPath() == "net/netip" {
		return reflect.Zero(t).Interface()
	}
	return nil
}

func (g generator) fillInterface(v reflect.Value, depth int) {
	if v.NumMethod() == 0 && g.chance(g.malice/3) {
		v.Set(reflect.ValueOf(g.cycle()))
		return
	}
	for range 30 {
		t := g.typ(pick(g, 0, 0, 0, 1, 2))
		if g.chance(20) {
			t = reflect.PointerTo(t)
		}
		if t.Kind() != reflect.Interface && t.Implements(v.Type()) {
			g.held = append(g.held, t)
			v.Set(g.value(t, depth-1))
			return
		}
	}
}

// fillMap gives an odd map at most one entry: two odd keys can have one text,
// and then which value a decoder keeps depends on their order.
func (g generator) fillMap(v reflect.Value, depth int) {
	t := v.Type()
	v.Set(reflect.MakeMap(t))
	n := g.IntN(4)
	if t.Key().Kind() != reflect.String {
		n = min(n, 1)
	}
	for range n {
		if key := g.value(t.Key(), 2); key.Comparable() {
			v.SetMapIndex(key, g.value(t.Elem(), depth-1))
		}
	}
}

func (g generator) cycle() any {
	m, s, n, t, p := map[string]any{}, []any{nil}, &node{}, tree{}, new(any)
	m["self"], s[0], n.Next, t["self"], *p = m, s, n, []tree{t}, p
	if newJSON {
		*p = m // Go 1.27.0 overflows its stack on a cycle that opens no array or object
	}
	return pick[any](g, m, s, n, t, p)
}
