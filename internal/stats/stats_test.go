package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// noisy returns n samples around center, with a log deviation of noise.
func noisy(rng *rand.Rand, n int, center, noise float64) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = center * math.Exp(noise*rng.NormFloat64())
	}
	return samples
}

func repeat(v float64, n int) []float64 { return slices.Repeat([]float64{v}, n) }

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func TestPairedByHand(t *testing.T) {
	// Log ratios 0.1, 0.2 and 0.3: t = 2√3 on 2 degrees, where p = 1 - t/√(t²+2).
	c := paired([]float64{1, 10, 100}, []float64{math.Exp(0.1), 10 * math.Exp(0.2), 100 * math.Exp(0.3)}, true, 0, 0.95)
	assert.InDelta(t, math.Expm1(0.2), c.Delta, 1e-12)
	assert.InDelta(t, 1-math.Sqrt(12.0/14), c.P, 1e-9)
	assert.InDelta(t, math.Expm1(0.2+4.302653*0.1/math.Sqrt(3)), c.High, 1e-6)
}

func TestHolm(t *testing.T) {
	a, b, c, d := Judgement{Adjusted: 0.04}, Judgement{Adjusted: 0.01}, Judgement{Adjusted: 0.03}, Judgement{Adjusted: 0.9}
	holm([]*Judgement{&a, &b, &c, &d})
	assert.InDeltaSlice(t, []float64{0.09, 0.04, 0.09, 0.9}, []float64{a.Adjusted, b.Adjusted, c.Adjusted, d.Adjusted}, 1e-12)
}

func TestCriticalU(t *testing.T) {
	// One more than the two-sided 5% values in tables of the U-test.
	for _, c := range [][3]int{{3, 3, 0}, {4, 4, 1}, {5, 8, 7}, {10, 10, 24}, {20, 20, 128}, {10, 1, 0}} {
		assert.Equal(t, c[2], criticalU(c[0], c[1], 0.025), c)
	}
	assert.InDelta(t, criticalU(50, 50, 0.025), criticalU(50, 51, 0.025), 25)
}

func TestIntervalsCover(t *testing.T) {
	const trials = 1000
	for name, test := range map[string]Test{
		"paired": {Paired: true}, "unpaired": {}, "paired means": {Paired: true, Mean: true}, "unpaired means": {Mean: true},
	} {
		rng, covered := seeded(), 0
		for range trials {
			test.Old, test.New = noisy(rng, 10, 100, 0.05), noisy(rng, 10, 200, 0.05)
			if c, _ := test.measure(0.95, 0); c.Low <= 1 && 1 <= c.High {
				covered++
			}
		}
		assert.InDelta(t, 0.955, float64(covered)/trials, 0.025, name)
	}
}

func TestVerdicts(t *testing.T) {
	rng := seeded()
	base := noisy(rng, 10, 100, 0.005)
	tests := map[string]struct {
		Test
		want Verdict
	}{
		"slower":              {Test{Old: base, New: noisy(rng, 10, 120, 0.005)}, Worse},
		"faster":              {Test{Old: base, New: noisy(rng, 10, 80, 0.005)}, Better},
		"more throughput":     {Test{Old: base, New: noisy(rng, 10, 120, 0.005), HigherIsBetter: true}, Better},
		"less throughput":     {Test{Old: base, New: noisy(rng, 10, 80, 0.005), HigherIsBetter: true}, Worse},
		"under the threshold": {Test{Old: base, New: noisy(rng, 10, 103, 0.005)}, Same},
		"noise":               {Test{Old: base, New: noisy(rng, 10, 100, 0.3)}, Unsure},
		"one sample":          {Test{Old: []float64{1}, New: []float64{2}}, Unsure},
		"one equal sample":    {Test{Old: []float64{1}, New: []float64{1}}, Unsure},
		"ties against one":    {Test{Old: repeat(2, 10), New: []float64{1}}, Unsure},
		"no samples":          {Test{Old: base}, Unsure},
		"constant":            {Test{Old: repeat(7, 10), New: repeat(7, 10)}, Same},
		"constant, slower":    {Test{Old: repeat(7, 10), New: repeat(9, 10)}, Worse},
		"0 to 1 allocations":  {Test{Old: []float64{0}, New: []float64{1}, Count: true}, Worse},
		"1 to 0 allocations":  {Test{Old: repeat(1, 3), New: repeat(0, 3), Count: true}, Better},
		"0 to 0 allocations":  {Test{Old: []float64{0}, New: []float64{0}, Count: true}, Same},
		"background":          {Test{Old: repeat(0, 10), New: noisy(rng, 10, 0.01, 0.1), Count: true}, Same},
		"0 to varying bytes":  {Test{Old: repeat(0, 10), New: noisy(rng, 10, 64, 0.1), Count: true}, Worse},
		"exactly 5%":          {Test{Old: []float64{20}, New: []float64{21}, Count: true}, Same},
		"negative, rising":    {Test{Old: repeat(-10, 10), New: repeat(-5, 10)}, Worse},
	}
	for name, test := range tests {
		for _, test.Paired = range []bool{false, true} {
			r := Judge([]Test{test.Test}, Threshold(0.05).Rule())[0]
			assert.Equal(t, test.want, r.Verdict, "%s, paired %t", name, test.Paired)
			assert.True(t, r.Low <= r.Delta && r.Delta <= r.High && r.P >= 0 && r.Adjusted <= 1, "%s: %+v", name, r)
		}
	}
}

func TestNeedIsEnough(t *testing.T) {
	judge := func(n int) Judgement {
		rng := seeded()
		family := make([]Test, 40)
		for i := range family {
			family[i] = Test{Old: noisy(rng, n, 100, 0.01), New: noisy(rng, n, 200, 0.01)}
		}
		return Judge(family, Threshold(0.05).Rule())[0]
	}
	assert.Equal(t, 7, judge(6).Need)
	assert.Equal(t, Worse, judge(7).Verdict)
}

func TestJudgeAcrossManyBenchmarks(t *testing.T) {
	const trials = 60
	rng, found, alarms := seeded(), 0, 0
	for range trials {
		family := []Test{{Old: noisy(rng, 10, 100, 0.05), New: noisy(rng, 10, 120, 0.05)}}
		for range 35 {
			family = append(family, Test{Old: noisy(rng, 10, 100, 0.05), New: noisy(rng, 10, 100, 0.05)})
		}
		results := Judge(family, Threshold(0.01).Rule())
		if results[0].Verdict == Worse {
			found++
		}
		if slices.ContainsFunc(results[1:], func(r Judgement) bool { return r.Verdict == Worse }) {
			alarms++
		}
	}
	assert.GreaterOrEqual(t, found, trials-2)
	assert.LessOrEqual(t, alarms, 3)
}

func TestThreshold(t *testing.T) {
	for text, want := range map[string]Threshold{"5%": 0.05, "5": 0.05, "2.5 %": 0.025, "0.5%": 0.005, "0": 0} {
		var got Threshold
		assert.NoError(t, got.Set(text))
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-5%", "NaN", "Inf%", "five", "2,5"} {
		assert.Error(t, new(Threshold).Set(text), text)
	}
	assert.ErrorContains(t, new(Threshold).Set("0.05"), "5% or 0.05%")
}
