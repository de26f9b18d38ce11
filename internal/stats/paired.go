package stats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// paired compares samples whose indexes are rounds, by a t-test on the rounds' log
// ratios, where Old and New are geometric means; or else on their differences, where
// they are plain means. It sets aside the trim rounds at each end in which the sides
// differ most, and ignores rounds that one side lacks.
func paired(before, after []float64, logs bool, trim int, confidence float64) Change {
	n := min(len(before), len(after))
	c := unknown(before[:n], after[:n])
	if n < 2 {
		return c
	}
	differences := floats.SubTo(make([]float64, n), after[:n], before[:n])
	if logs {
		for i := range n {
			differences[i] = math.Log(after[i] / before[i])
		}
	}
	olds := slices.Clone(before[:n])
	stat.SortWeighted(differences, olds) // each stays with its round
	differences, olds = differences[trim:n-trim], olds[trim:n-trim]
	mean := stat.Mean(differences, nil)
	// Yuen has n-2*trim-1 degrees of freedom, but far out in the tail, where a large
	// family is judged, that errs up to twice as often as it claims.
	margin, p := student(mean, yuenError(differences, trim), n-3*trim-1, confidence)
	if !logs {
		old := stat.Mean(olds, nil)
		if old > 0 && trim == 0 { // the change is a share of the old mean, which has its own error
			floats.AddScaled(differences, -mean/old, olds)
			margin, _ = student(mean, yuenError(differences, 0), n-1, confidence)
		}
		return shifted(old, mean, margin, p, n)
	}
	old := stat.GeometricMean(olds, nil)
	return Change{old, old * math.Exp(mean), math.Expm1(mean), math.Expm1(mean - margin), math.Expm1(mean + margin), p, n}
}

// yuenError returns the standard error of the mean of sorted values, from each end
// of which trim were set aside. Those count as the nearest that was kept.
func yuenError(kept []float64, trim int) float64 {
	n := len(kept)
	all := slices.Concat(slices.Repeat(kept[:1], trim), kept, slices.Repeat(kept[n-1:], trim))
	return math.Sqrt(stat.Variance(all, nil) * float64(len(all)-1) / float64(n*(n-1)))
}

// shifted returns the change from old by a difference, give or take a margin.
func shifted(old, difference, margin, p float64, n int) Change {
	low, high := relative(difference-margin, old), relative(difference+margin, old)
	return Change{old, old + difference, relative(difference, old), low, high, p, n}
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
