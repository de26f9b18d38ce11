package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Point is one run's figure, as the mean of its rounds' log ratios.
type Point struct {
	Log      float64
	Variance float64 // of Log, judging by the rounds alone
	Rounds   int
	Machine  string // the kind that it was measured on
}

// Ratio returns the point for samples over reference, which are paired by round.
// It reports false if there is no round, or a figure that is not above zero.
func Ratio(reference, samples []float64) (Point, bool) {
	n := min(len(reference), len(samples))
	if n == 0 || !positive(reference, samples) {
		return Point{}, false
	}
	logs := make([]float64, n)
	for i := range logs {
		logs[i] = math.Log(samples[i] / reference[i])
	}
	p := Point{Log: stat.Mean(logs, nil), Rounds: n}
	if n > 1 {
		p.Variance = max(0, stat.Variance(logs, nil)) / float64(n)
	}
	return p, true
}

// A Step is a sudden change in the level of a series of points.
type Step struct {
	At    int     // the first point at the new level
	Delta float64 // 0.1 is 10% more
	// NewMachine says that a change of machine could explain the step, which then
	// counts for nothing.
	NewMachine bool
}

// A Trend is the shape of a series of points.
type Trend struct {
	Steps []Step // those past the threshold
	// Levels has the fitted log ratio of each point. It moves only where the
	// evidence is significant, by steps of any size or along a slope.
	Levels []float64
	// Margin is the half-width, as a log ratio, of the interval of the change
	// from the first level to the last. It is infinite for want of points.
	Margin float64
}

// FindTrend fits points, in order of time, as flat stretches or as one slope.
// Family is the number of series being examined, for the correction.
func FindTrend(points []Point, threshold float64, family int) Trend {
	s := newSeries(points)
	trend := Trend{Levels: slices.Clone(s.y), Margin: math.Inf(1)}
	n := len(points)
	if n < 2 {
		return trend
	}
	alpha := Alpha / float64(family)
	noise := s.roughNoise()
	penalty := noise * (2*math.Log(float64(n)) + 4)
	cuts := s.prune(s.partition(penalty), noise, alpha/float64(n-1)) // any gap could have been chosen
	squares := s.squaresOf(cuts)
	for i := range len(cuts) - 1 {
		for j := cuts[i]; j < cuts[i+1]; j++ {
			trend.Levels[j] = s.mean(cuts[i], cuts[i+1])
		}
	}
	steps := len(cuts) - 2

	x := floats.Span(make([]float64, n), 0, 1)
	start, slope := stat.LinearRegression(x, s.y, nil, false)
	line := floats.Span(make([]float64, n), start, start+slope)
	lineSquares := math.Pow(floats.Distance(s.y, line, 2), 2)
	margin, p := s.test(slope, 1/(stat.Variance(x, nil)*float64(n-1)), lineSquares, n-2)
	switch {
	case p <= alpha && n > 2 && lineSquares+penalty <= squares+float64(max(1, steps))*penalty:
		return Trend{Levels: line, Margin: margin}
	case steps == 0:
		trend.Margin = math.Abs(slope) + margin // a slope too faint to be sure of
		return trend
	}
	trend.Margin, _ = s.test(0, 1/float64(cuts[1])+1/float64(n-cuts[steps]), squares, n-steps-1)

	// One stray run between two like levels is not two steps.
	for i := 1; i < n-1; i++ {
		before, after := trend.Levels[i-1], trend.Levels[i+1]
		if l := trend.Levels[i]; l != before && l != after && math.Abs(math.Expm1(after-before)) <= threshold &&
			(l > before) == (l > after) {
			trend.Levels[i] = before
		}
	}
	for _, cut := range cuts[1 : steps+1] {
		rise, jump := trend.Levels[cut]-trend.Levels[cut-1], s.y[cut]-s.y[cut-1]
		// A ramp is fitted as stairs too, but there most of the rise is not at the cut.
		sudden := jump/rise > 2.0/3 || math.Abs(rise-jump) < 3*math.Sqrt(2*s.within)
		if math.Abs(math.Expm1(rise)) > threshold && sudden {
			trend.Steps = append(trend.Steps, Step{cut, math.Expm1(rise), machineExplains(points[:cut], points[cut], rise)})
		}
	}
	return trend
}

