package transport_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// unchecked is a strategy that hands on the value.
type unchecked struct{}

func (unchecked) Prepare(_ codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	return r.Value(), nil
}

type listing struct{ Names []string }

// callInMemory makes one call, to a handler that returns result and failure.
func callInMemory(t *testing.T, s peer.Strategy, result any, failure error, dst any) error {
	a, b := transport.Memory()
	defer peer.New(a, peer.Options{Strategy: s, Handler: func(context.Context, *peer.Request) (any, error) { return result, failure }}).Close()
	return peer.New(b, peer.Options{}).Call(t.Context(), "m", nil, dst)
}

func TestMemorySharesAValueAndDecodesBytes(t *testing.T) {
	kept := &listing{[]string{"a"}}
	var shared, decoded listing
	require.NoError(t, callInMemory(t, unchecked{}, kept, nil, &shared))
	assert.Same(t, &kept.Names[0], &shared.Names[0])

	require.NoError(t, callInMemory(t, nil, kept, nil, &decoded))
	assert.Equal(t, *kept, decoded)
	assert.NotSame(t, &kept.Names[0], &decoded.Names[0])
}

func TestMemoryConvertsAnotherTypeByWayOfJSON(t *testing.T) {
	var got object
	require.NoError(t, callInMemory(t, unchecked{}, listing{[]string{"a"}}, nil, &got))
	assert.Equal(t, object{"Names": []any{"a"}}, got)

	require.NoError(t, callInMemory(t, unchecked{}, (*object)(nil), nil, &got))
	assert.Nil(t, got)
}

func TestMemoryCopiesAnError(t *testing.T) {
	kept := &peer.Error{Code: 5, Message: "m", Data: object{"details": "d"}}
	var got *peer.Error
	require.ErrorAs(t, callInMemory(t, unchecked{}, nil, kept, nil), &got)
	assert.Equal(t, kept, got)
	assert.NotSame(t, kept, got)

	assert.EqualError(t, callInMemory(t, nil, nil, kept, nil), "JSON-RPC error 5: m: d")
	assert.IsType(t, object{}, kept.Data)
}

func TestClosingMemoryClosesBothEnds(t *testing.T) {
	a, b := transport.Memory()
	require.NoError(t, a.Close())
	for _, end := range []peer.Transport{a, b} {
		_, err := end.Read()
		assert.Equal(t, io.EOF, err)
		assert.Error(t, end.Write(new(peer.Message)))
		assert.NoError(t, end.Close())
	}
}
