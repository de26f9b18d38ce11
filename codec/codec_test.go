package codec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/jsonv2"
	"github.com/acp-bench/acp-bench/codec/sonic"
)

func Example() {
	for _, c := range []codec.Codec{codec.Std(), goccy.New(), sonic.New()} {
		frame, _ := c.Append([]byte("result: "), map[string]any{"text": "a<b"})
		_, err := c.Append(nil, map[string]any{"done": make(chan int)})
		fmt.Printf("%s; %v\n", frame, err)
	}
	// Output:
	// result: {"text":"a<b"}; chan int has no JSON form
	// result: {"text":"a<b"}; chan int has no JSON form
	// result: {"text":"a<b"}; chan int has no JSON form
}

func each(t *testing.T, test func(t *testing.T, c codec.Codec)) {
	codecs := []codec.Codec{codec.Std(), goccy.New(), sonic.New()}
	if jsonv2.Available {
		codecs = append(codecs, jsonv2.New())
	}
	for _, c := range codecs {
		t.Run(c.Name(), func(t *testing.T) { test(t, c) })
	}
}

type hook struct{ run func() ([]byte, error) }

func (h hook) MarshalJSON() ([]byte, error) { return h.run() }

func failing(err error) hook { return hook{func() ([]byte, error) { return nil, err }} }
func panicking(v any) hook   { return hook{func() ([]byte, error) { panic(v) }} }

type unprintable struct{}

func (e unprintable) Error() string { panic(e) }

type counted struct{ prints *int }

func (e counted) Error() string { *e.prints++; return "the cause" }

func TestOutputIsOneLineOfUTF8(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		for raw, want := range map[string]string{
			"{\r\n\t\"a\": [1, \"<\"]\n}\n": `{"a":[1,"<"]}`,
			"\"a\xff\xe2\x80\"":             "\"a\ufffd\ufffd\ufffd\"",
		} {
			out, err := c.Append([]byte("\xff"), json.RawMessage(raw))
			require.NoError(t, err)
			assert.Equal(t, "\xff"+want, string(out), "dst is left as it was")
		}
	})
}

func TestRefusals(t *testing.T) {
	const secret = "SECRET"
	cycle := map[string]any{secret: 1}
	cycle["self"] = cycle
	each(t, func(t *testing.T, c codec.Codec) {
		for name, bad := range map[string]any{
			"channel":           make(chan int),
			"NaN":               math.NaN(),
			"cycle":             cycle,
			"struct key":        map[struct{ S string }]int{{secret}: 1},
			"number":            json.Number(secret),
			"broken raw":        json.RawMessage(`{"` + secret),
			"newline in string": json.RawMessage("\"" + secret + "\n\""),
			"bad escape":        json.RawMessage(`"\x` + secret + `"`),
			"unprintable":       failing(unprintable{}),
			"nil error":         failing((*json.MarshalerError)(nil)),
			"long error":        failing(errors.New(strings.Repeat("é", 1<<16))),
			"panic":             panicking("boom"),
			"panic with cycle":  panicking(cycle),
			"panic unprintable": panicking(unprintable{}),
		} {
			out, err := c.Append([]byte("kept"), []any{strings.Repeat(secret, 1000), map[string]any{"a": bad}})
			require.Error(t, err, name)
			assert.Equal(t, "kept", string(out), name)
			assert.NotContains(t, err.Error(), secret, name)
			assert.Less(t, len(err.Error()), 1000, name)

			out, err = c.Append(out, []any{map[string]any{"b": 1}})
			require.NoError(t, err, "after %s", name)
			assert.Equal(t, `kept[{"b":1}]`, string(out), "after %s", name)
		}
	})
}

func TestAHookErrorIsPrintedAtMostOnce(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		var prints int
		_, err := c.Append(nil, failing(counted{&prints}))
		assert.Zero(t, prints)
		assert.ErrorContains(t, err, "the cause")
		assert.ErrorContains(t, err, "codec_test.hook")
		assert.Equal(t, 1, prints)
	})
}

func TestAHookMayUseTheCodec(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		out, err := c.Append(nil, []any{1, hook{func() ([]byte, error) { return c.Append(nil, []int{2}) }}, 3})
		require.NoError(t, err)
		assert.Equal(t, "[1,[2],3]", string(out))
	})
}

