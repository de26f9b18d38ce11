package compare

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"
	"gonum.org/v1/gonum/floats"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Samples returns the comparisons, not yet judged, of two subjects' samples. Their mean
// times are the second reading of their times, and not a comparison of their own.
func Samples(name string, before, after []record.Sample) (all []Comparison) {
	for _, u := range []record.Unit{record.NsPerOp, record.CPUNsPerOp, record.BytesPerOp, record.AllocsPerOp} {
		old, recent, unit := figures(before, after, u)
		if old == nil || recent == nil {
			continue
		}
		test := Units{}.Test(unit, old, recent)
		if u == record.NsPerOp {
			test.OldMeans, test.NewMeans, _ = figures(before, after, record.MeanNsPerOp)
		}
		all = append(all, Comparison{Name: name, Unit: unit, Test: test})
	}
	return all
}

// A Percentile is a point of a benchmark's latency, as the median over its rounds. It
// is shown and not judged: a tail is too noisy for that, and the mean counts it already.
type Percentile struct {
	Name string  `json:"name"`
	Unit string  `json:"unit"` // such as p99-sec
	Old  float64 `json:"old"`
	New  float64 `json:"new"`
}

// AddPercentiles adds any percentiles that two subjects' samples have.
func (o *Outcome) AddPercentiles(name string, before, after []record.Sample) {
	for _, u := range []record.Unit{"p50-ns", "p95-ns", "p99-ns"} {
		if old, recent, unit := figures(before, after, u); old != nil && recent != nil {
			o.Percentiles = append(o.Percentiles, Percentile{name, unit, stats.Median(old), stats.Median(recent)})
		}
	}
}

// figures returns each side's values in base units, or nil if one of its samples lacks the unit.
func figures(before, after []record.Sample, u record.Unit) (old, recent []float64, unit string) {
	factor, unit := benchunit.Tidy(1, string(u))
	old, recent = record.Series{Samples: before}.Values(u), record.Series{Samples: after}.Values(u)
	floats.Scale(factor, old)
	floats.Scale(factor, recent)
	return old, recent, unit
}

// Units is what the "Unit" lines of one or more outputs declare: by unit, and then by key.
// A later output overrules an earlier.
type Units []map[string]map[string]string

func (u Units) declared(unit, key string) (value string) {
	for _, lines := range u {
		value = cmp.Or(lines[unit][key], value)
	}
	return value
}

// Test returns the test of samples in a base unit, such as sec/op.
func (u Units) Test(unit string, before, after []float64) stats.Test {
	t := stats.Test{Old: before, New: after, Exact: u.declared(unit, "assume") == "exact"}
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
	switch better := u.declared(unit, "better"); {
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
