package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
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

func TestPairwiseOfOneSubjectIsItsMedian(t *testing.T) {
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
			for subject := range times {
				times[subject] = append(times[subject], math.Exp(machine+gap*float64(subject)+noise*rng.NormFloat64()))
			}
		}
		got := pairwise(times)
		require.NotEqual(t, got[0], got[1], "a false tie")
		found += math.Log(got[1]/got[0]) / rounds
	}
	assert.InEpsilon(t, gap, found, 0.1)
}

func TestTakeID(t *testing.T) {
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
		assert.Equal(t, want, takeID([]byte(reply)), reply)
	}
}

func TestStandardErrorIsThatOfASubjectsOwnTime(t *testing.T) {
	const passes, noise = 400, 0.1
	rng := rand.New(rand.NewPCG(1, 2))
	noisy, steady := make([][]float64, 3), make([][]float64, 3)
	for range passes {
		machine := math.Exp(rng.NormFloat64())
		for subject := range noisy {
			steady[subject] = append(steady[subject], machine*float64(100+subject))
			noisy[subject] = append(noisy[subject], machine*100*math.Exp(noise*rng.NormFloat64()))
		}
	}
	assert.InDelta(t, 0, standardError(steady), 1e-9, "what slows all alike is no error")
	assert.InEpsilon(t, 1.253*noise/math.Sqrt(passes), standardError(noisy), 0.15)
}

func TestABurstDrawsAFairShareOfUnequalPayloads(t *testing.T) {
	task := func(lengths ...int) *Task {
		task := new(Task)
		for _, n := range lengths {
			task.Payloads = append(task.Payloads, payloads.Payload{JSON: make([]byte, n)})
		}
		return task
	}
	assert.Equal(t, 1, fairShare(task(1000, 1000, 1001)))

	r := &groupTimer{task: task(600, 700, 1000)}
	r.leastOps = fairShare(r.task)
	assert.Equal(t, 3, r.draw(1).N)
	assert.Equal(t, 6, r.draw(8).N, "whole laps")
}

func TestSubjectsDrawFromOneSequence(t *testing.T) {
	r := &groupTimer{task: &Task{Payloads: make([]payloads.Payload, 10)}, leastOps: 1}
	assert.Equal(t, contract.Burst{From: 1, N: 4}, r.draw(4))
	assert.Equal(t, contract.Burst{From: 6, N: 3}, r.draw(3), "the leading operation takes payload 5")
}

// With fewer, p99 would be the slowest reply of all.
func TestSchedulesHoldAHundredRequests(t *testing.T) {
	for _, rate := range []float64{50, 77, behindRate, 133, maxRate} {
		assert.GreaterOrEqual(t, int(time.Duration(scheduleTime(rate)).Seconds()*rate), 100, rate)
	}
}

func TestTimeLeftGoesByEachTasksOwnRounds(t *testing.T) {
	quick, slow := new(Task), new(Task)
	p := &Plan{Options: Options{Rounds: 10}, Workload: Workload{Tasks: []*Task{quick, slow}}}
	took := map[*Task][]time.Duration{quick: {time.Second}}
	assert.Zero(t, p.timeLeft(took), "nothing is known of the slow one yet")
	took[slow] = []time.Duration{time.Minute}
	assert.Equal(t, 9*time.Second+9*time.Minute, p.timeLeft(took))
	took[quick] = append(took[quick], 3*time.Second)
	assert.Equal(t, 16*time.Second+9*time.Minute, p.timeLeft(took))
}