func TestUnmarshalKeepsNoReference(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		var v struct {
			S string
			R json.RawMessage
			A any
		}
		data := []byte("{\"S\":\"a\",\"R\":[1],\"A\":{\"k\":\"v\"}}")
		require.NoError(t, c.Unmarshal(data, &v))
		clear(data)
		assert.Equal(t, []any{"a", "[1]", map[string]any{"k": "v"}}, []any{v.S, string(v.R), v.A})
		assert.Error(t, c.Unmarshal([]byte(`{"S":`), &v))
	})
}

type addrHook struct{}

func (*addrHook) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

type mapHook map[int]int

func (m mapHook) MarshalText() ([]byte, error) { return fmt.Append(nil, len(m)), nil }

// These are rows of the table in docs/strategies.md that no Go release changes.
func TestDifferences(t *testing.T) {
	if !sonic.Native() {
		t.Skip("sonic is encoding/json here")
	}
	var marshaler json.Marshaler = json.RawMessage("1")
	const refused = ""
	for _, d := range []struct {
		value             any
		std, goccy, sonic string
	}{
		{"\u2028", `"\u2028"`, `"\u2028"`, "\"\u2028\""},
		{map[bool]int{true: 1}, refused, refused, `{"true":1}`},
		{[]map[struct{}]int{}, "[]", refused, refused},
		{[1]addrHook{}, "[{}]", "[1]", "[{}]"},
		{[]struct {
			C chan int `json:",omitempty"`
		}{}, "[]", "[]", refused},
		{map[json.Number]int{"1": 1}, `{"1":1}`, `{"1":1}`, refused},
		{[]any{map[json.Number]int{"1": 1}}, `[{"1":1}]`, `[{"1":1}]`, refused},
		{map[*time.Time]int{nil: 1}, `{"":1}`, refused, `{"":1}`},
		{[]secretTree{}, "[]", refused, refused},
		{new(mapHook), `"0"`, "null", `"0"`},
		{[]unencodedTree{}, "[]", "[]", "[]"},
		{&marshaler, "1", refused, "1"},
		{[]any{&marshaler}, "[1]", refused, "[1]"},
	} {
		for c, want := range map[codec.Codec]string{codec.Std(): d.std, goccy.New(): d.goccy, sonic.New(): d.sonic} {
			out, _ := c.Append(nil, d.value)
			assert.Equal(t, want, string(out), "%s: %T", c.Name(), d.value)
		}
	}
	_, err := sonic.New().Append(nil, map[float64]int{1.5: 1})
	assert.NoError(t, err, "sonic writes float keys")
}

// For the last two of these, goccy would call the hook on the wrong address.
func TestAMiswrittenTypeNeverReachesTheLibrary(t *testing.T) {
	var calls int
	var marshaler json.Marshaler = &countedHook{&calls}
	lone := map[int]struct{ C **countedHook }{1: {new(&countedHook{&calls})}}
	first := &struct {
		C **countedHook
		D struct{ E []any }
	}{C: lone[1].C}
	for _, v := range []any{&marshaler, []any{hook{marshaler.MarshalJSON}, &marshaler}, lone, first} {
		_, err := goccy.New().Append(nil, v)
		require.ErrorContains(t, err, "goccy cannot write")
	}
	assert.Zero(t, calls)
}

type countedHook struct{ calls *int }

func (h *countedHook) MarshalJSON() ([]byte, error) { *h.calls++; return []byte("1"), nil }

func TestSafeDepthIsTheLimitForMaps(t *testing.T) {
	each(t, func(t *testing.T, c codec.Codec) {
		var v any = 1
		for range c.(codec.Predictable).SafeDepth() {
			v = map[string]any{"a": v}
		}
		_, err := c.Append(nil, v)
		require.NoError(t, err)
		if c == goccy.New() || c == sonic.New() && sonic.Native() { // std's limit depends on the release
			// sonic's interpreter, which arm64 runs, goes one level further.
			if c == sonic.New() && runtime.GOARCH != "amd64" {
				v = map[string]any{"a": v}
			}
			_, err = c.Append(nil, map[string]any{"a": v})
			assert.Error(t, err)
		}
	})
}
