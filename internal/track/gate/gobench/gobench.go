// Package gobench finds, sizes and runs the benchmarks of a Go test binary, one
// short fresh process at a time.
package gobench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver/tree"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
)

// A Binary is what "go test -c" made of a package.
type Binary struct {
	Program string
	Dir     string        // the package's folder
	Limit   time.Duration // on each run; go test has none for benchmarks
}

// An Outcome is how one benchmark ended: with figures, skipped or failed.
type Outcome struct {
	Name    string // with "Benchmark", and no suffix for GOMAXPROCS; empty for the whole package
	Figures []Figure
	Err     error // wraps [ErrSkipped] if it did not fail
}

// ErrSkipped is the end of a benchmark that called Skip.
var ErrSkipped = errors.New("skipped")

// A Figure is one of a run's metrics.
type Figure struct {
	Unit     string // in base units, such as sec/op
	Value    float64
	Declared map[string]string // by "Unit" lines, such as better=higher
}

// List runs one iteration of each benchmark that pattern selects, as go test's
// -bench does, because only running a benchmark tells what sub-benchmarks it has.
// The error is for a job that cannot be done.
func (b Binary) List(ctx context.Context, pattern string) ([]Outcome, error) {
	var crashed []Outcome
	for {
		// One crash must not hide the benchmarks after it.
		skip := lists.Map(crashed, func(o Outcome) string { return exactly(o.Name) })
		t := b.run(ctx, nil, pattern, strings.Join(skip, "|"), 1)
		if cause, ok := strings.CutPrefix(t.text, "testing: invalid regexp for "); ok {
			return nil, errors.New(strings.Replace(strings.TrimSpace(cause), "-test.bench", "--bench", 1))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		outcomes, crash := t.outcomes()
		if crash == nil {
			return append(outcomes, crashed...), nil
		}
		if t.stopped == nil {
			crash.Name = cmp.Or(b.culprit(ctx, t.begun()), crash.Name)
		}
		if crashed = append(crashed, *crash); crash.Name == "" || slices.Contains(skip, exactly(crash.Name)) {
			return crashed, nil
		}
	}
}

// culprit returns the last of the benchmarks named that crashes alone, if any does.
// The one running at a crash may be innocent: given a second processor, the testing
// package goes on to the next while a panic unwinds.
func (b Binary) culprit(ctx context.Context, names []string) string {
	for _, name := range slices.Backward(names) {
		if _, crash := b.runOne(ctx, &Placement{CPU: host.AnyCPU}, name, 1).outcomes(); crash != nil {
			return name
		}
	}
	return ""
}

// A Placement confines a run to one processor, on the CPU given if that is not
// [host.AnyCPU]. A nil one leaves it the whole machine, as go test does.
type Placement struct{ CPU int }

// Run runs n iterations of the benchmark of that name, and of no other.
func (b Binary) Run(ctx context.Context, at *Placement, name string, n int) ([]Figure, error) {
	return b.runOne(ctx, at, name, n).figuresOf(name)
}

func (b Binary) runOne(ctx context.Context, at *Placement, name string, n int, flags ...string) transcript {
	// A sibling may be named as if it were a sub-benchmark: "a/b" beside "a".
	return b.run(ctx, at, exactly(name), exactly(name)+"/.*", n, flags...)
}

// exactly returns the pattern for a name. The testing package matches it level by level.
func exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

func (b Binary) run(ctx context.Context, at *Placement, bench, skip string, n int, flags ...string) transcript {
	ctx, cancel := context.WithTimeoutCause(ctx, b.Limit, fmt.Errorf("no result in %v (see --timeout)", b.Limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, b.Program, append(flags, "-test.run=^$", "-test.bench="+bench, "-test.skip="+skip,
		fmt.Sprintf("-test.benchtime=%dx", n), "-test.benchmem", "-test.v=test2json", "-test.paniconexit0")...)
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, &out, &out
	cmd.WaitDelay = time.Second // a child that it leaves behind may hold the pipe

	began := time.Now()
	release, err := at.start(cmd)
	if err == nil {
		err = cmd.Wait()
		defer release()
	}
	switch {
	case ctx.Err() != nil:
		return transcript{text: out.String(), stopped: context.Cause(ctx)}
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	}
	return transcript{text: out.String(), exit: err, wall: time.Since(began)}
}

// start starts cmd from a thread that is pinned, so that the process is from its
// first instruction.
func (p *Placement) start(cmd *exec.Cmd) (release func(), err error) {
	if p == nil {
		return tree.Start(cmd, false)
	}
	cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1")
	var starting sync.WaitGroup
	starting.Go(func() {
		runtime.LockOSThread() // and never unlocked, so that the thread ends with its pinning
		host.Pin(p.CPU)
		release, err = tree.Start(cmd, false)
	})
	starting.Wait()
	return release, err
}
