package serve

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/catalog/reference"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/single"
)

// A countingCodec counts the values that it encodes.
type countingCodec struct {
	codec.Codec
	encodes *int
}

func (c countingCodec) Append(dst []byte, v any) ([]byte, error) {
	*c.encodes++
	return c.Codec.Append(dst, v)
}

func TestEncodesOnWrap(t *testing.T) {
	for strategy, want := range map[peer.Strategy]int{
		reference.Spliced{}: 1, reference.Unchecked{}: 2, gate.Strategy{}: 3, single.Strategy{}: 3,
	} {
		var encodes int
		opts := peer.Options{Strategy: strategy, Codec: countingCodec{codec.Std(), &encodes}}
		to := new(sink)
		require.NoError(t, opts.Respond(newWrapper(to, opts), peer.IntID(7), []string{"a"}, nil))
		assert.JSONEq(t, `{"jsonrpc":"2.0","id":7,"result":["a"]}`, string(to.frame), "%T", strategy)
		assert.Equal(t, want, encodes, "%T", strategy)
	}
}

// The SDK allocates the result and the frame, and single should add no third copy.
// The least of many tries is taken, since a pool may drop what it is given.
func TestSingleKeepsItsBufferOnWrap(t *testing.T) {
	const size = 100_000
	opts := peer.Options{Strategy: single.Strategy{}, Codec: codec.Std()}
	var result any = strings.Repeat("x", size)
	var allocated []uint64
	for range 50 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, opts.Respond(newWrapper(new(sink), opts), peer.IntID(1), result, nil))
		runtime.ReadMemStats(&after)
		allocated = append(allocated, after.TotalAlloc-before.TotalAlloc)
	}
	assert.Less(t, slices.Min(allocated), uint64(size*5/2))
}
