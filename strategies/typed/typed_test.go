package typed_test

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/typed"
)

// A spy is a codec that keeps what it is asked to encode.
type spy struct {
	codec.Predictable
	asked []any
}

func newSpy() *spy { return &spy{Predictable: codec.Std().(codec.Predictable)} }

func (s *spy) Append(dst []byte, v any) ([]byte, error) {
	s.asked = append(s.asked, v)
	return s.Predictable.Append(dst, v)
}

func prepare(c codec.Codec, result any) (sent any, err error) {
	r := &peer.Response{Result: result}
	_, err = typed.Strategy{}.Prepare(c, r)
	return r.Result, err
}

// A counter is a hook whose output depends on state that no copy can reach.
type counter struct{ n *int }

func (c counter) MarshalJSON() ([]byte, error) { return []byte(strconv.Itoa(*c.n)), nil }

func TestOnlyHooksAreEncoded(t *testing.T) {
	hook := counter{new(1)}
	meta := map[string]any{"a": []any{1.5, json.Number("1e3"), map[int]float32{1: 1}, &struct{ Hook counter }{hook}}}
	c := newSpy()
	_, err := prepare(c, &acp.NewSessionResponse{
		ConfigOptions: []acp.SessionConfigOption{
			acp.SessionConfigSelect{}.AsSessionConfigOption(),
			acp.SessionConfigBoolean{Meta: meta}.AsSessionConfigOption(),
		},
	})
	require.NoError(t, err)
	assert.Equal(t, []any{hook}, c.asked)
}

func TestErrorsNameThePath(t *testing.T) {
	cycle := map[string]any{}
	cycle["a"] = cycle
	for want, result := range map[string]any{
		`at ["a b"][1]: `: map[string]any{"a b": []any{1, math.NaN()}},
		`at .7.F: `:       map[int]struct{ F func() }{7: {}},
		`at .m: `:         map[string]any{"m": map[[1]int]int{{1}: 1}},
		"at " + strings.Repeat(".a", 16) + "…: ":   cycle,
		`at ["` + strings.Repeat("k", 48) + `"]: `: map[string]any{strings.Repeat("k", 1<<16): math.Inf(1)},
	} {
		_, err := prepare(codec.Std(), result)
		assert.ErrorContains(t, err, want)
	}
}

func TestSealedIsPassedWithNoCheck(t *testing.T) {
	c, other := newSpy(), newSpy()
	result := &acp.ReadTextFileResponse{Meta: map[string]any{"raw": json.RawMessage("1")}}
	sealed, err := typed.Seal(c, result)
	require.NoError(t, err)

	c.asked = nil
	for _, v := range []any{sealed, &sealed} {
		sent, err := prepare(c, v)
		require.NoError(t, err)
		assert.Equal(t, result, sent, "the copy is a value of the same type")
		assert.NotSame(t, result, sent)
	}
	assert.Empty(t, c.asked)

	_, err = prepare(other, sealed)
	require.NoError(t, err)
	assert.Len(t, other.asked, 1, "another codec has to be asked")
}

func TestSealedIsPrivate(t *testing.T) {
	type Embedded struct{ Floats []float64 }
	type result struct {
		*Embedded
		Bytes []byte
		Raw   json.RawMessage
		Time  *time.Time
		Grid  [1]map[string]*float64
		Open  map[string]any
	}
	n := 1
	r := result{
		&Embedded{[]float64{1}}, []byte{1}, json.RawMessage("1"), new(time.Time), [1]map[string]*float64{{"a": new(1.0)}},
		map[string]any{"list": []any{1}, "hook": counter{&n}, "typed hook": []counter{{&n}}},
	}
	want, err := json.Marshal(r)
	require.NoError(t, err)
	sealed, err := typed.Seal(codec.Std(), r)
	require.NoError(t, err)

	r.Floats[0], r.Bytes[0], r.Raw[0], *r.Time, *r.Grid[0]["a"] = math.NaN(), 2, '{', time.Now(), math.NaN()
	r.Floats, r.Open["list"].([]any)[0], r.Open["new"], n = nil, 2, 2, 2

	sent, err := prepare(codec.Std(), sealed)
	require.NoError(t, err)
	assert.IsType(t, result{}, sent)
	got, err := json.Marshal([]any{sent, sealed, typed.Sealed{}})
	require.NoError(t, err)
	assert.JSONEq(t, "["+string(want)+","+string(want)+",null]", string(got))
}
