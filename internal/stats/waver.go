package stats

import (
	"math"
	"slices"
)

// Wavers reports whether the test is of a count that takes only two neighbouring
// whole numbers, and both of them on one side. That is how go test prints a mean
// that lies near a whole number, so the sides may differ by next to nothing.
func (t Test) Wavers() bool {
	if !t.Count || t.Exact || len(t.Old) == 0 || len(t.New) == 0 || constant(t.Old) && constant(t.New) {
		return false
	}
	all := slices.Concat(t.Old, t.New)
	low := math.Floor(slices.Min(all))
	return !slices.ContainsFunc(all, func(count float64) bool { return count != low && count != low+1 })
}
