package gobench

import (
	"cmp"
	"math"
	"slices"
)

const (
	// tolerance is the factor within which two ratios of head to base are the same.
	tolerance = 1.15
	// farthest is the factor within which some short run must give the time of a full one.
	// Beyond it the two measure different work, such as set-up, even if their ratios agree.
	farthest = 3
)

// support counts the ways, of two, in which some full-length pairs agree with the
// benchmark's short ones: by each side's fastest run, and by the typical pair. The first
// holds up when the machine slows a run now and then, the second when it does for long.
func (b *Benchmark) support(full []pair, noise float64) (ways int) {
	for _, p := range []pair{fastest(full), typical(full)} {
		if b.agrees(p, noise) {
			ways++
		}
	}
	return ways
}

// agrees reports whether the benchmark's short pairs show what a full-length one does.
func (b *Benchmark) agrees(full pair, noise float64) bool {
	if !b.method.short {
		return false
	}
	for side, times := range valuesOf(b.spare, secPerOp) {
		if t := full[side][secPerOp]; times != nil && (t < slices.Min(times)/farthest || t > slices.Max(times)*farthest) {
			return false
		}
	}
	short := typical(b.spare)
	// A reading that flatters a head which is not slower anyway has no regression to
	// show. It is not worth taking again if noise can explain it.
	slack := tolerance
	if slowdown := change(short, secPerOp); change(full, secPerOp) < slowdown && slowdown <= tolerance {
		slack = max(slack, noise)
	}
	return alike(short, full, slack)
}

// alike reports whether two pairs have the same ratio of head to base in every unit, to
// within a factor. For memory, which the machine's noise does not move, that is [tolerance].
func alike(a, b pair, slack float64) bool {
	for unit := range b[head] {
		within := slack
		if _, ok := grain[unit]; ok {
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
	values := valuesOf([]pair{p}, unit)
	if values[base] == nil || values[base][0] == values[head][0] {
		return 1
	}
	return (values[head][0] + grain[unit]) / (values[base][0] + grain[unit])
}

// fastest returns the run of each side that took the least time, and so was least disturbed.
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
// such pairs, it takes the mean.
func typical(pairs []pair) pair {
	middle := pair{{}, {}}
	for unit := range fastest(pairs)[head] {
		whole := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return valuesOf([]pair{p}, unit)[base] == nil })
		slices.SortFunc(whole, func(a, b pair) int { return cmp.Compare(change(a, unit), change(b, unit)) })
		if n := len(whole); n > 0 {
			for side := range middle {
				middle[side][unit] = (whole[(n-1)/2][side][unit] + whole[n/2][side][unit]) / 2
			}
		}
	}
	return middle
}
