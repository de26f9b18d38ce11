package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
)

const (
	// trialPairs is how many short pairs are held against a reading, or half as many if
	// they take trialTime. They go on to be samples, of which clearing takes more anyway.
	trialPairs, trialTime = 11, time.Second
	// Where readings are cheap a benchmark gets at least fewReadings, since a single one
	// can agree with short runs by chance. One that disagrees gets up to mostReadings.
	fewReadings, mostReadings = 3, stats.FirstLook
	// mostNoise caps the factor that is put down to the machine without a second reading.
	mostNoise = 1.6
	// A reading in which the head is slower by the factor alarming is never put down to the
	// machine. Only another reading can show that the earlier benchmarks played no part.
	alarming = 1.25
)

// Plan takes the readings, and chooses each benchmark's method. It reads the whole suite
// more than once only as far as that fits in the allowance.
func (s *Suite) Plan(ctx context.Context, allowance time.Duration, stderr io.Writer) error {
	if len(s.packages) == 0 {
		return nil
	}
	if err := s.announce(ctx, stderr); err != nil {
		return err
	}
	bar := progress.New(stderr, 0)
	defer bar.Close()

	start := time.Now()
	for i, p := range s.packages {
		bar.Add(0, fmt.Sprintf("Reading %s (%d of %d)", p.path, i+1, len(s.packages)))
		if err := p.firstReading(ctx); err != nil {
			return err
		}
	}
	affordable := min(mostReadings, int(allowance/max(1, time.Since(start))))

	bar.Add(0, "Trying short runs")
	for range trialPairs { // in rounds, so that each benchmark meets the machine in several moods
		for _, b := range s.Benchmarks {
			if b.tryShort(ctx); ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	noise := s.noise()

	for n := 2; n <= affordable; n++ {
		bar.Add(0, fmt.Sprintf("Taking reading %d", n))
		err := s.readAgain(ctx, func(b *Benchmark) bool { return n <= fewReadings || b.support(b.readings, tolerance) < 2 })
		if err != nil {
			return err
		}
	}

	var doubtful []*Benchmark
	for _, b := range s.where(func(b *Benchmark) bool { return !b.trusted(noise) }) {
		bar.Add(0, "Reading "+b.Name+" again")
		if !b.retakeAlone(ctx, noise) {
			doubtful = append(doubtful, b)
		}
	}
	// Either the earlier benchmarks matter to these, or their one reading was disturbed.
	err := s.readAgain(ctx, func(b *Benchmark) bool { return len(b.readings) == 1 && slices.Contains(doubtful, b) })
	for _, b := range doubtful {
		if len(b.readings) > 2 || b.support(b.readings, tolerance) == 0 {
			b.method, b.spare, b.cost = method{}, b.readings, b.pkg.readTime/time.Duration(len(b.pkg.order))
		}
	}
	return cmp.Or(err, ctx.Err())
}

// announce counts the benchmarks by running one iteration of each, and says how long the
// least that can be done with them will take.
func (s *Suite) announce(ctx context.Context, stderr io.Writer) error {
	var count int
	var least time.Duration
	for _, p := range s.packages {
		t := p.binaries[head].run(ctx, invocation{flags: []string{"-test.benchtime=1x"}}) // after the user's, which is checked too
		if _, refused := errors.AsType[usageError](t.crash); refused {
			return fmt.Errorf("%s: %w", p.path, t.crash)
		}
		for _, name := range t.names {
			// The testing package aims a fifth past its -benchtime.
			least += 2 * s.sides[head].benchtime() * 6 / 5
			if p.has(name) {
				count++
				least += 2 * trialPairs * shortRun
			}
		}
		least += 2 * t.wall
	}
	if count == 0 {
		return ctx.Err()
	}
	fmt.Fprintf(stderr, "Reading %s on both sides as go test would takes at least %v, before the budget begins\n",
		render.Plural(count, "benchmark"), max(time.Second, least).Round(time.Second))
	return ctx.Err()
}

// firstReading reads both sides, and adds to the suite the benchmarks that they share.
func (p *testPackage) firstReading(ctx context.Context) error {
	runs := [2]transcript{p.binaries[base].read(ctx, ""), p.binaries[head].read(ctx, "")}
	// The head's tests may build against the base and yet expect what only the head does.
	lost := func(name string) bool {
		return runs[head].ran(name) && (!runs[base].ran(name) || runs[base].failure(name) != nil)
	}
	if len(p.lent) > 0 && slices.ContainsFunc(p.ownNames, lost) {
		if err := cmp.Or(p.takeBack(p.lent), p.buildLent(ctx)); err != nil {
			return err
		}
		runs[base] = p.binaries[base].read(ctx, "")
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	p.order, p.readTime = runs[head].names, runs[base].wall+runs[head].wall
	benchmarks := p.account(ctx, runs)
	for _, b := range benchmarks {
		b.take(&b.readings, runs)
	}
	p.warnOfDifferences(benchmarks)
	p.Benchmarks = append(p.Benchmarks, benchmarks...)
	return nil
}

func (s *Suite) where(keep func(*Benchmark) bool) []*Benchmark {
	return slices.DeleteFunc(slices.Clone(s.Benchmarks), func(b *Benchmark) bool { return b.failed || !keep(b) })
}

// readAgain takes another reading of some benchmarks.
func (s *Suite) readAgain(ctx context.Context, keep func(*Benchmark) bool) error {
	return runAll(ctx, s.where(keep), func(b *Benchmark) (method, *[]pair) { return method{}, &b.readings })
}

// tryShort takes one more short pair. The first time, it finds the shortcuts with which
// the benchmark runs at all.
func (b *Benchmark) tryShort(ctx context.Context) {
	if b.turns == 0 {
		b.method = b.shortcuts(ctx)
	}
	if n := len(b.spare); !b.method.short || n >= trialPairs/2 && time.Duration(n)*b.cost > trialTime {
		return
	}
	p, _, ok := b.try(ctx, b.method)
	if b.spare = append(b.spare, p); !ok {
		b.method, b.spare = method{}, nil
	}
}

func (b *Benchmark) shortcuts(ctx context.Context) method {
	m := method{short: true, alone: true}
	_, runs, ok := b.try(ctx, m)
	if !ok {
		m.alone = false
		_, runs, m.short = b.try(ctx, m)
	}
	// One CPU is steadier, but not for a user who chose how many, nor for a benchmark that
	// uses more: its goroutines would never contend for a lock or share out the work.
	for side, s := range b.pkg.sides {
		if !m.short || s.flags.testing["cpu"] != "" || procsIn(append(os.Environ(), s.Env...)) != "" || runs[side].cpu > runs[side].wall*5/4 {
			return m
		}
	}
	_, _, m.oneCPU = b.try(ctx, method{short: true, alone: m.alone, oneCPU: true})
	return m
}

// noise returns the factor by which this machine alone can slow a run, going by how far
// apart short runs of the same code have been.
func (s *Suite) noise() float64 {
	spreads := []float64{1}
	for _, b := range s.Benchmarks {
		for _, times := range valuesOf(b.spare, secPerOp) {
			if times != nil {
				spreads = append(spreads, slices.Max(times)/slices.Min(times))
			}
		}
	}
	slices.Sort(spreads)
	return min(spreads[len(spreads)*3/4], mostNoise)
}

// trusted reports whether the readings bear out the short runs.
func (b *Benchmark) trusted(noise float64) bool {
	if len(b.readings) == 1 {
		return b.support(b.readings, noise) > 0
	}
	return b.support(b.readings, tolerance) == 2 || len(b.readings) == mostReadings && b.agrees(typical(b.readings), tolerance)
}

// retakeAlone runs a benchmark at full length without the earlier ones, which is far
// cheaper than a reading, and reports whether that settles its method. Such runs stand
// for the readings only if no more than noise lies between the two.
func (b *Benchmark) retakeAlone(ctx context.Context, noise float64) bool {
	if len(b.readings) == mostReadings || !b.method.alone {
		return false
	}
	read := fastest(b.readings)
	// The more readings there are, the less the best of them has been disturbed.
	slack := max(tolerance, math.Pow(noise*tolerance, 1/float64(len(b.readings))))
	if b.name == b.pkg.order[0] {
		slack = math.Inf(1) // it has no earlier ones
	} else if change(read, secPerOp) >= alarming {
		slack = tolerance
	}
	m := method{alone: true}
	var pairs []pair
	var cost time.Duration
	for range mostReadings - len(b.readings) {
		// The side that the machine seems to have held up goes first, and may be enough.
		first := head
		if all := slices.Concat(b.readings, pairs); change(fastest(all), secPerOp) < change(typical(b.spare), secPerOp) {
			first = base
		}
		pairs, cost = append(pairs, pair{}), 0
		for _, side := range []int{first, 1 - first} {
			t := b.pkg.binaries[side].run(ctx, b.invocation(m))
			var err error
			if pairs[len(pairs)-1][side], err = t.result(b.name); err != nil {
				return false
			}
			cost += t.wall
			all := slices.Concat(b.readings, pairs)
			if b.support(all, noise) > 0 && alike(typical(b.spare), read, slack) {
				return true
			}
		}
		if (len(pairs) > 1 || len(b.readings) > 1) && !alike(fastest(pairs), read, slack) {
			return false
		}
	}
	b.method, b.spare, b.cost = m, slices.Concat(b.readings, pairs), cost
	return true
}
