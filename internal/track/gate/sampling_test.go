package gate

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// A simulated benchmark draws its times, and takes its cost on synctest's clock.
type simulated struct {
	cost  time.Duration
	draw  func(round int) (before, after float64)
	times [2][]float64
}

func (*simulated) Counts() bool          { return true }
func (s *simulated) Cost() time.Duration { return s.cost }
func (s *simulated) rounds() int         { return len(s.times[base]) }

func (s *simulated) Comparisons() []compare.Comparison {
	return []compare.Comparison{{Unit: "sec/op", Test: stats.Test{Old: s.times[base], New: s.times[head]}}}
}

func (*simulated) Profile(context.Context, int, string) (cause.Work, error) {
	return cause.Work{}, errors.ErrUnsupported
}

// simulate gates benchmarks at 5%, and says how long that took.
func simulate(t *testing.T, budget time.Duration, stderr io.Writer, all ...*simulated) (outcome *compare.Outcome, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		round := func(_ context.Context, batch []*simulated) error {
			var cost time.Duration
			for _, s := range batch {
				before, after := s.draw(s.rounds())
				s.times, cost = [2][]float64{append(s.times[base], before), append(s.times[head], after)}, cost+s.cost
			}
			time.Sleep(cost)
			return nil
		}
		g := &Gate{Rounds: stats.FirstLook, Budget: budget, Stderr: stderr}
		g.Threshold, outcome = stats.DefaultThreshold, &g.Outcome
		start := time.Now()
		require.NoError(t, sample(t.Context(), g, all, round))
		took = time.Since(start)
	})
	return outcome, took
}

func status(o *compare.Outcome) compare.Status {
	s, _ := o.Status()
	return s
}

func steady(cost time.Duration, ratio float64) *simulated {
	return &simulated{cost: cost, draw: func(int) (float64, float64) { return 1, ratio }}
}

// swinging is too unsteady to settle, on both sides alike.
func swinging(cost time.Duration, ratio float64) *simulated {
	return &simulated{cost: cost, draw: func(round int) (float64, float64) {
		swing := []float64{1, 0.01, 100}[round%3]
		return 1 / swing, ratio * swing
	}}
}

func TestTimeGoesToWhatIsOpen(t *testing.T) {
	same, worse, open := steady(time.Second, 1), steady(time.Second, 1.5), swinging(time.Second, 1)
	outcome, took := simulate(t, 100*time.Second, io.Discard, same, worse, open)
	assert.Equal(t, []int{19, 6, 75}, []int{same.rounds(), worse.rounds(), open.rounds()})
	assert.Equal(t, 100*time.Second, took)
	assert.Equal(t, compare.Failed, status(outcome))
}

func TestWhatLooksWorseComesFirstAndGetsExtraTime(t *testing.T) {
	suspect, other := swinging(time.Second, 3), steady(time.Second, 1)
	outcome, took := simulate(t, 27*time.Second, io.Discard, other, suspect)
	assert.Equal(t, []int{6 + 3, 6 + 12 + 27}, []int{other.rounds(), suspect.rounds()})
	assert.Equal(t, 2*27*time.Second, took)
	assert.Equal(t, compare.Undecided, status(outcome))
	assert.Equal(t, 19, outcome.Comparisons[0].Need)
}

func TestACostlyBenchmarkDoesNotStarveTheCheap(t *testing.T) {
	cheap, costly := steady(50*time.Millisecond, 1), steady(4*time.Second, 1)
	var stderr strings.Builder
	outcome, _ := simulate(t, 30*time.Second, &stderr, costly, cheap)
	assert.True(t, outcome.Comparisons[1].Cleared)
	assert.False(t, outcome.Comparisons[0].Cleared)
	assert.Equal(t, compare.Passed, status(outcome))
	first, _, _ := strings.Cut(stderr.String(), "\n")
	assert.Equal(t, "Timing 2 benchmarks takes at least 6 rounds, or about 24s; the budget is 30s", first)
}

// TestErrorRates runs whole gates on a host that slows one run in twenty by half again.
func TestErrorRates(t *testing.T) {
	for name, test := range map[string]struct {
		benchmarks, trials int
		cost               time.Duration
		noise, ratio       float64 // the ratio is of the first benchmark alone
		failed, undecided  [2]int  // the least and the most trials
	}{
		"identical":          {15, 100, 80 * time.Millisecond, 0.08, 1, [2]int{0, 1}, [2]int{0, 5}},
		"10% in one of 15":   {15, 30, 80 * time.Millisecond, 0.08, 1.1, [2]int{27, 30}, [2]int{0, 3}},
		"50% in one of 300":  {300, 5, 260 * time.Millisecond, 0.08, 1.5, [2]int{5, 5}, [2]int{0, 0}},
		"30% at full length": {15, 30, 2600 * time.Millisecond, 0.04, 1.3, [2]int{29, 30}, [2]int{0, 1}},
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		draw := func() float64 {
			if rng.IntN(20) == 0 {
				return 1.5
			}
			return math.Exp(test.noise * rng.NormFloat64())
		}
		count := map[compare.Status]int{}
		for range test.trials {
			all := []*simulated{{cost: test.cost, draw: func(int) (float64, float64) { return draw(), test.ratio * draw() }}}
			for len(all) < test.benchmarks {
				all = append(all, &simulated{cost: test.cost, draw: func(int) (float64, float64) { return draw(), draw() }})
			}
			outcome, _ := simulate(t, DefaultBudget, io.Discard, all...)
			count[status(outcome)]++
		}
		t.Logf("%s: of %d, %d failed and %d were undecided", name, test.trials, count[compare.Failed], count[compare.Undecided])
		for status, limits := range map[compare.Status][2]int{compare.Failed: test.failed, compare.Undecided: test.undecided} {
			assert.GreaterOrEqual(t, count[status], limits[0], name)
			assert.LessOrEqual(t, count[status], limits[1], name)
		}
	}
}
