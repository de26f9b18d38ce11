package gobench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

const (
	// trialPairs is how many short pairs are held against a reading, or half as many if
	// they take trialTime. They go on to be samples, of which clearing takes more anyway.
	trialPairs, trialTime = 11, time.Second
	// Where readings are cheap a benchmark gets at least fewReadings, since a single one
	// can agree with short runs by chance. One that disagrees gets up to mostReadings.
	fewReadings, mostReadings = 3, stats.FirstLook
)

// Plan takes the readings, and chooses each benchmark's method. Beyond the allowance, it
// reads a package again only where that alone can settle a method.
func (s *Suite) Plan(ctx context.Context, allowance time.Duration, stderr io.Writer) error {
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
			b.tryShort(ctx)
		}
	}
	for n := 2; n <= affordable; n++ {
		bar.Add(0, fmt.Sprintf("Taking reading %d", n))
		s.readAgain(ctx, func(b *Benchmark) bool { return n <= fewReadings || !b.trusted() })
	}

	doubtful := map[*Benchmark]bool{}
	for _, b := range s.Benchmarks {
		if b.Counts() && !b.trusted() {
			bar.Add(0, "Reading "+b.label()+" again")
			doubtful[b] = !b.retakeAlone(ctx)
		}
	}
	// Either the earlier benchmarks matter to these, or their one reading was disturbed.
	s.readAgain(ctx, func(b *Benchmark) bool { return doubtful[b] && len(b.readings) == 1 })
	for _, b := range s.Benchmarks {
		// Every sample after the earlier ones costs a whole reading, so that is the last resort.
		if doubtful[b] && !b.trusted() && !b.retakeAlone(ctx) {
			b.method, b.spare, b.cost = method{}, b.readings, b.pkg.readTime/time.Duration(len(b.pkg.order))
		}
	}
	return ctx.Err()
}

// announce counts the benchmarks by running one iteration of each, and says how long the
// least that can be done with them will take.
func (s *Suite) announce(ctx context.Context, stderr io.Writer) error {
	var count int
	var least time.Duration
	for _, p := range s.packages {
		t := p.binaries[head].run(ctx, invocation{flags: []string{"-test.benchtime=1x"}}) // after the user's, which is checked too
		if errors.Is(t.crash, errUsage) {
			return fmt.Errorf("%s %w", p.path, t.crash)
		}
		least += t.wall
		for _, name := range t.names {
			least += s.benchtime() * 6 / 5 // the testing package aims a fifth past it
			if p.has(name) {
				count++
				least += trialPairs * shortRun
			}
		}
	}
	if count > 0 {
		fmt.Fprintf(stderr, "Reading %s on both sides as go test would takes at least %v, before the budget begins\n",
			render.Plural(count, "benchmark"), max(time.Second, 2*least).Round(time.Second))
	}
	return nil
}

// firstReading reads both sides, and adds to the suite the benchmarks that they share.
func (p *testPackage) firstReading(ctx context.Context) error {
	before, after := p.binaries[base].read(ctx, ""), p.binaries[head].read(ctx, "")
	// The head's tests may build against the base and yet expect what only the head does.
	lost := func(name string) bool { return after.ran(name) && (!before.ran(name) || before.failure(name) != nil) }
	if len(p.lent) > 0 && slices.ContainsFunc(p.ownNames, lost) {
		if err := cmp.Or(p.takeBack(p.lent), p.buildLent(ctx)); err != nil {
			return err
		}
		before = p.binaries[base].read(ctx, "")
	}

	p.order, p.readTime = after.names, before.wall+after.wall
	benchmarks := p.account(ctx, before, after)
	for _, b := range benchmarks {
		b.iters = min(before.results[b.name].Iters, after.results[b.name].Iters)
		b.units, b.declared = after.results[b.name].Units, compare.Units{before.units, after.units}
		b.readings = b.appendPair(nil, [2]transcript{before, after})
	}
	p.warnOfDifferences(benchmarks)
	p.Benchmarks = append(p.Benchmarks, benchmarks...)
	return ctx.Err()
}

// readAgain takes another reading of the benchmarks that want one.
func (s *Suite) readAgain(ctx context.Context, wants func(*Benchmark) bool) {
	shared := sharedRuns{}
	for _, b := range slices.Backward(s.Benchmarks) {
		if b.Counts() && wants(b) {
			b.readings = b.appendPair(b.readings, shared.run(ctx, b, method{}))
		}
	}
}

// tryShort takes one more short pair. The first time, it finds the shortcuts with which
// the benchmark runs at all.
func (b *Benchmark) tryShort(ctx context.Context) {
	if b.turns == 0 && b.Counts() {
		b.method = b.shortcuts(ctx)
	}
	if n := len(b.spare); !b.method.short || n >= trialPairs/2 && time.Duration(n)*b.cost > trialTime {
		return
	}
	if runs, ok := b.try(ctx, b.method); ok {
		b.spare, b.cost = b.appendPair(b.spare, runs), wallTime(runs)
	} else {
		b.method, b.spare = method{}, nil
	}
}

func (b *Benchmark) shortcuts(ctx context.Context) method {
	m := method{short: true, alone: true}
	runs, ok := b.try(ctx, m)
	if !ok {
		m.alone = false
		runs, m.short = b.try(ctx, m)
	}
	// One CPU is steadier, but not for a user who chose how many, nor for a benchmark that
	// uses more: its goroutines would never contend for a lock or share out the work.
	for i, s := range b.pkg.sides {
		if !m.short || s.flags.testing["cpu"] != "" || s.Getenv("GOMAXPROCS") != "" || runs[i].cpu > runs[i].wall*5/4 {
			return m
		}
	}
	m.oneCPU = true
	_, m.oneCPU = b.try(ctx, m)
	return m
}

// try runs each side by a method that may not suit the benchmark, which may then fail,
// or wait for ever for what an earlier one would have done.
func (b *Benchmark) try(ctx context.Context, m method) (runs [2]transcript, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second+4*b.pkg.readTime)
	defer cancel()
	runs = b.runPair(ctx, m)
	return runs, runs[base].check(b.name) == nil && runs[head].check(b.name) == nil
}

// retakeAlone runs a benchmark at full length without the earlier ones, which is far
// cheaper than a reading, and reports whether that settles its method: short runs if they
// now agree, and otherwise runs such as these.
func (b *Benchmark) retakeAlone(ctx context.Context) bool {
	if len(b.readings) == mostReadings || !b.method.alone {
		return false
	}
	alone, full := method{alone: true}, slices.Clone(b.readings)
	for i := len(full); i < mostReadings; i++ {
		full, b.cost = append(full, pair{}), 0
		// The base goes first, since it is a slow run of the base that can hide a regression.
		for side, binary := range b.pkg.binaries {
			t := binary.run(ctx, b.invocation(alone))
			if t.check(b.name) != nil {
				return false
			}
			full[i][side] = t.figures(b.name)
			b.cost += t.wall
			if b.agrees(full) {
				return b.standsForReadings(typical(b.spare), full)
			}
		}
	}
	// The first of a package has no earlier ones, so these runs are readings.
	if b.name != b.pkg.order[0] && !b.standsForReadings(fastest(full[len(b.readings):]), full) {
		return false
	}
	b.method, b.spare = alone, full
	return true
}
