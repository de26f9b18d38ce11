// Package stats turns samples into changes, intervals and verdicts.
//
// Samples must be finite, and are never modified. No result is NaN, but some are
// infinite: a bound that too few samples cannot give, and any change from zero.
// Pass such figures through [Finite] on their way to JSON.
package stats

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is the level of an interval unless something says otherwise.
const Confidence = 0.95

// An Estimate is a figure with its interval, which too few samples leave unbounded.
type Estimate struct{ Value, Low, High float64 }

// Bounded reports whether the estimate has an interval.
func (e Estimate) Bounded() bool { return Finite(e.Low) != nil && Finite(e.High) != nil }

// MarshalJSON writes null for an unbounded end.
func (e Estimate) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Value *float64 `json:"value"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
	}{Finite(e.Value), Finite(e.Low), Finite(e.High)})
}

// Median returns the middle of samples, or 0 if there are none.
func Median(samples []float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	s := slices.Sorted(slices.Values(samples))
	low, high := s[(len(s)-1)/2], s[len(s)/2]
	return low + (high-low)/2
}

// Summarize returns the median and the interval that benchstat shows for
// samples, or nil if there are none. The interval needs six.
func Summarize(samples []float64) *Estimate {
	if len(samples) == 0 {
		return nil
	}
	s := benchmath.AssumeNothing.Summary(sorted(samples), Confidence)
	return &Estimate{s.Center, s.Lo, s.Hi}
}

func sorted(samples []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
}

// A Change is how new samples differ from old ones.
type Change struct {
	Old, New  float64 // typical figures, of which Delta is the change
	Delta     float64 // 0.1 is 10% more
	Low, High float64 // the interval of Delta, which always holds it
	P         float64 // two-sided, for this change alone
	N         int     // pairs, or samples on the smaller side
}

// unknown returns the change of medians, with no evidence for it yet.
func unknown(before, after []float64) Change {
	c := Change{
		Old: Median(before), New: Median(after),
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
	return !slices.ContainsFunc(slices.Concat(before, after), func(x float64) bool { return x <= 0 })
}

// holm corrects a family's p-values so that, in rejecting those at or below some alpha,
// the chance of even one false rejection is at most alpha.
func holm(family []*Judgement) {
	slices.SortFunc(family, func(a, b *Judgement) int { return cmp.Compare(a.Adjusted, b.Adjusted) })
	highest := 0.0
	for rank, j := range family {
		highest = max(highest, min(1, j.Adjusted*float64(len(family)-rank)))
		j.Adjusted = highest
	}
}

// Finite returns x for JSON, which has no infinities: they become null.
func Finite(x float64) *float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return nil
	}
	return &x
}
