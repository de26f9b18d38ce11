package strategies_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec/sonic"
)

func TestNegativeZeroUnderOmitempty(t *testing.T) {
	value := struct {
		N float64 `json:"n,omitempty"`
	}{math.Copysign(0, -1)}
	for _, c := range allCodecs {
		got, err := c.Append(nil, value)
		require.NoError(t, err)
		want := `{}`
		if c.Name() == "sonic" && sonic.Native() {
			want = `{"n":-0}`
		}
		assert.Equal(t, want, string(got), c.Name())
	}
}
