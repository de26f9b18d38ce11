package gate

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
)

// A duel is one Go benchmark, before and after a change, as a [Benchmark].
type duel struct {
	pkg, key, name string // key is the package's on both sides
	label          string
	sides          [2]*duellist // nil for one that lacks it
	gobench.Plan

	rounds  int
	order   [2]int
	metrics []*metric
}

// A duellist is one side of a duel.
type duellist struct {
	gobench.Binary
	err error // why it is out: it failed or was skipped
}

// A metric is a duel's samples in one unit.
type metric struct {
	unit     string
	declared map[string]string
	samples  [2][]float64
}

func (s *duellist) runs() bool { return s != nil && s.err == nil }

func (s *duellist) failed() bool {
	return s != nil && s.err != nil && !errors.Is(s.err, gobench.ErrSkipped)
}

func (d *duel) Counts() bool { return d.sides[base].runs() && d.sides[head].runs() }

func (d *duel) Cost() time.Duration { return 0 }

// hiddenByFailure reports whether a side never reached the benchmark, because its
// parent or its whole package failed there.
func (d *duel) hiddenByFailure(all []*duel, side int) bool {
	return slices.ContainsFunc(all, func(other *duel) bool {
		return other.key == d.key && other.sides[side].failed() && (other.name == "" || strings.HasPrefix(d.name, other.name+"/"))
	})
}

// plan gives both sides the same number of iterations, so that whatever is spread
// over them is spread alike. It is the number that suits the slower.
func (d *duel) plan(ctx context.Context) {
	d.N = math.MaxInt
	for _, s := range d.sides {
		var own gobench.Plan
		own, s.err = s.Plan(ctx, d.name)
		d.N, d.Parallel = min(d.N, own.N), d.Parallel || own.Parallel
	}
}

// round runs each side once.
func (d *duel) round(ctx context.Context, cpu int, rng *rand.Rand) {
	// Of each two rounds, a coin picks the one in which the base goes first.
	if d.rounds++; d.rounds%2 == 1 {
		first := rng.IntN(2)
		d.order = [2]int{first, 1 - first}
	} else {
		slices.Reverse(d.order[:])
	}
	// At a fixed length, a little more garbage could mean a whole extra collection in every run.
	n := max(min(d.N, 2), int(math.Round(float64(d.N)*(0.75+rng.Float64()/2))))
	at := &gobench.Placement{CPU: cpu}
	if d.Parallel {
		at = nil
	}
	var figures [2][]gobench.Figure
	start := time.Now()
	for _, side := range d.order {
		figures[side], d.sides[side].err = d.sides[side].Run(ctx, at, d.name, n)
	}
	d.Correct(time.Since(start), figures[:]...)
	for _, after := range figures[head] {
		if i := slices.IndexFunc(figures[base], func(f gobench.Figure) bool { return f.Unit == after.Unit }); i >= 0 {
			d.add(figures[base][i], after)
		}
	}
}

func (d *duel) add(before, after gobench.Figure) {
	m := d.metric(after.Unit)
	if m == nil {
		m = &metric{unit: after.Unit, declared: map[string]string{}}
		maps.Copy(m.declared, before.Declared)
		maps.Copy(m.declared, after.Declared)
		d.metrics = append(d.metrics, m)
	}
	m.samples = [2][]float64{append(m.samples[base], before.Value), append(m.samples[head], after.Value)}
}

func (d *duel) metric(unit string) *metric {
	if i := slices.IndexFunc(d.metrics, func(m *metric) bool { return m.unit == unit }); i >= 0 {
		return d.metrics[i]
	}
	return nil
}

// Measures leaves out B/s where it only restates the time.
func (d *duel) Measures() (measures []compare.Measure) {
	for _, m := range d.metrics {
		if m.unit != "B/s" || d.metric("sec/op") == nil {
			test := compare.PairedTest(m.unit, m.declared, m.samples[base], m.samples[head])
			measures = append(measures, compare.Measure{Name: d.label, Package: d.pkg, Unit: m.unit, Test: test})
		}
	}
	return measures
}
