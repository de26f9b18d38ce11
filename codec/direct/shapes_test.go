package direct_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec/direct"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

func TestShapesNeedNoAllocation(t *testing.T) {
	c := direct.New()
	for _, shape := range shapes {
		if shape == matrix.FailEarly || shape == matrix.FailLate {
			continue
		}
		for _, size := range []matrix.Size{100, 1 << 10, 100 << 10} {
			p, v := generate(t, shape, size)
			buf, err := c.Append(nil, v)
			require.NoError(t, err)
			require.JSONEq(t, string(p.JSON), string(buf))

			// A map in another order may need a little more room to spare.
			buf = make([]byte, 0, len(buf)+1<<10)
			assert.Zero(t, testing.AllocsPerRun(3, func() { buf, _ = c.Append(buf[:0], v) }), "%s, %s", shape, size)
		}
	}
}
