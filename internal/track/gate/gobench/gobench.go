// Package gobench times the Go benchmarks of two copies of a repository.
//
// The truth is a reading: what "go test -bench" shows for a whole package, at the
// user's -benchtime, in its order and on all CPUs. One reading is too noisy to judge
// by and twenty take too long, so each benchmark is sampled by the cheapest [method]
// that gives the same ratio of head to base as its reading did.
package gobench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The sides, as indexes.
const (
	base = iota
	head
)

// Options say which benchmarks to time, and how.
type Options struct {
	Pattern  string        // as for -bench
	Packages []string      // as for go test
	Flags    []string      // of go test
	Shard    *record.Shard // nil for all
	Seed     uint64        // settles which side goes first
	Limit    time.Duration // on one run of one benchmark
}

// A Suite is the selected benchmarks of both sides. Whatever keeps one from being
// compared, it adds to its outcome.
type Suite struct {
	Options
	*compare.Outcome
	Benchmarks []*Benchmark // those that both sides run; set by [Suite.Plan]

	sides     [2]side
	packages  []*testPackage
	namesakes map[string]int             // how many packages have each benchmark function
	reaching  map[*checkout.Package]bool // by [Suite.reachesOut], once it is known
	rng       *rand.Rand
	skipped   []string // on both sides
	anyFailed bool
}

// A side is a copy, and the flags that go test would take there.
type side struct {
	*checkout.Tree
	flags  testFlags
	listed map[string]*checkout.Package
}

// Build builds the test binaries of the base and the head, which it gives the same
// test files and test data.
func Build(ctx context.Context, trees []*checkout.Tree, opts Options, outcome *compare.Outcome) (*Suite, error) {
	s := &Suite{Options: opts, Outcome: outcome, rng: rand.New(rand.NewPCG(opts.Seed, 0))}
	changed, err := checkout.Changed(trees[base], trees[head])
	if err := cmp.Or(err, s.list(ctx, trees)); err != nil {
		return nil, err
	}
	if err := s.choosePackages(changed); err != nil {
		return nil, err
	}

	tests := s.testFiles(changed)
	for _, p := range s.packages {
		if err := p.buildOwn(ctx, tests); err != nil {
			return nil, err
		}
	}
	s.packages = slices.DeleteFunc(s.packages, func(p *testPackage) bool { return p.broken })
	err = s.lend(tests)
	for _, p := range s.packages {
		if err == nil {
			err = p.buildLent(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return s, s.trySharedData(ctx, tests)
}

// fail records that a benchmark, or with no name its package, failed on one side.
func (p *testPackage) fail(side int, name string, err error) {
	if p.anyFailed = true; side == head {
		p.Fail("%s failed in the head: %v", p.label(name), err)
	} else { // which does not fail the change, since that may be what mends it
		p.LeaveOut("%s is not compared, since it failed in the base: %v", p.label(name), err)
	}
}

// account sorts a package's benchmarks by their first reading, and returns those
// that both sides ran.
func (p *testPackage) account(ctx context.Context, before, after transcript) (both []*Benchmark) {
	for _, f := range after.failures {
		if p.has(f.name) {
			p.fail(head, f.name, f.err)
		}
	}
	for _, f := range before.failures {
		if p.has(f.name) && after.failure(f.name) == nil {
			p.fail(base, f.name, f.err)
		}
	}
	for _, name := range after.names {
		switch {
		case !p.has(name), after.failure(name) != nil, before.failure(name) != nil:
		case before.ran(name):
			both = append(both, &Benchmark{pkg: p, name: name})
		case !p.unbuilt:
			p.OnlyNew = append(p.OnlyNew, p.label(name))
		}
	}

	var lost []string
	inBase := slices.Concat(p.ownNames, before.names)
	for _, name := range inBase {
		if p.has(name) && !after.ran(name) && after.failure(name) == nil && !slices.Contains(lost, name) {
			lost = append(lost, name)
		}
	}
	reasons := p.skipReasons(ctx, lost)
	for _, name := range lost {
		if why := reasons[name]; why != "" {
			p.Fail("%s runs in the base, and skips itself in the head: %s", p.label(name), why)
		} else {
			p.OnlyOld = append(p.OnlyOld, p.label(name))
		}
	}

	heard := slices.Concat(inBase, after.names)
	for _, name := range p.funcs {
		ran := slices.ContainsFunc(heard, func(other string) bool { return covers(name, other) })
		if !ran && !strings.Contains(p.Pattern, "/") && !after.failedIn(name) && !before.failedIn(name) {
			p.skipped = append(p.skipped, p.label(name))
		}
	}
	return both
}

// Remark adds to the outcome what a reader should know of how the benchmarks were run.
// leftOut names the files that the copies lack.
func (s *Suite) Remark(leftOut []string) {
	if skipped := render.Join(s.skipped, 5); s.skipped != nil && s.Benchmarks == nil {
		s.LeaveOut("both sides skip %s", skipped) // which packages that are not reached must not excuse
	} else if s.skipped != nil {
		s.Note("Skipped on both sides: %s.", skipped)
	}
	if s.Shard != nil && s.Shard.Count > 1 && s.Benchmarks == nil && s.OnlyNew != nil && s.OnlyOld == nil && s.Warnings == nil {
		s.Excuse = fmt.Sprintf("shard %s was given only new benchmarks", s.Shard)
	}
	var full []string
	for _, b := range s.Benchmarks {
		if b.Counts() && !b.method.short {
			full = append(full, b.label())
		}
	}
	if full != nil {
		s.Note("Timed at full length, since short runs did not agree with go test: %s.", render.Join(full, 5))
	}
	if (s.anyFailed || s.Failures != nil || s.skipped != nil) && leftOut != nil {
		s.Note("A benchmark may need what git ignores and the copies lack, being a program or too large: %s. "+
			"--setup can make it in each copy.", render.Join(leftOut, 10))
	}
}
