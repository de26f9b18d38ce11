// Package gate is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is neither cleared nor worse.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/internal/driver"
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
