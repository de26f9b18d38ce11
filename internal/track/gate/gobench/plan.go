package gobench

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/host"
)

const (
	// runLength is short enough that the two runs of a pair meet the same machine,
	// and long enough to outweigh a new process's cold caches and heap.
	runLength = 25 * time.Millisecond
	// longestRun is how long go test runs a benchmark.
	longestRun = time.Second
	// maxIterations is go test's.
	maxIterations = 1e9
)

// A Plan is how a benchmark should be run.
type Plan struct {
	N int // iterations
	// Parallel marks one that waits for other goroutines, which on a single processor
	// would never contend for a lock or share out the work; or that will not run on one.
	Parallel bool
}

// Plan tries a benchmark at growing lengths, to find out how to run it.
func (b Binary) Plan(ctx context.Context, name string) (plan Plan, err error) {
	waits := b.Program + ".block"
	plan.N, err = size(func(n int) (probe, error) {
		t := b.runOne(ctx, nil, name, n, "-test.blockprofile="+waits)
		figures, err := t.figuresOf(name)
		plan.Parallel = plan.Parallel || err == nil && waitsForOthers(waits)
		return newProbe(n, figures, t.wall), err
	})
	if err == nil && !plan.Parallel {
		_, onOne := b.Run(ctx, &Placement{CPU: host.AnyCPU}, name, 1)
		plan.Parallel = onOne != nil
	}
	return plan, err
}

// A probe is a trial run. Its times are in seconds: timed is what the benchmark
// reported for all n iterations, and wall is the life of the process.
type probe struct{ n, timed, wall float64 }

func newProbe(n int, figures []Figure, wall time.Duration) probe {
	p := probe{n: float64(n), wall: wall.Seconds()}
	if i := slices.IndexFunc(figures, func(f Figure) bool { return f.Unit == "sec/op" }); i >= 0 {
		p.timed = p.n * figures[i].Value
	}
	return p
}

// Correct doubles the plan's iterations if runs by it, each with its figures and
// all within wall, were far too short. One interruption of a trial is enough for that.
func (p *Plan) Correct(wall time.Duration, runs ...[]Figure) {
	long := func(figures []Figure) bool { return newProbe(p.N, figures, 0).timed >= runLength.Seconds()/2 }
	if wall < longestRun/4 && !slices.ContainsFunc(runs, long) {
		p.N = min(2*p.N, maxIterations)
	}
}

// size returns the number of iterations for a run.
func size(try func(n int) (probe, error)) (int, error) {
	// With two or more, a loop over b.N is first run once, which does any lazy set-up.
	const fewest, growth, trusted = 2, 100, 4
	first, err := try(fewest)
	if err != nil || first.timed > longestRun.Seconds()/2 {
		return 1, err
	}
	n := min(max(trusted*fewest, fewest*runLength.Seconds()/first.timed), growth*fewest)
	for {
		last, err := try(int(n))
		if err != nil {
			return 0, err
		}
		want := wanted(first, last)
		if want <= trusted*last.n {
			return max(fewest, int(want)), nil
		}
		n = min(want, growth*last.n)
	}
}

// wanted returns the iterations that two probes call for. Each of their times is
// taken to be a set-up plus a cost for each iteration.
func wanted(first, last probe) float64 {
	fit := func(a, b float64) (setUp, each float64) {
		each = max((b-a)/(last.n-first.n), 1e-12)
		return max(0, a-first.n*each), each
	}
	timedSetUp, timedEach := fit(first.timed, last.timed)
	wallSetUp, wallEach := fit(first.wall, last.wall)

	// Set-up that is timed would hide a change in the loop, unless the loop dwarfs
	// it. Any other only makes runs dear, so each should learn more.
	length := min(max(runLength.Seconds(), 10*timedSetUp, wallSetUp/4), longestRun.Seconds())
	// A loop that stops the timer can take far longer than it reports.
	return min(length/timedEach, max(2*length, longestRun.Seconds()/4)/wallEach, maxIterations)
}

// waitsForOthers reports whether, by a block profile, the goroutine that runs a
// benchmark ever waited on a channel, a lock or a WaitGroup, as RunParallel does.
func waitsForOthers(file string) bool {
	data, _ := os.ReadFile(file) // a TestMain may have done away with the flag
	blocks, err := profile.ParseData(data)
	return err == nil && slices.ContainsFunc(blocks.Sample, func(s *profile.Sample) bool {
		var stack []string
		for _, location := range s.Location {
			for _, line := range location.Line {
				stack = append(stack, line.Function.Name)
			}
		}
		if !slices.Contains(stack, "testing.(*B).runN") {
			return false
		}
		// The collector and the testing package have waits of their own.
		waiter := stack[1]
		return waiter == "testing.(*B).RunParallel" || !strings.HasPrefix(waiter, "runtime.") && !strings.HasPrefix(waiter, "testing.")
	})
}
