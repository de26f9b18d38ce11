package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Paired compares samples whose indexes are rounds, by a t-test on the rounds'
// log ratios. Delta is their geometric mean. Rounds that one side lacks are ignored.
//
// Zero has no logarithm, so if any sample is zero or less the test is on the
// rounds' differences, as a share of the old mean.
func Paired(before, after []float64, confidence float64) Change {
	return trimmedPaired(before, after, 0, confidence)
}

// trimmedPaired is [Paired] without the trim highest and trim lowest rounds.
func trimmedPaired(before, after []float64, trim int, confidence float64) Change {
	n := min(len(before), len(after))
	before, after = before[:n], after[:n]
	c := unknown(before, after)
	if n < 2 {
		if n == 1 && positive(before, after) {
			c.Delta = after[0]/before[0] - 1
		}
		return c
	}

	difference := func(i int) float64 { return math.Log(after[i] / before[i]) }
	delta := math.Expm1
	if !positive(before, after) {
		base := stat.Mean(before, nil)
		difference = func(i int) float64 { return after[i] - before[i] }
		delta = func(d float64) float64 { return relative(d, base) }
	}
	differences := make([]float64, n)
	for i := range differences {
		differences[i] = difference(i)
	}
	mean, stderr := trimmedMean(differences, trim)
	// Yuen has n-2*trim-1 degrees of freedom, but far out in the tail, where a large
	// family is judged, that errs up to twice as often as it claims.
	margin, p := student(mean, stderr, n-3*trim-1, confidence)
	c.Delta, c.Low, c.High, c.P = delta(mean), delta(mean-margin), delta(mean+margin), p
	return c
}

// trimmedMean returns the mean of xs without the trim values at each end, and
// Yuen's standard error, in which those count as the nearest that is kept. It
// overwrites xs.
func trimmedMean(xs []float64, trim int) (mean, stderr float64) {
	slices.Sort(xs)
	kept := xs[trim : len(xs)-trim]
	for i := range trim {
		xs[i], xs[len(xs)-1-i] = kept[0], kept[len(kept)-1]
	}
	squares := stat.Variance(xs, nil) * float64(len(xs)-1)
	return stat.Mean(kept, nil), math.Sqrt(squares / float64(len(kept)*(len(kept)-1)))
}

// student returns the half-width of an estimate's interval, and the two-sided
// p-value of its being zero.
func student(estimate, stderr float64, freedom int, confidence float64) (margin, p float64) {
	if !(stderr > 0) { // rounding can leave the variance of equal samples below zero
		if estimate == 0 {
			return 0, 1
		}
		return 0, 0
	}
	t := distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}
	return stderr * quantile(t, (1+confidence)/2), 2 * t.Survival(math.Abs(estimate)/stderr)
}

// quantiles are kept, since each is found by a search, and a report asks for
// the same one many thousand times.
var quantiles sync.Map

func quantile(t distuv.StudentsT, p float64) float64 {
	key := [2]float64{t.Nu, p}
	q, ok := quantiles.Load(key)
	if !ok {
		q = t.Quantile(p)
		quantiles.Store(key, q)
	}
	return q.(float64)
}
