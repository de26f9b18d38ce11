package gobench

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// These are all factors.
const (
	// tolerance is how far apart two ratios of head to base may be, and be the same.
	tolerance = 1.15
	// alarming is a slowdown that is never put down to the machine without another run.
	alarming = 1.25
	// mostNoise is the most that is put down to the machine, however noisy it is seen to be.
	mostNoise = 1.6
	// Some short run must come within farthest of a full one's time. Beyond that the two
	// measure different work, such as set-up, even if their ratios agree.
	farthest = 3
)

// trusted reports whether the readings bear out the short runs.
func (b *Benchmark) trusted() bool {
	return b.agrees(b.readings) && b.standsForReadings(typical(b.spare), b.readings)
}

// agrees reports whether the benchmark's short pairs show what some at full length do.
// The machine only ever slows a run, so each side's fastest is the one to believe.
func (b *Benchmark) agrees(full []pair) bool {
	if !b.method.short {
		return false
	}
	best := fastest(full)
	for side, times := range valuesOf(b.spare, secPerOp) {
		if t := best[side][secPerOp]; times != nil && (t < slices.Min(times)/farthest || t > slices.Max(times)*farthest) {
			return false
		}
	}
	// A head that is slow only at full length looks innocent beside a base that the machine
	// slowed as much. So where the head is slow at full length, the base must run twice.
	if len(full) == 1 && best[head][secPerOp] > alarming*fastest(b.spare)[head][secPerOp] {
		return false
	}
	// One side may have had a quiet moment that the other never gets, so the
	// middle one of an odd number of pairs will do too.
	short, whole := typical(b.spare), full[len(full)-1][head] != nil
	return alike(short, best, tolerance) || whole && len(full)%2 == 1 && alike(short, typical(full), tolerance)
}

// standsForReadings reports whether no more than noise lies between the readings and a pair
// that was taken by a shortcut. If not, the earlier benchmarks may matter. full has the
// readings, and any other runs at full length.
func (b *Benchmark) standsForReadings(shortcut pair, full []pair) bool {
	read, few := typical(b.readings), len(b.readings) < fewReadings
	if few { // too few to have a typical one
		read = fastest(b.readings)
	}
	if len(b.readings) == 1 { // whose base may have been slowed
		read[base] = maps.Clone(read[base])
		read[base][secPerOp] = fastest(full)[base][secPerOp]
	}
	if slowdown := change(read, secPerOp); slowdown < change(shortcut, secPerOp) || few && slowdown < alarming {
		return alike(shortcut, read, b.noise())
	}
	return alike(shortcut, read, tolerance)
}

// noise returns the factor by which the machine alone may have moved a ratio. It goes by
// how far apart runs of the same code have been: the suite's short ones, and these readings.
func (b *Benchmark) noise() float64 {
	short := []float64{1}
	for _, other := range b.pkg.Benchmarks {
		if other.method.short {
			short = append(short, spread(other.spare))
		}
	}
	slices.Sort(short)
	return min(max(tolerance, short[len(short)*3/4], spread(b.readings)), mostNoise)
}

// spread returns the slowest run over the fastest, on the side where that is more.
func spread(pairs []pair) float64 {
	most := 1.0
	for _, times := range valuesOf(pairs, secPerOp) {
		if times != nil {
			most = max(most, slices.Max(times)/slices.Min(times))
		}
	}
	return most
}

// alike reports whether two pairs have the same ratio of head to base in every unit, to
// within a factor. For memory, which the machine's noise does not move, that is [tolerance].
func alike(a, b pair, slack float64) bool {
	for unit := range b[head] {
		within := slack
		if grain[unit] > 0 {
			within = tolerance
		}
		if x, y := change(a, unit), change(b, unit); x != y && !(math.Abs(math.Log(x/y)) <= math.Log(within)) {
			return false
		}
	}
	return true
}

// grain is added to figures that go test rounds down, so that 0 and 1 are not worlds apart.
var grain = map[string]float64{"allocs/op": 1, "B/op": 16}

// change returns the ratio of head to base, or 1 if a side lacks the unit.
func change(p pair, unit string) float64 {
	before, after := p[base][unit], p[head][unit]
	if !p.has(unit) || before == after {
		return 1
	}
	return (after + grain[unit]) / (before + grain[unit])
}

// fastest returns the run of each side that took the least time.
func fastest(pairs []pair) (best pair) {
	for _, p := range pairs {
		for side, run := range p {
			if run != nil && (best[side] == nil || run[secPerOp] < best[side][secPerOp]) {
				best[side] = run
			}
		}
	}
	return best
}

// typical returns, in each unit, the figures of the pair with the median ratio. Of two
// such pairs, it takes the lower.
func typical(pairs []pair) pair {
	middle := pair{{}, {}}
	pairs = slices.Clone(pairs)
	for unit := range fastest(pairs)[head] {
		slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(change(a, unit), change(b, unit)) })
		if p := pairs[(len(pairs)-1)/2]; p.has(unit) {
			middle[base][unit], middle[head][unit] = p[base][unit], p[head][unit]
		}
	}
	return middle
}
