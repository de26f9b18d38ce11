package gate

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
)

// runLimit is how long one run of a test binary may take, if the terms do not say.
const runLimit = 10 * time.Minute

// Benchmarks judges the Go benchmarks of the working tree against those of a commit.
// pattern and packages are as go test takes them, and seed settles the order of turns.
func (g Gate) Benchmarks(ctx context.Context, sides Sides, pattern string, packages []string, seed uint64) (*compare.Outcome, error) {
	return g.inCopies(ctx, sides, true, func(copies *checkout.Set, result *compare.Outcome) error {
		duels, err := g.findDuels(ctx, [2]*checkout.Tree(copies.Trees), pattern, packages)
		if err != nil {
			return err
		}
		if err := g.plan(ctx, lists.Filter(duels, (*duel).Counts)); err != nil {
			return err
		}
		cpu, rng := host.Claim(), rand.New(rand.NewPCG(seed, 0))
		round := func(ctx context.Context, open []*duel) error {
			for _, d := range open {
				if d.round(ctx, cpu, rng); ctx.Err() != nil {
					return ctx.Err()
				}
			}
			return nil
		}
		if err := sample(ctx, g.Sampling, duels, round, result, g.Stderr); err != nil {
			return err
		}
		accountForDuels(duels, result)
		return nil
	})
}

// findDuels builds and lists both sides, and pairs off their benchmarks.
func (g Gate) findDuels(ctx context.Context, trees [2]*checkout.Tree, pattern string, packages []string) ([]*duel, error) {
	var tests [2][]checkout.Test
	var absent [2][]string
	for _, side := range []int{head, base} { // the head's errors are the ones that can be mended
		var err error
		if tests[side], absent[side], err = trees[side].BuildBenchmarks(ctx, packages); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(absent[head], func(p string) bool { return slices.Contains(absent[base], p) }); i >= 0 {
		return nil, fmt.Errorf("neither side has a Go package %s; name packages as for go test, from within their module", absent[head][i])
	}

	var duels []*duel
	byName := map[[2]string]*duel{}
	for _, side := range []int{head, base} {
		for _, test := range tests[side] {
			if info, err := buildinfo.ReadFile(test.Program); err == nil && host.InstrumentedBy(info) != "" {
				return nil, fmt.Errorf("refusing to time a %s build; take -race and -cover out of GOFLAGS", host.InstrumentedBy(info))
			}
			binary := gobench.Binary{Program: test.Program, Dir: test.Dir, Limit: cmp.Or(g.Timeout, runLimit)}
			outcomes, err := binary.List(ctx, pattern)
			if err != nil {
				return nil, err
			}
			for _, o := range outcomes {
				key := [2]string{test.Key, o.Name}
				if byName[key] == nil {
					byName[key] = &duel{pkg: test.Package, key: test.Key, name: o.Name}
					duels = append(duels, byName[key])
				}
				byName[key].sides[side] = &duellist{Binary: binary, err: o.Err}
			}
		}
	}
	if len(duels) == 0 {
		return nil, fmt.Errorf("no benchmark in %s matches %q on either side", strings.Join(packages, " "), pattern)
	}
	for _, namesakes := range lists.Group(duels, func(d *duel) string { return d.name }) {
		for _, d := range namesakes {
			switch d.label = cmp.Or(strings.TrimPrefix(d.name, "Benchmark"), d.name); {
			case d.name == "":
				d.label = d.pkg
			case len(namesakes) > 1:
				d.label += " (" + d.pkg + ")"
			}
		}
	}
	return duels, nil
}

func (g Gate) plan(ctx context.Context, duels []*duel) error {
	bar := progress.New(g.Stderr, len(duels))
	defer bar.Close()
	for _, d := range duels {
		if d.plan(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		bar.Add(1, "Sizing "+render.Plural(len(duels), "benchmark"))
	}
	return nil
}

// accountForDuels adds to result why any of the duels does not count, and what is
// unusual about those that do.
func accountForDuels(duels []*duel, result *compare.Outcome) {
	var parallel []string
	for _, d := range duels {
		switch inBase, inHead := d.sides[base].runs(), d.sides[head].runs(); {
		case d.sides[head].failed():
			result.Failures = append(result.Failures, fmt.Sprintf("%s failed in the head: %v", d.label, d.sides[head].err))
		case d.sides[base].failed():
			// Not a failure: the change under test may be the one that mends it.
			result.LeaveOut(fmt.Sprintf("%s is not compared, since it failed in the base: %v", d.label, d.sides[base].err))
		case inBase && inHead && d.Parallel:
			parallel = append(parallel, d.label)
		case inBase && !inHead && d.sides[head] != nil:
			result.LeaveOut(fmt.Sprintf("%s is not compared, since in the head it was %v", d.label, d.sides[head].err))
			continue
		case inBase && !inHead && !d.hiddenByFailure(duels, head):
			result.OnlyOld = append(result.OnlyOld, d.label)
		case inHead && !inBase && !d.hiddenByFailure(duels, base):
			result.OnlyNew = append(result.OnlyNew, d.label)
		}
		for _, side := range []int{head, base} {
			if s := d.sides[side]; s != nil && errors.Is(s.err, gobench.ErrSkipped) {
				result.Notes = append(result.Notes, fmt.Sprintf("In %s, %s was %v.", sideNames[side], d.label, s.err))
				break
			}
		}
	}
	if parallel != nil {
		result.Notes = append(result.Notes, "These need several processors, and so ran on all CPUs, which is noisier: "+render.Join(parallel, 5)+".")
	}
}
