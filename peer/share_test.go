package peer_test

import (
	"context"
	"encoding/json"
	"math/big"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/goccy"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/transport"
)

type cell struct {
	N    int
	Next *cell `json:",omitempty"`
}

type tagged struct{ Tags []string }

var codecs = []codec.Codec{codec.Std(), goccy.New(), sonic.New()}

func TestReusedDestinationNeverReachesTheSender(t *testing.T) {
	for next, sent := range map[string]func() any{
		`{"b":2}`:                    func() any { return object{} },
		`{"a":{"b":2}}`:              func() any { return map[string]map[string]int{"a": {"b": 1}} },
		`{"a":{"N":2}}`:              func() any { return map[string]*cell{"a": {N: 1}} },
		`{"a":{"N":3}}`:              func() any { return object{"a": &cell{N: 1}} },
		`[7,8]`:                      func() any { return []int{1, 2} },
		`[{"N":2}]`:                  func() any { return []*cell{{N: 1}} },
		`[[2]]`:                      func() any { return [1][]int{{1}} },
		`{"N":2,"Next":{"N":3}}`:     func() any { return &cell{1, &cell{N: 1}} },
		`{"Any":{"N":2}}`:            func() any { return struct{ Any any }{&cell{N: 1}} },
		`{"Raw":[2]}`:                func() any { return struct{ Raw json.RawMessage }{json.RawMessage(`[1]`)} },
		`{"Tags":["b"]}`:             func() any { return struct{ tagged }{tagged{[]string{"a"}}} },
		`{"Bytes":"AAAA"}`:           func() any { return struct{ Bytes []byte }{[]byte("abcdef")} },
		`{"Big":222222222222222222}`: func() any { return struct{ Big *big.Int }{big.NewInt(1)} },
		`[222222222222222222]`:       func() any { return []*big.Int{big.NewInt(1)} },
	} {
		for _, c := range codecs {
			for _, second := range []peer.Body{{JSON: []byte(next)}, {Value: hook(func() ([]byte, error) { return []byte(next), nil })}} {
				kept := sent()
				dst := reflect.New(reflect.TypeOf(kept)).Interface()
				require.NoError(t, peer.Body{Value: kept}.Decode(c, dst), next)
				require.NoError(t, second.Decode(c, dst), next)
				assert.Equal(t, sent(), kept, "%s under %s", next, c.Name())
				got, err := json.Marshal(dst)
				require.NoError(t, err)
				assert.JSONEq(t, next, string(got), c.Name())
			}
		}
	}
}

func TestDestinationKeepsItsDefaultsAndItsOwnPointers(t *testing.T) {
	for _, c := range codecs {
		var own cell
		dst := struct {
			Limit int
			Tags  []string
			Env   map[string]string
			Cell  *cell
		}{10, []string{"a"}, map[string]string{"a": "1"}, &own}
		require.NoError(t, peer.Body{JSON: []byte(`{"Env":{"b":"2"},"Cell":{"N":7}}`)}.Decode(c, &dst))
		assert.Equal(t, 10, dst.Limit)
		assert.Equal(t, []string{"a"}, dst.Tags)
		assert.Equal(t, map[string]string{"a": "1", "b": "2"}, dst.Env)
		assert.Equal(t, 7, own.N)
	}
}

func TestCyclicDestinationIsCleared(t *testing.T) {
	dst := object{}
	dst["a"], dst["b"] = dst, dst
	require.NoError(t, peer.Body{JSON: []byte(`{"c":true}`)}.Decode(codec.Std(), &dst))
	assert.Equal(t, object{"c": true}, dst)
}

func TestErrorDataMayBecomeADestination(t *testing.T) {
	kept := &cell{N: 1}
	a, b := transport.Memory()
	start(t, a, peer.Options{Strategy: gate.Strategy{}, Handler: methods{
		"fail": returning(nil, &peer.Error{Data: kept}), "get": returning(object{"N": 2}, nil),
	}.handle})
	conn := start(t, b, peer.Options{})
	var e *peer.Error
	require.ErrorAs(t, conn.Call(context.Background(), "fail", nil, nil), &e)
	require.NoError(t, conn.Call(context.Background(), "get", nil, e.Data))
	assert.Equal(t, &cell{N: 2}, e.Data)
	assert.Equal(t, &cell{N: 1}, kept)
}
