package stats

import (
	"math"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Unpaired compares samples taken apart. Delta, the change of medians, and P,
// from the Mann-Whitney U-test, are benchstat's.
//
// The interval holds every ratio that the same test would not reject (the
// Hodges-Lehmann interval), so it assumes no distribution. It is stretched to
// hold Delta, which is another estimate of that ratio.
func Unpaired(before, after []float64, confidence float64) Change {
	c := unknown(before, after)
	if c.N == 0 {
		return c
	}
	c.P = uTest(before, after)
	k := criticalU(len(before), len(after), (1-confidence)/2)
	if k == 0 {
		return c
	}

	shift := func(x, y float64) float64 { return (y - x) / x }
	delta := func(d float64) float64 { return d }
	if !positive(before, after) {
		shift = func(x, y float64) float64 { return y - x }
		delta = func(d float64) float64 { return relative(d, c.Old) }
	}
	xs, ys := sorted(before).Values, sorted(after).Values
	c.Low = min(c.Delta, delta(kthShift(xs, ys, k, shift)))
	c.High = max(c.Delta, delta(kthShift(xs, ys, len(xs)*len(ys)+1-k, shift)))
	return c
}

// welch compares the plain means of samples taken apart, by Welch's t-test with
// the fewest degrees of freedom that it can have.
func welch(before, after []float64, confidence float64) Change {
	c := unknown(before, after)
	if c.N < 2 {
		return c
	}
	old, oldVariance := stat.MeanVariance(before, nil)
	recent, newVariance := stat.MeanVariance(after, nil)
	if old > 0 && recent > old { // the change is a share of the old mean, whose error grows with it
		oldVariance *= recent / old * recent / old
	}
	stderr := math.Sqrt(oldVariance/float64(len(before)) + newVariance/float64(len(after)))
	margin, p := student(recent-old, stderr, c.N-1, confidence)
	return shifted(old, recent-old, margin, p, c.N)
}

func uTest(xs, ys []float64) float64 {
	return min(1, benchmath.AssumeNothing.Compare(sorted(xs), sorted(ys)).P)
}

// leastP returns the smallest p-value that the U-test can give for n and m samples.
func leastP(n, m int) float64 {
	return min(1, 2*math.Exp(-combin.LogGeneralizedBinomial(float64(n+m), float64(n))))
}

// criticalU returns how many of the lowest values of the U statistic, for n and
// m samples, have a total probability of at most tail.
func criticalU(n, m int, tail float64) int {
	const exactPairs = 2500 // beyond this the normal curve is as good
	pairs := n * m
	if pairs > exactPairs {
		deviation := math.Sqrt(float64(pairs) * float64(n+m+1) / 12)
		return max(0, int(float64(pairs)/2+distuv.UnitNormal.Quantile(tail)*deviation+0.5))
	}
	// The orderings with each U are the coefficients of the Gaussian binomial:
	// the product, for i up to n, of (1 - q^(m+i)) / (1 - q^i).
	n, m = min(n, m), max(n, m)
	ways := make([]float64, pairs/2+1)
	ways[0] = 1
	total := 1.0
	for i := 1; i <= n; i++ {
		for u := len(ways) - 1; u >= m+i; u-- {
			ways[u] -= ways[u-m-i]
		}
		for u := i; u < len(ways); u++ {
			ways[u] += ways[u-i]
		}
		total *= float64(m+i) / float64(i)
	}
	sum := 0.0
	for u, w := range ways {
		if sum += w; sum > tail*total {
			return u
		}
	}
	return len(ways)
}

// kthShift returns the kth smallest shift, from 1, over all pairs of sorted
// samples. It bisects, because the pairs of two long files would not fit in memory.
func kthShift(xs, ys []float64, k int, shift func(x, y float64) float64) float64 {
	reaches := func(limit float64) bool {
		count, j := 0, 0
		for _, x := range xs {
			for j < len(ys) && shift(x, ys[j]) <= limit {
				j++
			}
			count += j
		}
		return count >= k
	}
	low, high := shift(xs[len(xs)-1], ys[0]), shift(xs[0], ys[len(ys)-1])
	if reaches(low) {
		return low
	}
	for {
		middle := low/2 + high/2
		switch {
		case !(low < middle && middle < high):
			return high
		case reaches(middle):
			high = middle
		default:
			low = middle
		}
	}
}
