package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A noise draws the factor by which one process is slowed.
type noise func(*rand.Rand) float64

func normal(deviation float64) noise {
	return func(rng *rand.Rand) float64 { return math.Exp(deviation * rng.NormFloat64()) }
}

// unlucky is steady to 2%, but some share of processes are slower by a factor.
func unlucky(share, factor float64) noise {
	return func(rng *rand.Rand) float64 {
		if rng.Float64() < share {
			return factor * normal(0.02)(rng)
		}
		return normal(0.02)(rng)
	}
}

var noises = map[string]noise{
	"quiet": normal(0.01), "loud": normal(0.10),
	"wild rounds": unlucky(0.05, 1.5), "two speeds": unlucky(0.5, 1.2),
	"long tail": func(rng *rand.Rand) float64 { return math.Exp(0.08 * rng.ExpFloat64()) },
}

// A simulation is one test that is sampled until it is settled, or for all of its rounds.
type simulation struct {
	rounds            int
	slower, threshold float64
	base, head        noise
}

func (s simulation) play(rng *rand.Rand) Judgement {
	t, sequence := Test{Paired: true}, Sequence{Rule: Threshold(s.threshold).Rule()}
	for look := FirstLook; len(t.Old) < s.rounds && !sequence.Settled; look = min(NextLook(look), s.rounds) {
		for len(t.Old) < look {
			t.Old, t.New = append(t.Old, s.base(rng)), append(t.New, (1+s.slower)*s.head(rng))
		}
		sequence.Look(t)
	}
	if !sequence.Settled {
		sequence.Last(t)
	}
	return sequence.Judgement
}

// rates returns the shares of trials that end worse, cleared and undecided.
func (s simulation) rates(t *testing.T, name string, trials int) (worse, cleared, undecided float64) {
	rng, share := seeded(), 1/float64(trials)
	for range trials {
		switch j := s.play(rng); {
		case j.Verdict == Worse:
			worse += share
		case j.Cleared:
			cleared += share
		case j.Undecided:
			undecided += share
		}
	}
	t.Logf("%s: %.1f%% worse, %.1f%% cleared, %.1f%% undecided", name, 100*worse, 100*cleared, 100*undecided)
	return worse, cleared, undecided
}

func TestFalseAlarmsAreAtMostOneInAHundred(t *testing.T) {
	for name, noise := range noises { // with no threshold, any significant rise is an alarm
		worse, _, _ := simulation{rounds: 28, base: noise, head: noise}.rates(t, name, 1000)
		assert.LessOrEqual(t, worse, sequenceAlpha, name)
	}
}

func TestASlowdownAtTheThresholdIsSeldomCleared(t *testing.T) {
	for name, noise := range noises {
		_, cleared, _ := simulation{rounds: 63, slower: 0.05, threshold: 0.05, base: noise, head: noise}.rates(t, name, 500)
		assert.LessOrEqual(t, cleared, clearAlpha, name)
	}
}

func TestASlowdownUnderTheThresholdIsSeldomWorse(t *testing.T) {
	for name, noise := range noises {
		worse, _, _ := simulation{rounds: 63, slower: 0.04, threshold: 0.05, base: noise, head: noise}.rates(t, name, 500)
		assert.LessOrEqual(t, worse, 0.03, name)
	}
}

func TestTenPercentIsCaught(t *testing.T) {
	for name, noise := range noises {
		worse, _, _ := simulation{rounds: 141, slower: 0.10, threshold: 0.05, base: noise, head: noise}.rates(t, name, 200)
		assert.GreaterOrEqual(t, worse, 0.9, name)
	}
}

func TestAHeadThatIsSometimesSlowIsNotCleared(t *testing.T) {
	for name, head := range map[string]noise{"twice in 15%": unlucky(0.15, 2), "five times in 20%": unlucky(0.2, 5)} {
		worse, cleared, _ := simulation{rounds: 211, threshold: 0.05, base: normal(0.02), head: head}.rates(t, name, 300)
		assert.LessOrEqual(t, cleared, 0.07, name)
		assert.GreaterOrEqual(t, worse, 0.9, name)
	}
}

