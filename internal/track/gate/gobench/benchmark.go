package gobench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// A Benchmark is one that both sides run, with its samples so far.
type Benchmark struct {
	Name, Package string // as in its comparisons
	Func          string // the function that it belongs to, such as BenchmarkParse

	pkg      *testPackage
	name     string                       // as the testing package has it
	units    []string                     // in the order printed
	declared map[string]map[string]string // by "Unit" lines
	iters    int                          // in the first reading of the slower side
	readings []pair

	method  method
	cost    time.Duration
	turns   int    // the pairs of runs so far
	first   int    // the side that went first in the latest
	spare   []pair // taken by its method while that was chosen, and not yet among the samples
	samples []pair
	failed  bool
}

// figures are one run's results, by unit.
type figures map[string]float64

const secPerOp = "sec/op"

// A pair is a run of each side, one straight after the other.
type pair [2]figures

// A method is the shortcuts with which a benchmark is run. With none, a run is a reading.
type method struct {
	short  bool // about shortRun, and not the user's -benchtime
	alone  bool // without the benchmarks before it
	oneCPU bool
}

// shortRun is short enough that the two runs of a pair meet the same machine, and long
// enough to outweigh a new process's cold caches and heap.
const shortRun = 20 * time.Millisecond

// Counts reports whether the benchmark has yet to fail on either side.
func (b *Benchmark) Counts() bool { return !b.failed }

// Cost returns about how long a pair of samples takes.
func (b *Benchmark) Cost() time.Duration { return b.cost }

// Measures returns the samples so far.
func (b *Benchmark) Measures() (measures []compare.Measure) {
	for _, unit := range b.units {
		if values := valuesOf(b.samples, unit); values[base] != nil {
			test := compare.PairedTest(unit, b.declared[unit], values[base], values[head])
			measures = append(measures, compare.Measure{Name: b.Name, Package: b.Package, Unit: unit, Test: test})
		}
	}
	return measures
}

// valuesOf returns each side's values from the pairs in which both have the unit.
func valuesOf(pairs []pair, unit string) (values [2][]float64) {
	for _, p := range pairs {
		before, inBase := p[base][unit]
		if after, inHead := p[head][unit]; inBase && inHead {
			values[base], values[head] = append(values[base], before), append(values[head], after)
		}
	}
	return values
}

// Median returns the median of one side's samples in a unit that [Benchmark.Measures] has.
func (b *Benchmark) Median(side int, unit string) float64 {
	return stats.Median(valuesOf(b.samples, unit)[side])
}

// Iterations returns how many go test gave the slower side.
func (b *Benchmark) Iterations() int { return b.iters }

// Short reports whether a short run shows what one of [Benchmark.Iterations] does.
func (b *Benchmark) Short() bool { return b.method.short }

// Alone reports whether the benchmark is run without those before it.
func (b *Benchmark) Alone() bool { return b.method.alone }

// Run runs exactly n iterations on one side, on all CPUs and with some more of the test
// binary's flags, and returns the results by unit. Unless the benchmark is run
// [Benchmark.Alone], those before it run n iterations each first.
func (b *Benchmark) Run(ctx context.Context, side, n int, flags ...string) (map[string]float64, error) {
	in := b.invocation(method{alone: b.method.alone})
	in.benchtime, in.flags = fmt.Sprintf("%dx", n), flags
	return b.pkg.binaries[side].run(ctx, in).result(b.name)
}

// invocation returns how to run the benchmark by a method, on either side.
func (b *Benchmark) invocation(m method) invocation {
	in := invocation{oneCPU: m.oneCPU}
	if m.alone {
		in.only = []string{b.name}
	} else {
		in.skip = b.later()
	}
	switch {
	case m.short && m.alone:
		// Equal counts spread any set-up alike. At a fixed count, a little more garbage
		// could mean a whole extra collection in every run.
		each := max(b.readings[0][base][secPerOp], b.readings[0][head][secPerOp])
		n := shortRun.Seconds() / each * (0.75 + b.pkg.rng.Float64()/2)
		in.benchtime = fmt.Sprintf("%.0fx", min(max(n, 2), float64(b.iters)))
	case m.short && b.pkg.sides[head].benchtime() > shortRun:
		in.benchtime = shortRun.String() // a count that suits one benchmark may be far too many for another
	}
	return in
}