// A series is points made ready for fitting. Stretches of it are half-open, and
// cuts are their bounds, from 0 to the number of points.
type series struct {
	y        []float64
	sum, sq  []float64 // running totals of y and its square
	within   float64   // the variance of a point that its rounds explain
	freedoms int       // of within
}

func newSeries(points []Point) *series {
	s := &series{sum: []float64{0}, sq: []float64{0}}
	for i, p := range points {
		s.y = append(s.y, p.Log)
		s.sum, s.sq = append(s.sum, s.sum[i]+p.Log), append(s.sq, s.sq[i]+p.Log*p.Log)
		s.within += p.Variance / float64(len(points))
		s.freedoms += p.Rounds - 1
	}
	s.within = max(s.within, 1e-10) // above the rounding of the running totals
	return s
}

func (s *series) mean(from, to int) float64 { return (s.sum[to] - s.sum[from]) / float64(to-from) }

func (s *series) squares(from, to int) float64 {
	return max(0, s.sq[to]-s.sq[from]-(s.sum[to]-s.sum[from])*s.mean(from, to))
}

func (s *series) squaresOf(cuts []int) (total float64) {
	for i := range len(cuts) - 1 {
		total += s.squares(cuts[i], cuts[i+1])
	}
	return total
}

// roughNoise estimates a point's variance from the median gap between
// neighbours, which a few steps do not disturb.
func (s *series) roughNoise() float64 {
	gaps := make([]float64, len(s.y)-1)
	for i := range gaps {
		gaps[i] = math.Abs(s.y[i+1] - s.y[i])
	}
	if len(gaps) == 1 {
		return s.within
	}
	slices.Sort(gaps)
	const medianGap = 0.954 // between two standard normal values
	deviation := gaps[(len(gaps)-1)/2] / medianGap
	return max(s.within, deviation*deviation)
}

// partition returns the cuts with the least squared error plus penalty for each.
func (s *series) partition(penalty float64) []int {
	n := len(s.y)
	cost, previous := make([]float64, n+1), make([]int, n+1)
	for to := 1; to <= n; to++ {
		cost[to] = math.Inf(1)
		for from := range to {
			if c := cost[from] + s.squares(from, to) + penalty; c < cost[to] {
				cost[to], previous[to] = c, from
			}
		}
	}
	cuts := []int{n}
	for cuts[0] > 0 {
		cuts = slices.Insert(cuts, 0, previous[cuts[0]])
	}
	return cuts
}

// prune drops the weakest cut until all that remain are significant. Enough
// cuts fit anything, so the residuals are never taken to be less than noise.
func (s *series) prune(cuts []int, noise, alpha float64) []int {
	for len(cuts) > 2 {
		freedoms := len(s.y) - len(cuts) + 1
		squares := max(s.squaresOf(cuts), noise*float64(max(1, freedoms)))
		weakest, highest := 0, alpha
		for i := 1; i < len(cuts)-1; i++ {
			a, b, c := cuts[i-1], cuts[i], cuts[i+1]
			_, p := s.test(s.mean(b, c)-s.mean(a, b), 1/float64(b-a)+1/float64(c-b), squares, freedoms)
			if p > highest {
				weakest, highest = i, p
			}
		}
		if weakest == 0 {
			break
		}
		cuts = slices.Delete(cuts, weakest, weakest+1)
	}
	return cuts
}

// test is a t-test of an estimate whose variance is weight times a point's.
//
// Runs differ by more than their rounds suggest, so a point's variance comes
// from the fit's residual squares, with the rounds as a floor. A few runs leave
// too few residuals to show anything, so an estimate also counts if it stands
// out from a generous multiple of the rounds' noise.
func (s *series) test(estimate, weight, squares float64, freedoms int) (margin, p float64) {
	const generous = 4 * 4
	variance := max(s.within, squares/float64(max(1, freedoms)))
	margin, p = math.Inf(1), 1
	if freedoms > 0 {
		margin, p = student(estimate, math.Sqrt(variance*weight), freedoms, Confidence)
	}
	if rounds := s.freedoms / len(s.y); rounds > 0 && variance <= generous*s.within {
		m, q := student(estimate, math.Sqrt(generous*s.within*weight), freedoms+rounds, Confidence)
		margin, p = min(margin, m), min(p, q)
	}
	return margin, p
}