func TestPausesOnBothSidesAreNoAlarm(t *testing.T) {
	for name, noise := range map[string]noise{"often": unlucky(0.15, 2), "long": unlucky(0.005, 30)} {
		worse, cleared, undecided := simulation{rounds: 211, threshold: 0.05, base: noise, head: noise}.rates(t, name, 300)
		assert.LessOrEqual(t, worse, sequenceAlpha, name)
		assert.LessOrEqual(t, undecided, 0.05, name)
		assert.GreaterOrEqual(t, cleared, 0.9, name)
	}
}

func TestStallsWithinSamplesCount(t *testing.T) {
	rng := seeded()
	test := Test{Old: noisy(rng, 19, 100, 0.01), New: noisy(rng, 19, 100, 0.01), Paired: true}
	for want, means := range map[Verdict][2]float64{Same: {105, 105}, Worse: {105, 750}, Better: {750, 105}} {
		test.OldMeans, test.NewMeans = noisy(rng, 19, means[0], 0.02), noisy(rng, 19, means[1], 0.02)
		s := Sequence{Rule: DefaultThreshold.Rule()}
		s.Look(test)
		assert.Equal(t, want, s.Verdict)
		assert.Equal(t, want != Same, s.ByMean)
		assert.InEpsilon(t, means[1]/means[0], 1+s.Delta, 0.02)
	}
}

func TestASmallSlowdownDoesNotHideALargeStall(t *testing.T) {
	rng, s := seeded(), Sequence{Rule: DefaultThreshold.Rule()}
	old := noisy(rng, 9, 100, 0.01)
	s.Look(Test{Old: old, New: noisy(rng, 9, 114, 0.01), OldMeans: old, NewMeans: noisy(rng, 9, 750, 0.01), Paired: true})
	assert.InDelta(t, 6.5, s.Delta, 0.2)
}

func TestASpeedUpIsConfirmed(t *testing.T) {
	rng := seeded()
	for range 50 {
		j := simulation{rounds: 500, slower: -0.15, threshold: 0.05, base: normal(0.15), head: normal(0.15)}.play(rng)
		assert.True(t, j.Verdict == Better || j.Delta > -0.05, "%+v", j)
	}
}

func TestOldNewAndChangeAgree(t *testing.T) {
	rng := seeded()
	for range 100 {
		j := simulation{rounds: 19, threshold: 0.05, base: unlucky(0.4, 2), head: unlucky(0.4, 2)}.play(rng)
		assert.InDelta(t, j.New/j.Old-1, j.Delta, 1e-9)
	}
}

func TestRoundsToClear(t *testing.T) {
	for threshold, want := range map[Threshold]int{0: 19, 0.05: 19, 0.10: 9, 0.25: 3, 5: 1} {
		assert.Equal(t, want, threshold.Rule().RoundsToClear(), threshold)
	}
}

func TestTheLastLookSpendsWhatIsLeft(t *testing.T) {
	test := Test{Old: repeat(1, 6), New: []float64{0.5, 2, 0.5, 2, 0.5, 2}, Paired: true}
	sequence, spent := Sequence{}, 0.0
	for _, look := range []func(Test){sequence.Look, sequence.Look, sequence.Last} {
		look(test)
		spent += (1 - sequence.Confidence) / 2
	}
	assert.InDelta(t, clearAlpha, spent, 1e-12)
}

func TestTrimmingByHand(t *testing.T) {
	c := paired(repeat(10, 5), []float64{110, 12, 14, 13, 3}, false, 1, Confidence)
	assert.InDelta(t, 0.3, c.Delta, 1e-12)
	// Winsorized, the differences are 2 2 3 4 4, whose squares about their mean sum to 4.
	assert.InDelta(t, math.Sqrt(4.0/(3*2)), yuenError([]float64{2, 3, 4}, 1), 1e-12)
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
		j := Judge([]Test{test.Test}, DefaultThreshold.Rule())[0]
		assert.Equal(t, test.verdict, j.Verdict, name)
		assert.Equal(t, test.cleared, j.Cleared, name)
	}
}
