package peer_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
)

type Known struct {
	N    int    `json:"n"`
	Meta object `json:"_meta,omitempty"`
}

type metaOf[T any] struct {
	Meta T `json:"_meta"`
}

type byPointer struct{ Known }

func (*byPointer) MarshalJSON() ([]byte, error) { return []byte(`{"own":true}`), nil }

func TestStamp(t *testing.T) {
	type key string
	known := &Known{1, object{"a": 1}}
	extended := struct {
		Known
		Extra int `json:"extra"`
	}{*known, 2}

	// In want, S is the stamp's entry.
	for name, c := range map[string]struct {
		result any
		want   string
	}{
		"map":                  {object{"n": 1}, `{"n":1,"_meta":{S}}`},
		"map with meta":        {object{"_meta": object{"a": 1, "k": "old"}}, `{"_meta":{"a":1,S}}`},
		"map with nil meta":    {object{"_meta": nil}, `{"_meta":{S}}`},
		"map with typed meta":  {object{"_meta": map[key]int{"a": 1}}, `{"_meta":{"a":1,S}}`},
		"typed map":            {map[string]int{"n": 1}, `{"n":1,"_meta":{S}}`},
		"struct":               {Known{N: 1}, `{"n":1,"_meta":{S}}`},
		"pointer":              {known, `{"n":1,"_meta":{"a":1,S}}`},
		"pointer to pointer":   {&known, `{"n":1,"_meta":{"a":1,S}}`},
		"embedding":            {extended, `{"n":1,"extra":2,"_meta":{"a":1,S}}`},
		"struct with no meta":  {struct{ N int }{1}, `{"N":1,"_meta":{S}}`},
		"field of any":         {metaOf[any]{}, `{"_meta":{S}}`},
		"field of a typed map": {metaOf[map[string]int]{map[string]int{"a": 1}}, `{"_meta":{"a":1,S}}`},
		"own encoder":          {&byPointer{}, `{"own":true,"_meta":{S}}`},
		"raw":                  {json.RawMessage(` {"_meta": {"a":1,"k":0}, "\"\u00e9": [] }`), `{"\"é":[],"_meta":{"a":1,S}}`},
		"raw with null meta":   {json.RawMessage(`{"_meta":null}`), `{"_meta":{S}}`},

		"nil":                 {nil, `null`},
		"nil map":             {object(nil), `null`},
		"nil pointer":         {(*Known)(nil), `null`},
		"string":              {"s", `"s"`},
		"slice":               {[]object{{}}, `[{}]`},
		"raw array":           {json.RawMessage(`[1]`), `[1]`},
		"meta is a list":      {object{"_meta": []int{1}}, `{"_meta":[1]}`},
		"meta has int keys":   {object{"_meta": map[int]int{1: 1}}, `{"_meta":{"1":1}}`},
		"field is a string":   {metaOf[any]{"s"}, `{"_meta":"s"}`},
		"raw meta is a value": {json.RawMessage(`{"_meta":7}`), `{"_meta":7}`},
	} {
		t.Run(name, func(t *testing.T) {
			before := respond(t, peer.Options{}, c.result, nil)
			want := `{"jsonrpc":"2.0","id":1,"result":` + strings.Replace(c.want, "S", `"k":"v"`, 1) + `}`
			var responders sync.WaitGroup
			for range 2 { // at once, for the race detector to see any write
				responders.Go(func() {
					assert.JSONEq(t, want, respond(t, peer.Options{Stamp: &peer.Stamp{Key: "k", Value: "v"}}, c.result, nil))
				})
			}
			responders.Wait()
			assert.Equal(t, before, respond(t, peer.Options{}, c.result, nil), "the handler's value was written to")
		})
	}
}

// A guarded value encodes only where it was made, as one with a lock that is held does.
type guarded struct{ self *guarded }

func (g *guarded) MarshalJSON() ([]byte, error) { return json.Marshal(g == g.self) }

func TestStampCopiesNothingThatEncodesByItsAddress(t *testing.T) {
	result := new(struct {
		Meta  map[string]any `json:"_meta"`
		State [1]guarded
	})
	result.State[0].self = &result.State[0]
	stamped, err := (&peer.Stamp{Key: "k", Value: 1}).Apply(codecs[0], result)
	require.NoError(t, err)
	text, _ := json.Marshal(stamped)
	assert.JSONEq(t, `{"_meta":{"k":1},"State":[true]}`, string(text))
}

func TestStampKeepsTheResultsType(t *testing.T) {
	stamp := peer.Stamp{Key: "k", Value: "v"}
	for _, result := range []any{Known{}, &Known{}, object{}} {
		stamped, err := stamp.Apply(codec.Std(), result)
		require.NoError(t, err)
		assert.IsType(t, result, stamped)
	}
}

func TestStampThatCannotBeEncodedIsRefused(t *testing.T) {
	opts := peer.Options{Stamp: &peer.Stamp{Key: "k", Value: make(chan int)}}
	for _, result := range []any{object{}, &Known{}, json.RawMessage(`{}`)} {
		assert.Contains(t, refusalIn(t, respond(t, opts, result, nil)).Details, "chan int")
	}
	assert.Equal(t, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"m","data":{}}}`,
		respond(t, opts, nil, &peer.Error{Code: 1, Message: "m", Data: object{}}), "an error is not stamped")
}