// benchtime returns the user's -benchtime, or 0 if that is a count.
func (s *side) benchtime() time.Duration {
	d, _ := time.ParseDuration(s.flags.testing["benchtime"])
	return d
}

// later returns the benchmarks that come after this one, as few names as will cover them.
func (b *Benchmark) later() (names []string) {
	bare, order := b.pkg.binaries[head].bare, b.pkg.order
	for _, name := range order[slices.Index(order, b.name)+1:] {
		if funcOf(name) != b.Func {
			name = funcOf(name)
		}
		if !covers(bare(name), b.name) {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// runPair runs each side once.
func (b *Benchmark) runPair(ctx context.Context, m method) (runs [2]transcript) {
	// Of each two pairs, a coin picks the one in which the base goes first.
	if b.first = 1 - b.first; b.turns%2 == 0 {
		b.first = b.pkg.rng.IntN(2)
	}
	b.turns++
	in := b.invocation(m)
	for _, side := range []int{b.first, 1 - b.first} {
		runs[side] = b.pkg.binaries[side].run(ctx, in)
	}
	return runs
}

// try runs each side by a method that may not suit the benchmark, which may then fail,
// or wait for ever for what an earlier one would have done.
func (b *Benchmark) try(ctx context.Context, m method) (p pair, runs [2]transcript, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second+4*b.pkg.readTime)
	defer cancel()
	runs = b.runPair(ctx, m)
	b.cost = runs[base].wall + runs[head].wall
	p[base], _ = runs[base].result(b.name)
	p[head], _ = runs[head].result(b.name)
	return p, runs, p[base] != nil && p[head] != nil
}

// take adds the benchmark's results in some runs to a list, or records its failure.
func (b *Benchmark) take(list *[]pair, runs [2]transcript) {
	var p pair
	for _, side := range []int{head, base} {
		var err error
		if p[side], err = runs[side].result(b.name); err != nil {
			b.failed = true
			b.pkg.fail(side, b.name, err)
			return
		}
	}
	if b.units == nil {
		b.iters = min(runs[base].results[b.name].Iters, runs[head].results[b.name].Iters)
		b.units, b.declared = runs[head].results[b.name].Units, maps.Clone(runs[base].units)
		maps.Copy(b.declared, runs[head].units)
	}
	*list = append(*list, p)
}

// Round adds a pair of samples to each of some benchmarks, which are in the suite's order.
func (s *Suite) Round(ctx context.Context, benchmarks []*Benchmark) error {
	var due []*Benchmark
	for _, b := range benchmarks {
		if len(b.spare) > 0 {
			b.samples, b.spare = append(b.samples, b.spare[0]), b.spare[1:]
		} else {
			due = append(due, b)
		}
	}
	return runAll(ctx, due, func(b *Benchmark) (method, *[]pair) { return b.method, &b.samples })
}

// runAll adds a pair to each of some benchmarks, for which how gives the method and the
// list. Those of a package that are not run alone share their processes.
func runAll(ctx context.Context, benchmarks []*Benchmark, how func(*Benchmark) (method, *[]pair)) error {
	type group struct {
		pkg *testPackage
		method
	}
	shared := map[group][2]transcript{}
	for _, b := range slices.Backward(benchmarks) { // a run that goes as far as the last has them all
		m, list := how(b)
		runs, done := shared[group{b.pkg, m}]
		if !done || m.alone {
			runs = b.runPair(ctx, m)
			shared[group{b.pkg, m}] = runs
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if m == b.method {
			b.cost = runs[base].wall + runs[head].wall
		}
		b.take(list, runs)
	}
	return nil
}
