package timing

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPolishFollowsThePairsThroughAChangeOfSpeed(t *testing.T) {
	// The machine halves its speed in the middle of the third pass. Plain medians
	// would be 100 and 220.
	got := polish([][]float64{
		{100, 100, 100, 200, 200},
		{110, 110, 220, 220, 220},
	})
	assert.InDelta(t, 1.1, got[1]/got[0], 1e-9)
}

func TestPolishIgnoresOutliers(t *testing.T) {
	got := polish([][]float64{
		{10, 10, 900, 10, 10},
		{20, 700, 20, 20, 20},
		{1000, 1000, 1000, 1000, 5000},
	})
	assert.InEpsilonSlice(t, []float64{10, 20, 1000}, got, 1e-9)
}

func TestPolishOfOneLaneIsItsMedian(t *testing.T) {
	assert.InEpsilonSlice(t, []float64{7}, polish([][]float64{{9, 7, 1}}), 1e-9)
}

func TestReplyID(t *testing.T) {
	for reply, want := range map[string]int{
		`{"jsonrpc":"2.0","id":10000001,"result":{"id":5}}`:         10000001,
		`{"id":10000001,"jsonrpc":"2.0","result":null}`:             10000001,
		`{"jsonrpc": "2.0", "id": 10000001, "result": {}}`:          10000001,
		`{"jsonrpc":"2.0","result":{"id":5},"id":10000001}`:         10000001,
		`{"result":{"id":5,"result":1},"id":10000001}`:              10000001,
		`{"jsonrpc":"2.0","id":10000001,"error":{"code":-32002}}`:   10000001,
		`{"jsonrpc":"2.0","id":10000001,"method":"session/update"}`: 0,
		`listening on port 10000001`:                                0,
	} {
		assert.Equal(t, want, ReplyID([]byte(reply)), reply)
	}
}
