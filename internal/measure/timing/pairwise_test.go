package timing

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

func TestPairwiseFollowsThePairsThroughAChangeOfSpeed(t *testing.T) {
	// The machine halves its speed in the middle of the third pass. Plain medians
	// would be 100 and 220.
	got := pairwise([][]float64{
		{100, 100, 100, 200, 200},
		{110, 110, 220, 220, 220},
	})
	assert.InDelta(t, 1.1, got[1]/got[0], 1e-9)
}

func TestPairwiseIgnoresOutliers(t *testing.T) {
	got := pairwise([][]float64{
		{10, 10, 900, 10, 10},
		{20, 700, 20, 20, 20},
		{1000, 1000, 1000, 1000, 5000},
	})
	assert.InEpsilonSlice(t, []float64{10, 20, 1000}, got, 1e-9)
}

func TestPairwiseOfOneLaneIsItsMedian(t *testing.T) {
	assert.InEpsilonSlice(t, []float64{7}, pairwise([][]float64{{9, 7, 1}}), 1e-9)
}

func TestPairwiseDoesNotDrawCloseRivalsTogether(t *testing.T) {
	const rounds, passes, gap, noise = 2000, 5, 0.02, 0.05
	rng := rand.New(rand.NewPCG(3, 4))
	found := 0.0
	for range rounds {
		times := make([][]float64, 3)
		for range passes {
			machine := rng.NormFloat64()
			for lane := range times {
				times[lane] = append(times[lane], math.Exp(machine+gap*float64(lane)+noise*rng.NormFloat64()))
			}
		}
		got := pairwise(times)
		require.NotEqual(t, got[0], got[1], "a false tie")
		found += math.Log(got[1]/got[0]) / rounds
	}
	assert.InEpsilon(t, gap, found, 0.1)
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

func TestUnrestIsTheErrorOfALanesOwnTime(t *testing.T) {
	const passes, noise = 400, 0.1
	rng := rand.New(rand.NewPCG(1, 2))
	noisy, steady := make([][]float64, 3), make([][]float64, 3)
	for range passes {
		machine := math.Exp(rng.NormFloat64())
		for lane := range noisy {
			steady[lane] = append(steady[lane], machine*float64(100+lane))
			noisy[lane] = append(noisy[lane], machine*100*math.Exp(noise*rng.NormFloat64()))
		}
	}
	assert.InDelta(t, 0, unrest(steady), 1e-9, "what slows all lanes alike is no unrest")
	assert.InEpsilon(t, 1.253*noise/math.Sqrt(passes), unrest(noisy), 0.15)
}

func TestABurstDrawsAFairShareOfUnequalPayloads(t *testing.T) {
	set := func(lengths ...int) []payloads.Payload {
		return lists.Map(lengths, func(n int) payloads.Payload { return payloads.Payload{JSON: make([]byte, n)} })
	}
	assert.Equal(t, 1, fairShare(set(1000, 1000, 1001)))

	r := &race{set: set(600, 700, 1000)}
	r.least = fairShare(r.set)
	assert.Equal(t, 3, r.draw(1).N)
	assert.Equal(t, 6, r.draw(8).N, "whole laps")
}

func TestLanesDrawFromOneSequence(t *testing.T) {
	r := &race{set: make([]payloads.Payload, 10), least: 1}
	assert.Equal(t, contract.Burst{From: 1, N: 4}, r.draw(4))
	assert.Equal(t, contract.Burst{From: 6, N: 3}, r.draw(3), "the untimed operation takes payload 5")
}
