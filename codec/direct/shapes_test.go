package direct_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// shapes are those that direct writes without the library, less any that are a list to a codec.
var shapes = []matrix.Shape{
	matrix.File, matrix.Terminal, matrix.List, matrix.Raw, matrix.Blob, matrix.Preencoded, matrix.Error,
}

func generate(tb testing.TB, shape matrix.Shape, size matrix.Size, seed uint64) (payloads.Payload, any) {
	p, err := payloads.Generate(shape, size, seed)
	require.NoError(tb, err)
	v, err := p.Value()
	require.NoError(tb, err)
	return p, v
}

func TestShapesNeedNoAllocation(t *testing.T) {
	c := direct.New()
	for _, shape := range shapes {
		for _, size := range []matrix.Size{100, 1 << 10, 100 << 10} {
			p, v := generate(t, shape, size, 1)
			buf, err := c.Append(nil, v)
			require.NoError(t, err)
			require.JSONEq(t, string(p.JSON), string(buf))

			// A map in another order may need a little more room to spare.
			buf = make([]byte, 0, len(buf)+1<<10)
			assert.Zero(t, testing.AllocsPerRun(3, func() { buf, _ = c.Append(buf[:0], v) }), "%s, %s", shape, size)
		}
	}
}
