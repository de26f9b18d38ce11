package gobench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// A Benchmark is one that both sides run, with its samples so far.
type Benchmark struct {
	pkg      *testPackage
	name     string   // as the testing package has it
	units    []string // in the order printed
	declared compare.Units
	iters    int // in the first reading of the slower side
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

func (p pair) has(unit string) bool {
	_, inBase := p[base][unit]
	_, inHead := p[head][unit]
	return inBase && inHead
}

// valuesOf returns each side's values from the pairs that have the unit.
func valuesOf(pairs []pair, unit string) (values [2][]float64) {
	for _, p := range pairs {
		for side, run := range p {
			if p.has(unit) {
				values[side] = append(values[side], run[unit])
			}
		}
	}
	return values
}

// A method is the shortcuts with which a benchmark is run. With none, a run is a reading.
type method struct {
	short  bool // about shortRun, and not the user's -benchtime
	alone  bool // without the benchmarks before it
	oneCPU bool
}

// shortRun is short enough that the two runs of a pair meet the same machine, and long
// enough to outweigh a new process's cold caches and heap.
const shortRun = 20 * time.Millisecond

func (b *Benchmark) label() string { return b.pkg.label(b.name) }

// Counts reports whether the benchmark has yet to fail on either side.
func (b *Benchmark) Counts() bool { return !b.failed }

// Cost returns about how long a pair of samples takes.
func (b *Benchmark) Cost() time.Duration { return b.cost }

// Comparisons returns the samples so far.
func (b *Benchmark) Comparisons() (all []compare.Comparison) {
	for _, unit := range b.units {
		if values := valuesOf(b.samples, unit); values[base] != nil {
			test := b.declared.Test(unit, values[base], values[head])
			all = append(all, compare.Comparison{Name: b.label(), Package: b.pkg.path, Unit: unit, Test: test})
		}
	}
	return all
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
		n := shortRun.Seconds() / b.readings[0].slower() * (0.75 + b.pkg.rng.Float64()/2)
		in.benchtime = fmt.Sprintf("%.0fx", min(max(n, 2), float64(b.iters)))
	case m.short && b.pkg.benchtime() > shortRun:
		in.benchtime = shortRun.String() // a count that suits one benchmark may be far too many for another
	}
	return in
}

// slower returns the seconds that an iteration takes on the slower side.
func (p pair) slower() float64 { return max(p[base][secPerOp], p[head][secPerOp]) }

// benchtime returns the user's -benchtime, or 0 if that is a count.
func (s *Suite) benchtime() time.Duration {
	d, _ := time.ParseDuration(s.sides[head].flags.testing["benchtime"])
	return d
}

// later returns the benchmarks that come after this one, as few names as will cover them.
func (b *Benchmark) later() (names []string) {
	order := b.pkg.order
	for _, name := range order[slices.Index(order, b.name)+1:] {
		if funcOf(name) != funcOf(b.name) {
			name = funcOf(name)
		}
		if !covers(b.pkg.binaries[head].bare(name), b.name) {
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

// appendPair appends the benchmark's results in some runs, or records its failure.
func (b *Benchmark) appendPair(pairs []pair, runs [2]transcript) []pair {
	var p pair
	for side, run := range slices.Backward(runs[:]) { // a failure on both sides is the head's
		if err := run.check(b.name); err != nil {
			b.failed = true
			b.pkg.fail(side, b.name, err)
			return pairs
		}
		p[side] = run.figures(b.name)
	}
	return append(pairs, p)
}

func wallTime(runs [2]transcript) time.Duration { return runs[base].wall + runs[head].wall }

// Round adds a pair of samples to each of some benchmarks, which are in the suite's order.
func Round(ctx context.Context, benchmarks []*Benchmark) error {
	shared := sharedRuns{}
	for _, b := range slices.Backward(benchmarks) {
		if len(b.spare) > 0 {
			b.samples, b.spare = append(b.samples, b.spare[0]), b.spare[1:]
		} else {
			runs := shared.run(ctx, b, b.method)
			b.samples, b.cost = b.appendPair(b.samples, runs), wallTime(runs)
		}
	}
	return ctx.Err()
}

// sharedRuns lets the benchmarks of a package that are not run alone share their processes.
// They must be asked for last first, since a run has all that come before its own.
type sharedRuns map[sharers][2]transcript

type sharers struct {
	*testPackage
	method
}

func (s sharedRuns) run(ctx context.Context, b *Benchmark, m method) [2]transcript {
	key := sharers{b.pkg, m}
	if _, done := s[key]; !done || m.alone {
		s[key] = b.runPair(ctx, m)
	}
	return s[key]
}
