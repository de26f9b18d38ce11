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
	Pattern       string        // as for -bench
	Packages      []string      // as for go test
	Flags         []string      // of go test
	Shard, Shards int           // take part Shard, from 1, of Shards; all if there are none
	Seed          uint64        // settles which side goes first
	Limit         time.Duration // on one run of one benchmark
}

// A Suite is the selected benchmarks of both sides. Whatever keeps one from being
// compared, it adds to the outcome that it was built with.
type Suite struct {
	Benchmarks []*Benchmark // those that both sides run; set by [Suite.Plan]

	opts      Options
	sides     [2]*side
	packages  []*testPackage
	outcome   *compare.Outcome
	rng       *rand.Rand
	skipped   []string // on both sides
	anyFailed bool
}

// A side is a copy, and the flags that go test would take there.
type side struct {
	*checkout.Tree
	flags  testFlags
	listed map[string]*listed // by import path; with all that they import
}

// Build builds the test binaries of the base and the head, which it gives the same
// test files and test data.
func Build(ctx context.Context, trees [2]*checkout.Tree, opts Options, outcome *compare.Outcome) (*Suite, error) {
	s := &Suite{opts: opts, outcome: outcome, rng: rand.New(rand.NewPCG(opts.Seed, 0))}
	if err := s.list(ctx, trees); err != nil {
		return nil, err
	}
	changed, err := checkout.Changed(trees[base], trees[head])
	if err != nil {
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
	if err := s.lend(tests); err != nil {
		return nil, err
	}
	for _, p := range s.packages {
		if err := p.buildLent(ctx); err != nil {
			return nil, err
		}
	}
	return s, ctx.Err()
}

// list finds the packages of both sides.
func (s *Suite) list(ctx context.Context, trees [2]*checkout.Tree) error {
	s.sides = [2]*side{{Tree: trees[base]}, {Tree: trees[head]}}
	// The head's errors are the ones that can be mended.
	return cmp.Or(s.sides[head].list(ctx, s.opts), s.sides[base].list(ctx, s.opts))
}

// BuildFlags returns the flags with which the head's packages are built.
func (s *Suite) BuildFlags() []string { return s.sides[head].flags.build }

// fail records that a benchmark, or with no name its package, failed on one side.
func (p *testPackage) fail(side int, name string, err error) {
	p.anyFailed = true
	if side == head {
		p.outcome.Failures = append(p.outcome.Failures, fmt.Sprintf("%s failed in the head: %v", p.label(name), err))
		return
	}
	// That does not fail the change, which may be the one that mends it.
	p.outcome.LeaveOut(fmt.Sprintf("%s is not compared, since it failed in the base: %v", p.label(name), err))
}

// account sorts a package's benchmarks by their first reading, and returns those
// that both sides ran.
func (p *testPackage) account(ctx context.Context, first [2]transcript) (both []*Benchmark) {
	for _, side := range []int{head, base} {
		for _, f := range first[side].failures {
			if p.has(f.name) && (side == head || first[head].failure(f.name) == nil) {
				p.fail(side, f.name, f.err)
			}
		}
	}
	for _, name := range first[head].names {
		switch {
		case !p.has(name), first[head].failure(name) != nil, first[base].failure(name) != nil:
		case first[base].ran(name):
			both = append(both, &Benchmark{Name: p.label(name), Package: p.path, Func: funcOf(name), pkg: p, name: name})
		case !p.unbuilt:
			p.outcome.OnlyNew = append(p.outcome.OnlyNew, p.label(name))
		}
	}

	var lost []string
	inBase := slices.Concat(p.ownNames, first[base].names)
	for _, name := range inBase {
		if p.has(name) && !first[head].ran(name) && first[head].failure(name) == nil && !slices.Contains(lost, name) {
			lost = append(lost, name)
		}
	}
	skipped := p.binaries[head].skipped(ctx, lost, first[head].names)
	for _, name := range lost {
		if why, ok := skipped[name]; ok {
			p.outcome.Failures = append(p.outcome.Failures, fmt.Sprintf("%s runs in the base, and skips itself in the head: %s", p.label(name), why))
		} else {
			p.outcome.OnlyOld = append(p.outcome.OnlyOld, p.label(name))
		}
	}

	for _, name := range p.funcs {
		heard := slices.ContainsFunc(slices.Concat(inBase, first[head].names), func(n string) bool { return funcOf(n) == name })
		if !heard && !strings.Contains(p.opts.Pattern, "/") && !first[head].failedIn(name) && !first[base].failedIn(name) {
			p.skipped = append(p.skipped, p.label(name))
		}
	}
	return both
}

// Note adds to the outcome what a reader should know of how the benchmarks were run.
func (s *Suite) Note() {
	if skipped := render.Join(s.skipped, 5); s.skipped != nil && s.Benchmarks == nil {
		s.outcome.LeaveOut("both sides skip " + skipped) // which packages that are not reached must not excuse
	} else if s.skipped != nil {
		s.outcome.Notes = append(s.outcome.Notes, "Skipped on both sides: "+skipped+".")
	}
	var full []string
	for _, b := range s.Benchmarks {
		if b.Counts() && !b.Short() {
			full = append(full, b.Name)
		}
	}
	if full != nil {
		s.outcome.Notes = append(s.outcome.Notes, "Timed at full length, since short runs did not agree with go test: "+render.Join(full, 5)+".")
	}
	if leftOut := s.sides[head].LeftOut; (s.anyFailed || s.skipped != nil) && len(leftOut) > 0 {
		s.outcome.Notes = append(s.outcome.Notes, "A benchmark may need what git ignores and the copies lack, being a program or too large: "+
			render.Join(leftOut, 10)+". --setup can make it in each copy.")
	}
}
