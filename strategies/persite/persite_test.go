package persite_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/persite"
)

// spy is a codec that notes what it is given.
type spy struct {
	codec.Predictable
	given *[]reflect.Type
}

func (s spy) Append(dst []byte, v any) ([]byte, error) {
	*s.given = append(*s.given, reflect.TypeOf(v))
	return s.Predictable.Append(dst, v)
}

func prepare(c codec.Codec, result any) (given []reflect.Type, err error) {
	_, err = persite.Strategy{}.Prepare(spy{c.(codec.Predictable), &given}, &peer.Response{Result: result})
	return given, err
}

// resultTypes reads the methods from acp's source, so that a new one is tested.
func resultTypes(t *testing.T) (types []reflect.Type) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../acp/methods_gen.go", nil, 0)
	require.NoError(t, err)
	seen := map[reflect.Type]bool{nil: true}
	for n := range ast.Preorder(file) {
		if lit, ok := n.(*ast.BasicLit); ok {
			method, _ := strconv.Unquote(lit.Value)
			if p := reflect.TypeOf(acp.NewResult(method)); !seen[p] {
				seen[p] = true
				types = append(types, p.Elem())
			}
		}
	}
	require.GreaterOrEqual(t, len(types), 21)
	return types
}

// A hole is an open field. Its fill makes a value that has content there.
type hole struct {
	path string
	fill func(content any) reflect.Value
}

// These stand in a union's place, by embedding it, and carry anything.
type (
	authMethod struct {
		acp.AuthMethod `json:"-"`
		Content        any
	}
	configOption struct {
		acp.SessionConfigOption `json:"-"`
		Content                 any
	}
	outcome struct {
		acp.RequestPermissionOutcome `json:"-"`
		Content                      any
	}
	contentValue struct {
		acp.ElicitationContentValue `json:"-"`
		Content                     any
	}
)

func holes(t *testing.T, typ reflect.Type) (found []hole) {
	within := func(step string, part reflect.Type, put func(v, part reflect.Value)) {
		for _, h := range holes(t, part) {
			found = append(found, hole{step + h.path, func(content any) reflect.Value {
				v := reflect.New(typ).Elem()
				put(v, h.fill(content))
				return v
			}})
		}
	}
	for m := range reflect.PointerTo(typ).Methods() {
		require.False(t, strings.HasPrefix(m.Name, "Marshal"), "%v is a hook: give it a site, and teach this test to fill it", typ)
	}
	switch kind := typ.Kind(); {
	case kind == reflect.Interface:
		return []hole{{"", func(c any) reflect.Value {
			for _, v := range []any{[]any{c}, authMethod{Content: c}, configOption{Content: c}, outcome{Content: c}, contentValue{Content: c}} {
				if reflect.TypeOf(v).Implements(typ) {
					return reflect.ValueOf(v)
				}
			}
			require.FailNow(t, "a new union", "give %v a site, and a stand-in in this test", typ)
			return reflect.Value{}
		}}}
	case kind == reflect.Pointer:
		within("", typ.Elem(), func(v, part reflect.Value) { v.Set(part.Addr()) })
	case kind == reflect.Slice:
		within("[1]", typ.Elem(), func(v, part reflect.Value) { v.Set(reflect.Append(v, reflect.Zero(typ.Elem()), part)) })
	case kind == reflect.Map && typ.Key().Kind() == reflect.String:
		within(".key", typ.Elem(), func(v, part reflect.Value) {
			v.Set(reflect.MakeMap(typ))
			v.SetMapIndex(reflect.Zero(typ.Key()), part)
		})
	case kind == reflect.Struct:
		for f := range typ.Fields() {
			within("."+f.Name, f.Type, func(v, part reflect.Value) { v.FieldByIndex(f.Index).Set(part) })
		}
	case kind == reflect.String && typ.PkgPath() != "encoding/json", kind <= reflect.Uintptr:
	default:
		require.FailNow(t, "a new kind of open field", "give %v a site, and teach this test to fill it", typ)
	}
	return found
}

func TestEveryOpenFieldHasASite(t *testing.T) {
	for _, typ := range resultTypes(t) {
		for _, h := range holes(t, typ) {
			bad, good := h.fill(make(chan int)), h.fill(1)
			for _, result := range []any{bad.Interface(), bad.Addr().Interface()} {
				_, err := prepare(codec.Std(), result)
				assert.Error(t, err, "%T has no site at %s", result, h.path)
			}
			for _, result := range []any{good.Interface(), good.Addr().Interface()} {
				given, err := prepare(codec.Std(), result)
				require.NoError(t, err)
				assert.NotContains(t, given, reflect.TypeOf(result), "%T is not known, so it is encoded whole", result)
			}
		}
	}
}

// sonic counts every pointer and struct above a site, so it has the finest limit.
func TestEverySiteIsCheckedAtItsDepth(t *testing.T) {
	if !sonic.Native() {
		t.Skip("needs sonic's own limit")
	}
	c := sonic.New()
	nests := []any{1}
	for i := range 4096 {
		nests = append(nests, []any{nests[i]})
	}
	for _, typ := range resultTypes(t) {
		for _, h := range holes(t, typ) {
			at := func(depth int) any { return h.fill(nests[depth]).Addr().Interface() }
			limit := len(nests) - 1
			for ; ; limit-- {
				if _, err := c.Append(nil, at(limit)); err == nil {
					break
				}
			}
			_, err := prepare(c, at(limit))
			assert.NoError(t, err, "%v at %s", typ, h.path)
			_, err = prepare(c, at(limit+1))
			assert.Error(t, err, "%v at %s", typ, h.path)
		}
	}
}

func TestAResultWithNothingOpenIsNotEncoded(t *testing.T) {
	for _, result := range []any{nil, acp.PromptResponse{}, &acp.ReadTextFileResponse{Content: "x"}} {
		given, err := prepare(codec.Std(), result)
		require.NoError(t, err)
		assert.Empty(t, given)
	}
}
