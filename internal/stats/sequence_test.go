package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/lists"
)

// A noise draws the logarithm of the luck of one process.
type noise func(*rand.Rand) float64

func normal(deviation float64) noise {
	return func(rng *rand.Rand) float64 { return deviation * rng.NormFloat64() }
}

// unlucky is steady to 2%, but some share of processes are slower by a factor.
func unlucky(share, factor float64) noise {
	return func(rng *rand.Rand) float64 {
		luck := 0.02 * rng.NormFloat64()
		if rng.Float64() < share {
			luck += math.Log(factor)
		}
		return luck
	}
}

var noises = map[string]noise{
	"quiet": normal(0.01), "loud": normal(0.10),
	"wild rounds": unlucky(0.05, 1.5), "two speeds": unlucky(0.5, 1.2),
	"long tail": func(rng *rand.Rand) float64 { return 0.08 * rng.ExpFloat64() },
}

// A simulation is a gate in which only the first cell is slower.
type simulation struct {
	cells, rounds     int // rounds is all that the budget allows
	slower, threshold float64
	noise             noise
}

func (s simulation) play(rng *rand.Rand) []Result {
	family, results := make([]Test, s.cells), make([]Result, s.cells)
	sequence := Sequence{Rule: Threshold(s.threshold).Rule()}
	suspect := func(r Result) bool { return Test{}.Suspect(r, sequence.Rule) }
	for done, goal := 0, FirstLook; slices.ContainsFunc(results, Result.Open); done, goal = goal, min(NextLook(goal), s.rounds) {
		pace := Pace(len(lists.Filter(results, suspect)), len(lists.Filter(results, Result.Open)))
		for i, r := range results {
			t, ratio, rounds := &family[i], 1.0, goal-done
			if t.Paired = true; i == 0 {
				ratio += s.slower
			}
			if suspect(r) {
				rounds *= pace
			}
			for ; r.Open() && rounds > 0; rounds-- {
				t.Old, t.New = append(t.Old, math.Exp(s.noise(rng))), append(t.New, ratio*math.Exp(s.noise(rng)))
			}
		}
		if goal == s.rounds {
			return sequence.Last(family)
		}
		results = sequence.Look(family)
	}
	return results
}

// rate returns the share of trials that have an outcome.
func (s simulation) rate(trials int, outcome func([]Result) bool) float64 {
	rng, count := seeded(), 0
	for range trials {
		if outcome(s.play(rng)) {
			count++
		}
	}
	return float64(count) / float64(trials)
}

func anyWorse(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Verdict == Worse })
}

func allCleared(results []Result) bool {
	return !slices.ContainsFunc(results, func(r Result) bool { return !r.Cleared })
}

func TestFalseAlarmsAreAtMostOneInAHundred(t *testing.T) {
	// With no threshold, any significant rise is an alarm and hardly a cell is cleared.
	for name, noise := range noises {
		for cells, trials := range map[int]int{1: 1000, 8: 400} {
			rate := simulation{cells: cells, rounds: 28, noise: noise}.rate(trials, anyWorse)
			t.Logf("%s, %d cells: %.2f%%", name, cells, 100*rate)
			assert.LessOrEqual(t, rate, 0.01, "%s, %d cells", name, cells)
		}
	}
}

func TestASlowdownAtTheThresholdIsSeldomCleared(t *testing.T) {
	for name, noise := range noises {
		for _, rounds := range []int{9, 60} {
			rate := simulation{cells: 1, rounds: rounds, slower: 0.05, threshold: 0.05, noise: noise}.rate(2000, allCleared)
			t.Logf("%s, %d rounds: %.2f%%", name, rounds, 100*rate)
			assert.LessOrEqual(t, rate, ClearAlpha, "%s, %d rounds", name, rounds)
		}
	}
}

// How many rounds a cell gets depends on how it has looked so far, which the bound
// on the errors does not allow for.
func TestFavouringSuspectsAddsNoErrors(t *testing.T) {
	s := simulation{cells: 8, rounds: 19, threshold: 0.05, noise: normal(0.06)}
	alarms := s.rate(1500, anyWorse)
	s.slower = s.threshold
	cleared := s.rate(1500, func(results []Result) bool { return results[0].Cleared })
	t.Logf("%.2f%% false alarms, %.2f%% cleared wrongly", 100*alarms, 100*cleared)
	assert.LessOrEqual(t, alarms, 0.01)
	assert.LessOrEqual(t, cleared, ClearAlpha)
}

