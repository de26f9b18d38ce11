package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Paired compares samples whose indexes are rounds, by a t-test on the rounds'
// log ratios. Delta is their geometric mean. Rounds that one side lacks are ignored.
//
// Zero has no logarithm, so if any sample is zero or less the test is on the
// rounds' differences, as a share of the old mean.
func Paired(before, after []float64, confidence float64) Change {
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
	mean, deviation := stat.MeanStdDev(differences, nil)
	margin, p := student(mean, deviation/math.Sqrt(float64(n)), n-1, confidence)
	c.Delta, c.Low, c.High, c.P = delta(mean), delta(mean-margin), delta(mean+margin), p
	return c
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
	return stderr * t.Quantile((1+confidence)/2), 2 * t.Survival(math.Abs(estimate)/stderr)
}
