// Package gate is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is neither cleared nor worse.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The sides of a gate, as indexes.
const (
	base = iota
	head
)

var sideNames = [2]string{"the base", "the head"}

// A Gate judges a head against a base.
type Gate struct {
	Race
	measure.Terms
	Rig       measure.Rig    // unused on Go benchmarks
	Tasks     []*timing.Task // likewise
	Threshold stats.Threshold
	Strict    bool      // what could not be compared is a failure
	Stderr    io.Writer // for progress
}

// Subject judges the subject pkg in the working tree against the same in a commit.
func (g Gate) Subject(ctx context.Context, rev, pkg string) (*compare.Result, error) {
	revision, err := checkout.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	return g.programs(ctx, rev, revision, pkg, func(base, head string) []driver.Spec { return CommandPair([]string{base}, []string{head}) })
}

// Builtins judges the contenders of a program such as this one, whose main package
// has the import path main, in the working tree against those in a commit.
func (g Gate) Builtins(ctx context.Context, rev, main string, contenders []matrix.Contender) (*compare.Result, error) {
	revision, err := checkout.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	revision, ok := revision.Holding(ctx, main)
	if !ok {
		return nil, fmt.Errorf("this repository does not hold the source of this program (%s); name your subject's Go package with --build, "+
			"or your Go benchmarks with --bench, or use --base-cmd and --head-cmd", main)
	}
	return g.programs(ctx, rev, revision, main, func(base, head string) []driver.Spec { return BuiltinPairs(base, head, contenders) })
}

func (g Gate) programs(ctx context.Context, rev string, revision checkout.Revision, pkg string, pairs func(base, head string) []driver.Spec) (*compare.Result, error) {
	return g.unpacked(ctx, rev, revision, func(trees [2]checkout.Tree, result *compare.Result) (err error) {
		var programs [2]string
		for _, side := range []int{head, base} {
			if programs[side], err = trees[side].Build(ctx, pkg); err != nil {
				return err
			}
		}
		return g.judge(ctx, pairs(programs[base], programs[head]), result)
	})
}

// unpacked has judge fill in the result for a commit and the working tree.
func (g Gate) unpacked(ctx context.Context, rev string, revision checkout.Revision, judge func([2]checkout.Tree, *compare.Result) error) (*compare.Result, error) {
	scratch, err := os.MkdirTemp("", "acp-bench-gate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	fmt.Fprintf(g.Stderr, "Building %.12s and the working tree\n", revision.Hash)
	var trees [2]checkout.Tree
	if trees[base], trees[head], err = revision.Unpack(ctx, scratch); err != nil {
		return nil, err
	}
	result := &compare.Result{Old: fmt.Sprintf("%s (%.12s)", rev, revision.Hash), New: "the working tree", Threshold: g.Threshold}
	return result, judge(trees, result)
}

// Commands judges one subject against another.
func (g Gate) Commands(ctx context.Context, base, head string) (*compare.Result, error) {
	var words [2][]string
	for i, command := range []string{base, head} {
		var err error
		if words[i], err = driver.SplitCommand(command); err != nil {
			return nil, err
		}
		if _, err := exec.LookPath(words[i][0]); err != nil {
			return nil, err
		}
	}
	result := &compare.Result{Old: base, New: head, Threshold: g.Threshold}
	return result, g.judge(ctx, CommandPair(words[0], words[1]), result)
}

func (g Gate) judge(ctx context.Context, pairs []driver.Spec, result *compare.Result) error {
	g.Known = g.Known.ForAnySubject()
	field, err := g.Admit(ctx, g.Rig, pairs, g.Tasks, g.Stderr)
	if err != nil {
		return err
	}
	matches := Matches(field, g.Tasks)
	if err := g.Run(ctx, field, matches, result, g.Stderr); err != nil {
		return err
	}
	switch started := func(m Match) bool { return m.Base.Hello.Contract != 0 }; {
	case len(result.Failures) > 0:
	case len(matches) > 0 && !slices.ContainsFunc(matches, started):
		return fmt.Errorf("the base %w", matches[0].Base.Faults[0].Err)
	case len(result.Comparisons) == 0 && len(result.Warnings) == 0:
		return errors.New("the two sides have no selected cell in common; select --path stdio and a shape such as file")
	}
	g.tighten(result)
	excuse(field, result) // afterwards, since a mended failure must not fail even a strict gate
	return nil
}

// tighten makes a strict gate fail for each warning so far, all of which say that
// something could not be compared.
func (g Gate) tighten(result *compare.Result) {
	if g.Strict {
		result.Failures, result.Warnings = append(result.Failures, result.Warnings...), nil
	}
}

// excuse adds to result what the list of known failures had to do with it.
func excuse(field *measure.Field, result *compare.Result) {
	for i, e := range field.Entrants {
		side := sideNames[i%2]
		result.Provisional = append(result.Provisional, record.Caveat(side, e.Known())...)
		for _, warning := range e.Warnings() {
			result.Warnings = append(result.Warnings, side+" "+warning)
		}
	}
}