func TestIdenticalCodeIsClearedInFewRounds(t *testing.T) {
	for name, test := range map[string]struct {
		noise  noise
		rounds float64
	}{"quiet": {normal(0.01), 6.5}, "noisy": {normal(0.04), 20}, "wild rounds": {unlucky(0.05, 1.5), 12}} {
		const cells, trials = 56, 30
		rounds := 0.0
		rate := simulation{cells: cells, rounds: 100, threshold: 0.05, noise: test.noise}.rate(trials, func(results []Result) bool {
			for _, r := range results {
				rounds += float64(r.N) / cells / trials
			}
			return allCleared(results)
		})
		t.Logf("%s: %.0f%% in a mean of %.1f rounds", name, 100*rate, rounds)
		assert.GreaterOrEqual(t, rate, 0.95, name)
		assert.Less(t, rounds, test.rounds, name)
	}
}

func TestASlowdownIsCaught(t *testing.T) {
	for _, s := range []simulation{
		{cells: 2, rounds: 20, slower: 0.10, threshold: 0.03, noise: normal(0.05)},
		{cells: 2, rounds: 20, slower: 0.10, threshold: 0.03, noise: unlucky(0.05, 1.5)},
		{cells: 30, rounds: 13, slower: 0.10, threshold: 0.05, noise: normal(0.045)},
		{cells: 56, rounds: 42, slower: 0.10, threshold: 0.05, noise: normal(0.03)},
	} {
		rate := s.rate(600/s.cells, func(results []Result) bool { return anyWorse(results[:1]) && !anyWorse(results[1:]) })
		t.Logf("%d cells: %.1f%%", s.cells, 100*rate)
		assert.GreaterOrEqual(t, rate, 0.9)
	}
}

func TestTheLastLookSpendsWhatIsLeft(t *testing.T) {
	family := []Test{{Old: repeat(1, 6), New: []float64{0.5, 2, 0.5, 2, 0.5, 2}, Paired: true}}
	sequence, spent := Sequence{}, 0.0
	for _, look := range []func([]Test) []Result{sequence.Look, sequence.Look, sequence.Last} {
		spent += (1 - look(family)[0].Confidence) / 2
	}
	assert.InDelta(t, ClearAlpha, spent, 1e-12)
}

func TestTrimmedMeanByHand(t *testing.T) {
	// Winsorized, these are 2 2 3 4 4, whose squares about their mean sum to 4.
	mean, stderr := trimmedMean([]float64{100, 2, 4, 3, -7}, 1)
	assert.InDelta(t, 3, mean, 1e-12)
	assert.InDelta(t, math.Sqrt(4.0/(3*2)), stderr, 1e-12)
}

func TestClearingIsOneSided(t *testing.T) {
	lower := []float64{70, 99, 80, 101, 85, 102} // maybe far lower, but not higher
	for name, test := range map[string]struct {
		Test
		verdict Verdict
		cleared bool
	}{
		"a time":           {Test{New: lower}, Unsure, true},
		"a rate":           {Test{New: lower, HigherIsBetter: true}, Unsure, false},
		"either":           {Test{New: lower, Undirected: true}, Unsure, false},
		"either, changed":  {Test{New: repeat(50, 6), Undirected: true}, Unsure, false},
		"either, the same": {Test{New: repeat(100, 6), Undirected: true}, Same, true},
		"better":           {Test{New: repeat(50, 6)}, Better, true},
		"worse":            {Test{New: repeat(200, 6)}, Worse, false},
		"both waver":       {Test{Old: []float64{2, 3, 2, 3}, New: []float64{3, 2, 3, 3}, Count: true}, Unsure, true},
		"one wavers":       {Test{Old: repeat(2, 4), New: []float64{3, 2, 3, 3}, Count: true}, Unsure, false},
		"one round":        {Test{New: repeat(50, 1)}, Unsure, false},
	} {
		if test.Paired = true; test.Old == nil {
			test.Old = repeat(100, 6)
		}
		r := Judge([]Test{test.Test}, DefaultThreshold.Rule())[0]
		assert.Equal(t, test.verdict, r.Verdict, name)
		assert.Equal(t, test.cleared, r.Cleared, name)
	}
}
