// Package regress is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is neither cleared nor worse.
package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/regress/checkout"
)

const ownPackage = "github.com/acp-bench/acp-bench/cmd/acp-bench"

// A Gate judges a head against a base.
type Gate struct {
	Race
	measure.Terms
	Rig       measure.Rig
	Tasks     []*timing.Task
	Threshold stats.Threshold
	Strict    bool      // what could not be compared is a failure
	Stderr    io.Writer // for progress
}

// Revision judges the working tree against a commit. It builds the subject pkg
// or, if that is empty, acp-bench itself, which then serves each contender.
func (g Gate) Revision(ctx context.Context, rev, pkg string, contenders []matrix.Contender) (*compare.Result, error) {
	revision, err := checkout.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	if pkg == "" && !checkout.InMainModule(ctx, ownPackage) {
		return nil, errors.New("this is not a clone of acp-bench; name your subject's Go package with --build, or use --base-cmd and --head-cmd")
	}
	scratch, err := os.MkdirTemp("", "acp-bench-gate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	fmt.Fprintf(g.Stderr, "Building %.12s and the working tree\n", revision.Hash)
	base, head, err := revision.BuildBoth(ctx, cmp.Or(pkg, ownPackage), scratch)
	if err != nil {
		return nil, err
	}
	pairs := CommandPair([]string{base}, []string{head})
	if pkg == "" {
		pairs = BuiltinPairs(base, head, contenders)
	}
	return g.judge(ctx, pairs, fmt.Sprintf("%s (%.12s)", rev, revision.Hash), "the working tree")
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
	return g.judge(ctx, CommandPair(words[0], words[1]), base, head)
}

func (g Gate) judge(ctx context.Context, pairs []driver.Spec, baseName, headName string) (*compare.Result, error) {
	g.Known = g.Known.ForAnySubject()
	field, err := g.Admit(ctx, g.Rig, pairs, g.Tasks, g.Stderr)
	if err != nil {
		return nil, err
	}
	matches := Matches(field, g.Tasks)
	result := &compare.Result{Old: baseName, New: headName, Threshold: g.Threshold}
	if err := g.Run(ctx, field, matches, result, g.Stderr); err != nil {
		return nil, err
	}
	switch started := func(m Match) bool { return m.Base.Hello.Contract != 0 }; {
	case len(result.Failures) > 0:
	case len(matches) > 0 && !slices.ContainsFunc(matches, started):
		return nil, fmt.Errorf("the base %w", matches[0].Base.Faults[0].Err)
	case len(result.Comparisons) == 0 && len(result.Warnings) == 0:
		return nil, errors.New("the two sides have no selected cell in common; select --path stdio and a shape such as file")
	}
	g.tighten(result)
	excuse(field, result) // afterwards, since a mended failure must not fail even a strict gate
	return result, nil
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
		side := []string{"the base", "the head"}[i%2]
		result.Provisional = append(result.Provisional, record.Caveat(side, e.Known())...)
		for _, warning := range e.Warnings() {
			result.Warnings = append(result.Warnings, side+" "+warning)
		}
	}
}
