package gobench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// Profile takes one kind of profile of one side, on all CPUs. Both sides get the same
// number of iterations, and so do the earlier benchmarks unless this one is run alone.
func (b *Benchmark) Profile(ctx context.Context, side int, kind string) (work cause.Work, err error) {
	file, usual := filepath.Join(b.pkg.sides[side].Scratch, "profile"), typical(b.samples)
	in := b.invocation(method{alone: b.method.alone})
	in.flags = []string{"-test.cpuprofile=" + file}
	n := cause.Duration.Seconds() / usual.slower()
	if kind == cause.AllocsProfile {
		const exactTime, recording = 0.25, 2e-6 // seconds in all, and to record one allocation
		in.flags = []string{"-test.memprofile=" + file, "-test.memprofilerate=1"}
		n = exactTime / (usual.slower() + recording*usual[head]["allocs/op"])
	}
	if !b.method.short || !b.method.alone {
		// What builds up shows only at the length that go test chose, which is worth more time.
		n = min(8*n, float64(b.iters))
	}
	n = max(1, math.Floor(min(n, 1e9))) // the testing package's own limit

	var t transcript
	run := func(n float64) ([]byte, error) {
		in.benchtime = fmt.Sprintf("%.0fx", n)
		t = b.pkg.binaries[side].run(ctx, in)
		data, err := os.ReadFile(file)
		return data, cmp.Or(t.check(b.name), err)
	}
	// A profile covers the whole process, so one of next to no iterations is taken from it.
	const few = 2 // one would skip the trial run that precedes any other count
	var setUp []byte
	if work.Ops = n; n > 5*few {
		if setUp, err = run(few); err != nil {
			return work, err
		}
		work.Ops -= few
	}
	whole, err := run(n)
	if err != nil {
		return work, err
	}
	work.Elapsed = time.Duration(t.figures(b.name)[secPerOp] * work.Ops * float64(time.Second))
	work.Profile, err = profile.Difference(setUp, whole)
	return work, err
}
