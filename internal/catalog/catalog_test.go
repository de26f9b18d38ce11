package catalog

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A name that led to another's code would mislabel every number.
func TestEveryNameLeadsToItsOwnCode(t *testing.T) {
	for _, strategyName := range Builtin.Axes().Strategies {
		for _, codecName := range Builtin.Axes().Codecs {
			if Unavailable(codecName) != nil {
				continue
			}
			strategy, codec, err := Builtin.Lookup(matrix.Contender{Strategy: strategyName, Codec: codecName})
			require.NoError(t, err)
			assert.Equal(t, strategyName+".Strategy", fmt.Sprintf("%T", strategy))
			assert.Equal(t, codecName, codec.Name())
		}
	}
	_, _, err := Builtin.Lookup(matrix.Contender{Strategy: "gate", Codec: "sonik"})
	assert.Error(t, err)
}
