package direct

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
)

type counted struct {
	codec.Predictable
	calls *int
}

func (c counted) Append(dst []byte, v any) ([]byte, error) {
	*c.calls++
	return c.Predictable.Append(dst, v)
}

func countLibraryCalls(t *testing.T) *int {
	spy := counted{library, new(int)}
	library = spy
	t.Cleanup(func() { library = spy.Predictable })
	return spy.calls
}

func encodeBoth(t require.TestingT, v any) (got, want string) {
	std, err := codec.Std().Append(nil, v)
	require.NoError(t, err)
	out, err := New().Append([]byte("kept"), v)
	require.NoError(t, err)
	require.Equal(t, "kept", string(out[:4]))
	return string(out[4:]), string(std)
}

func requireSameAsStd(t require.TestingT, v any) {
	got, want := encodeBoth(t, v)
	require.Equal(t, want, got, "a %T", v)
}

// requireEquivalentToStd allows members in any order.
func requireEquivalentToStd(t require.TestingT, v any) {
	got, want := encodeBoth(t, v)
	require.JSONEq(t, want, got)
	require.Len(t, got, len(want))
}

func requireRefused(t *testing.T, v any, cause string) {
	t.Helper()
	out, err := New().Append([]byte("kept"), v)
	require.ErrorContains(t, err, cause)
	require.Equal(t, "kept", string(out))
}

func TestFastPaths(t *testing.T) {
	calls := countLibraryCalls(t)
	for _, v := range []any{
		nil, true, false, "", "<\u2028>", 0, math.MinInt, int64(math.MaxInt64), uint64(math.MaxUint64),
		[]any(nil), []any{}, []any{nil, []any{1, "a"}},
		0.1, float32(0.1), []float64(nil), []float64{}, []float64{1, -0.3}, []float32(nil), []float32{1, -0.3},
		[]string(nil), []string{}, []string{"a", "\n"},
		map[string]any(nil), map[string]any{}, map[string]any{"\"": map[string]any{"": nil}},
		map[string]string(nil), map[string]string{}, map[string]string{"\t": "\n"},
		json.RawMessage(`{"a":[1,"é"]}`), json.RawMessage(" {\n\t\"a b\" : [ 1 ]\r\n}\n"),
	} {
		requireSameAsStd(t, v)
	}
	assert.Zero(t, *calls)
}

type hook func() ([]byte, error)

func (h hook) MarshalJSON() ([]byte, error) { return h() }

// untyped draws values that mix the fast paths with the library.
func untyped(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Bool().AsAny(),
		rapid.SliceOf(rapid.String()).AsAny(), rapid.MapOf(rapid.String(), rapid.String()).AsAny(),
		rapid.Int8().AsAny(), rapid.SliceOf(rapid.Byte()).AsAny(), rapid.MapOf(rapid.Int(), rapid.Bool()).AsAny(),
		rapid.SampledFrom([]any{
			nil, json.Number("1e3"), json.RawMessage(nil), time.Unix(0, 0).UTC(),
			hook(func() ([]byte, error) { return []byte("[\n1\n]"), nil }),
		}),
	}
	if depth > 0 {
		inner := untyped(depth - 1)
		list, object := rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny()
		return rapid.OneOf(list, object, rapid.OneOf(choices...))
	}
	return rapid.OneOf(choices...)
}

func TestUntypedValuesMatchEncodingJSON(t *testing.T) {
	values := untyped(4)
	rapid.Check(t, func(t *rapid.T) { requireEquivalentToStd(t, values.Draw(t, "value")) })
}

func TestRawJSONWithBadUTF8IsRepaired(t *testing.T) {
	out, err := New().Append(nil, []any{json.RawMessage("[ \"a\xffb\" ]")})
	require.NoError(t, err)
	assert.Equal(t, "[[\"a\ufffdb\"]]", string(out))
}

func TestRefusals(t *testing.T) {
	rawName := reflect.TypeFor[json.RawMessage]().String() // jsontext.Value from Go 1.27
	for _, c := range []struct {
		cause string
		value any
	}{
		{"chan int has no JSON form", make(chan int)},
		{"func() has no JSON form", func() {}},
		{"complex128 has no JSON form", 1i},
		{"struct {}", map[struct{}]int{{}: 1}},
		{"float64", math.NaN()},
		{"float64", math.Inf(-1)},
		{"float64", []float64{0.1, math.NaN()}},
		{"float32", []float32{0.1, float32(math.Inf(1))}},
		{rawName, json.RawMessage(`{"a":}`)},
		{rawName, json.RawMessage(`1 2`)},
		{rawName, json.RawMessage{}},
		{"json.Number", json.Number("x")},
		{"direct.hook: boom", hook(func() ([]byte, error) { return nil, errors.New("boom") })},
		{"direct.hook: panic: boom", hook(func() ([]byte, error) { panic("boom") })},
		{"direct.hook", hook(func() ([]byte, error) { return []byte("{"), nil })},
	} {
		requireRefused(t, c.value, c.cause)
		requireRefused(t, []any{strings.Repeat("x", 1<<10), c.value}, c.cause)
		requireRefused(t, &acp.ReadTextFileResponse{Meta: map[string]any{"a": c.value}}, c.cause)
	}

	_, err := New().Append(nil, make(chan int))
	assert.ErrorAs(t, err, new(*json.UnsupportedTypeError))
}

// The failing shapes hold a channel, so a quick refusal of our own would tilt them.
func TestAChannelIsLeftToTheLibrary(t *testing.T) {
	calls := countLibraryCalls(t)
	requireRefused(t, []any{make(chan int)}, "chan int")
	assert.Equal(t, 1, *calls)
}

func TestCyclesAreRefused(t *testing.T) {
	object := map[string]any{}
	object["a"], object["b"] = object, object
	list := []any{nil}
	list[0] = list
	call := new(acp.ToolCall)
	call.RawInput = call
	block := acp.TextContent{Meta: map[string]any{}}
	block.Meta["self"] = block.AsContentBlock()

	for _, v := range []any{object, list, call, block} {
		requireRefused(t, v, "cycle")
	}
}

func TestDepth(t *testing.T) {
	safe := New().(codec.Predictable).SafeDepth()
	for _, depth := range []int{ownDepth - 1, ownDepth, ownDepth + 1, ownDepth + 2, safe / 2} {
		for _, wrap := range []func(any) any{
			func(v any) any { return []any{[]any{v}} },
			func(v any) any { return map[string]any{"a": []any{v}} },
			func(v any) any { return acp.ReadTextFileResponse{Meta: map[string]any{"a": v}} },
		} {
			var good, bad any = 1, make(chan int)
			for range depth {
				good, bad = wrap(good), wrap(bad)
			}
			got, want := encodeBoth(t, good)
			require.Len(t, got, len(want))
			require.True(t, json.Valid([]byte(got)))
			requireRefused(t, bad, "chan int")
		}
	}
}

func TestHookRunsOnce(t *testing.T) {
	calls := 0
	counting := hook(func() ([]byte, error) { calls++; return []byte("1"), nil })
	requireRefused(t, []any{counting, make(chan int), counting}, "chan int")
	assert.Equal(t, 1, calls)
}

func TestUnmarshalKeepsNoReference(t *testing.T) {
	data := []byte(`{"content":"text","_meta":{"key":"value"}}`)
	var got acp.ReadTextFileResponse
	require.NoError(t, New().Unmarshal(data, &got))
	clear(data)
	assert.Equal(t, acp.ReadTextFileResponse{Content: "text", Meta: map[string]any{"key": "value"}}, got)
}
