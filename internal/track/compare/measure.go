package compare

import (
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Measure is the old and new samples of one benchmark in one unit.
type Measure struct {
	Name    string
	Package string
	Unit    string // in base units, such as sec/op
	Test    stats.Test
}

// Paired returns the measures of two series that were timed in the same rounds,
// under the name of the second. It leaves out any unit that a side lacks, and
// MB/s, which only restates the time.
func Paired(before, after record.Series) []Measure {
	if len(after.Samples) == 0 {
		return nil
	}
	var measures []Measure
	for _, u := range after.Samples[0].Units() {
		old, unit := tidy(before.Values(u), u)
		recent, _ := tidy(after.Values(u), u)
		if old != nil && recent != nil && u != record.MBPerSec {
			test := PairedTest(unit, nil, old, recent)
			measures = append(measures, Measure{Name: matrix.Name(after.Cell, after.Contender), Unit: unit, Test: test})
		}
	}
	return measures
}

// PairedTest returns the test of samples whose indexes are rounds. unit is in base
// units, and declared is what any "Unit" lines say of it.
func PairedTest(unit string, declared map[string]string, before, after []float64) stats.Test {
	t := newTest(unit, declared, before, after)
	t.Paired = true
	return t
}

// tidy converts values to base units, as benchstat does.
func tidy(values []float64, u record.Unit) ([]float64, string) {
	factor, unit := benchunit.Tidy(1, string(u))
	values = slices.Clone(values)
	for i := range values {
		values[i] *= factor
	}
	return values, unit
}

// newTest returns the test for a unit, given what "Unit" lines declare of it.
func newTest(unit string, declared map[string]string, before, after []float64) stats.Test {
	t := stats.Test{Old: before, New: after, Exact: declared["assume"] == "exact"}
	switch unit {
	case "allocs/op":
		t.Count = true
	case "B/op":
		// Pools and growing buffers make bytes vary between runs, and a sample or
		// two cannot show that these do not.
		const enough = 3
		t.Count = max(len(before), len(after)) >= enough || slices.Equal(before, after)
	}

	amount, per, _ := strings.Cut(unit, "/")
	kind := amount[strings.LastIndexAny(amount, "-_")+1:] // "sec" of "p99-sec"
	switch better := declared["better"]; {
	case better == "higher", better == "lower":
		t.HigherIsBetter = better == "higher"
	case per == "s", per == "sec":
		t.HigherIsBetter = true
	case per == "op", slices.Contains([]string{"sec", "s", "ms", "us", "µs", "B", "bytes", "allocs"}, kind):
	default:
		t.Undirected = true
	}
	return t
}
