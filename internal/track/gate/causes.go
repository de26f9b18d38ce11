package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// profileLimit is the most time that goes on the causes of one benchmark.
const profileLimit = 9500 * time.Millisecond

// The kinds of profile, as "go test" and a subject name them.
const (
	cpuProfile    = "cpu"
	allocsProfile = "allocs"
)

// An explainer finds the causes of a rise in one unit.
type explainer struct {
	kind      string
	valueType string // in a profile of that kind
	find      func(base, head cause.Side) []compare.Cause
}

// explainers are by unit. A benchmark's custom metrics have none.
var explainers = map[string]explainer{
	"sec/op":     {cpuProfile, "cpu", cause.Time},
	"B/s":        {cpuProfile, "cpu", cause.Rate},
	"cpu-sec/op": {cpuProfile, "cpu", cause.CPUTime},
	"B/op":       {allocsProfile, "alloc_space", cause.Bytes},
	"allocs/op":  {allocsProfile, "alloc_objects", cause.Allocs},
}

// A profiler takes one kind of profile of one benchmark, on each side.
type profiler func(ctx context.Context, kind string) ([2]cause.Work, error)

// errNoProfiler is the answer for a subject that cannot profile itself.
var errNoProfiler = errors.New("it has no profiler")

// A benchmarkID is a comparison's name and package.
type benchmarkID struct{ name, pkg string }

// findCauses profiles each benchmark that is worse, and gives its comparisons their causes.
// packages are arguments of "go list" that lead to all of the user's code in the benchmarks.
func (g Gate) findCauses(ctx context.Context, copies *checkout.Set, packages []string, profilers map[benchmarkID]profiler, outcome *compare.Outcome) error {
	var ids []benchmarkID
	worse := map[benchmarkID][]*compare.Comparison{}
	for i, c := range outcome.Comparisons {
		id := benchmarkID{c.Name, c.Package}
		if c.Verdict == stats.Worse && explainers[c.Unit].find != nil && profilers[id] != nil {
			if worse[id] == nil {
				ids = append(ids, id)
			}
			worse[id] = append(worse[id], &outcome.Comparisons[i])
		}
	}
	if ids == nil {
		return nil
	}
	var code [2]*cause.Code
	for side, tree := range copies.Trees {
		dirs, _ := tree.Packages(ctx, packages...)
		if len(dirs) == 0 {
			return ctx.Err() // the project is not in Go
		}
		code[side] = cause.NewCode(tree.Root, dirs)
	}
	for _, id := range ids {
		fmt.Fprintf(g.Stderr, "Looking for the cause in %s\n", id.name)
		switch err := g.explain(ctx, copies, code, profilers[id], worse[id]); {
		case ctx.Err() != nil, errors.Is(err, errNoProfiler):
			return ctx.Err()
		case err != nil:
			outcome.Notes = append(outcome.Notes, fmt.Sprintf("%s could not be profiled: %v.", id.name, err))
		}
	}
	return nil
}

// explain finds the causes in the comparisons of one benchmark.
func (g Gate) explain(ctx context.Context, copies *checkout.Set, code [2]*cause.Code, profile profiler, comparisons []*compare.Comparison) error {
	ctx, cancel := context.WithTimeout(ctx, profileLimit)
	defer cancel()
	for _, kind := range []string{allocsProfile, cpuProfile} { // the quicker first
		var work [2]cause.Work
		for _, c := range comparisons {
			e := explainers[c.Unit]
			if e.kind != kind {
				continue
			}
			if work[head].Profile == nil {
				var err error
				if work, err = profile(ctx, kind); ctx.Err() != nil {
					return fmt.Errorf("it needs more than %v", profileLimit.Round(time.Second))
				} else if err != nil {
					return err
				}
			}
			c.Causes = e.find(cause.Side{Code: code[base], Work: work[base], Figure: c.Old}, cause.Side{Code: code[head], Work: work[head], Figure: c.New})
			g.Evidence.add(c, e, work, copies)
		}
	}
	return nil
}
