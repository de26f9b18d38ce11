package compare

import (
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Measure is the old and new samples of one benchmark in one unit.
type Measure struct {
	Name    string     `json:"name"`
	Package string     `json:"package,omitempty"`
	Unit    string     `json:"unit"` // in base units, such as sec/op
	Test    stats.Test `json:"-"`
}

// Paired returns the measures of two subjects' samples from the same rounds. Their
// mean times are the second reading of their times, and not a measure of their own.
func Paired(name string, before, after []record.Sample) (measures []Measure) {
	for _, u := range []record.Unit{record.NsPerOp, record.CPUNsPerOp, record.BytesPerOp, record.AllocsPerOp} {
		old, unit := figures(before, u)
		recent, _ := figures(after, u)
		if old == nil || recent == nil {
			continue
		}
		test := PairedTest(unit, nil, old, recent)
		if u == record.NsPerOp {
			test.OldMeans, _ = figures(before, record.MeanNsPerOp)
			test.NewMeans, _ = figures(after, record.MeanNsPerOp)
		}
		measures = append(measures, Measure{Name: name, Unit: unit, Test: test})
	}
	return measures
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
		old, unit := figures(before, u)
		if recent, _ := figures(after, u); old != nil && recent != nil {
			o.Percentiles = append(o.Percentiles, Percentile{name, unit, stats.Median(old), stats.Median(recent)})
		}
	}
}

// figures returns the samples' values in base units, or nil if any sample lacks one.
func figures(samples []record.Sample, u record.Unit) ([]float64, string) {
	values := record.Series{Samples: samples}.Values(u)
	factor, unit := benchunit.Tidy(1, string(u))
	for i := range values {
		values[i] *= factor
	}
	return values, unit
}

// PairedTest returns the test of samples whose indexes are rounds. unit is in base
// units, and declared is what any "Unit" lines say of it.
func PairedTest(unit string, declared map[string]string, before, after []float64) stats.Test {
	t := newTest(unit, declared, before, after)
	t.Paired = true
	return t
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
