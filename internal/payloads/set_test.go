package payloads

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func TestASetIsTooMuchToLearn(t *testing.T) {
	for _, shape := range Shapes {
		for _, size := range []matrix.Size{matrix.KB, 100 * matrix.KB} {
			set, err := shape.Set(size, 1)
			require.NoError(t, err)
			distinct := map[string]bool{}
			for _, p := range set {
				distinct[string(p.JSON)] = true
			}
			assert.Len(t, distinct, len(set), "%s %s", shape.Name, size)
			assert.False(t, Learnable(set), "%s %s", shape.Name, size)
			assert.Equal(t, shape.Name == matrix.Sealed, len(set) == 1, "%s %s", shape.Name, size)
		}
	}
}

func TestCopiesOfOnePayloadCanBeLearned(t *testing.T) {
	p, err := Generate(matrix.File, 10*matrix.KB, 1)
	require.NoError(t, err)
	assert.True(t, Learnable(slices.Repeat([]Payload{p}, setLimit)))
}
