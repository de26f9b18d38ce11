package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
	"github.com/acp-bench/acp-bench/peer"
)

// cpuTime is how long a CPU profile of the head is, which gives about 250 samples.
const cpuTime = 2500 * time.Millisecond

func benchmarkProfilers(suite *gobench.Suite, copies *checkout.Set) map[benchmarkID]profiler {
	profilers := map[benchmarkID]profiler{}
	for _, b := range suite.Benchmarks {
		profilers[benchmarkID{b.Name, b.Package}] = func(ctx context.Context, kind string) (work [2]cause.Work, err error) {
			n := profiledIterations(b, kind)
			for side := 0; side < len(work) && err == nil; side++ {
				work[side], err = profileBenchmark(ctx, b, side, n, kind, filepath.Join(copies.Trees[side].Scratch, "profile"))
			}
			return work, err
		}
	}
	return profilers
}

// profiledIterations returns how many iterations both sides are to run.
func profiledIterations(b *gobench.Benchmark, kind string) int {
	each := max(b.Median(base, "sec/op"), b.Median(head, "sec/op"))
	n := cpuTime.Seconds() / each
	if kind == allocsProfile {
		const exactTime, recording = 0.25, 2e-6 // seconds in all, and to record one allocation
		n = exactTime / (each + recording*b.Median(head, "allocs/op"))
	}
	if !b.Short() || !b.Alone() {
		// What builds up shows only at the length that go test chose, which is worth more time.
		n = min(8*n, float64(b.Iterations()))
	}
	return max(1, int(n))
}

// profileBenchmark profiles n iterations, by way of a file.
func profileBenchmark(ctx context.Context, b *gobench.Benchmark, side, n int, kind, file string) (work cause.Work, err error) {
	flags := []string{"-test.cpuprofile=" + file}
	if kind == allocsProfile {
		flags = []string{"-test.memprofile=" + file, "-test.memprofilerate=1"}
	}
	var seconds float64
	run := func(n int) ([]byte, error) {
		figures, err := b.Run(ctx, side, n, flags...)
		if seconds = figures["sec/op"]; err != nil {
			return nil, err
		}
		return os.ReadFile(file)
	}
	// A profile covers the whole process, so one of next to no iterations is taken from it.
	const few = 2 // one would skip the trial run that precedes any other count
	var setUp []byte
	if work.Ops = float64(n); n > 5*few {
		if setUp, err = run(few); err != nil {
			return work, err
		}
		work.Ops -= few
	}
	whole, err := run(n)
	if err != nil {
		return work, err
	}
	work.Elapsed = time.Duration(seconds * work.Ops * float64(time.Second))
	work.Profile, err = profile.Difference(setUp, whole)
	return work, err
}

// subjectProfilers takes specs in which each base is followed by its head.
func subjectProfilers(specs []driver.Spec, tasks []*measure.Task) map[benchmarkID]profiler {
	profilers := map[benchmarkID]profiler{}
	for pair := range slices.Chunk(specs, 2) {
		for _, task := range tasks {
			var taken [2]*profile.Taken // each has both kinds
			profilers[benchmarkID{name: matrix.Name(task.Cell, pair[head].Contender)}] = func(ctx context.Context, kind string) (work [2]cause.Work, err error) {
				for side := range work {
					if taken[side] == nil {
						taken[side], err = profile.Take(ctx, &pair[side], task, profile.Options{Duration: cpuTime, Limit: profileLimit / 3})
					}
					if refusal, ok := errors.AsType[*peer.Error](err); ok && refusal.Code == peer.CodeMethodNotFound {
						return work, errNoProfiler
					} else if err != nil {
						return work, err
					}
					work[side].Profile, work[side].Ops = taken[side].Raw(kind)
					work[side].Elapsed = time.Duration(work[side].Profile.DurationNanos)
				}
				return work, nil
			}
		}
	}
	return profilers
}
