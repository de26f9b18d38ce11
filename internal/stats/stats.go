// Package stats turns samples into changes, intervals and verdicts.
//
// Samples must be finite, and are never modified. No result is NaN, but some are
// infinite: a bound that too few samples cannot give, and any change from zero.
// Pass such figures through [Finite] on their way to JSON.
package stats

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is the level of an interval unless something says otherwise.
const Confidence = 0.95

// A Summary is a median and its interval, which is infinite below six samples.
type Summary struct {
	Median, Low, High float64
}

// Summarize returns the figures that benchstat shows for samples.
func Summarize(samples []float64) Summary {
	if len(samples) == 0 {
		return Summary{Low: math.Inf(-1), High: math.Inf(1)}
	}
	s := benchmath.AssumeNothing.Summary(sorted(samples), Confidence)
	return Summary{Median: s.Center, Low: s.Lo, High: s.Hi}
}

func sorted(samples []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
}

// A Change is how new samples differ from old ones.
type Change struct {
	Old, New  float64 // medians
	Delta     float64 // 0.1 is 10% more
	Low, High float64 // the interval of Delta, which always holds it
	P         float64 // two-sided, for this change alone
	N         int     // pairs, or samples on the smaller side
}

// unknown returns the change of medians, with no evidence for it yet.
func unknown(before, after []float64) Change {
	c := Change{
		Old: Summarize(before).Median, New: Summarize(after).Median,
		Low: math.Inf(-1), High: math.Inf(1), P: 1,
		N: min(len(before), len(after)),
	}
	if c.N > 0 {
		c.Delta = relative(c.New-c.Old, c.Old)
	}
	return c
}

// relative returns a difference as a share of base, keeping its sign.
func relative(difference, base float64) float64 {
	if difference == 0 || math.IsInf(difference, 0) {
		return difference
	}
	return difference / math.Abs(base)
}

// positive reports whether all the samples have logarithms.
func positive(before, after []float64) bool {
	return slices.Min(before) > 0 && slices.Min(after) > 0
}

// Holm adjusts p-values so that, in rejecting those at or below some alpha, the
// chance of even one false rejection is at most alpha.
func Holm(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	adjusted := make([]float64, len(p))
	highest := 0.0
	for rank, i := range order {
		highest = max(highest, min(1, p[i]*float64(len(p)-rank)))
		adjusted[i] = highest
	}
	return adjusted
}

// Finite returns x for JSON, which has no infinities: they become null.
func Finite(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
