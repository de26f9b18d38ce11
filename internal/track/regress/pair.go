// Package regress is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is still undecided.
package regress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// A Pair is one contender, before and after a change. It goes by its head's name.
type Pair struct{ Base, Head *driver.Spec }

// BuiltinPairs returns the contenders as two builds of acp-bench serve them.
func BuiltinPairs(baseExe, headExe string, contenders []matrix.Contender) []Pair {
	var pairs []Pair
	for _, c := range contenders {
		if catalog.Unavailable(c.Codec) != nil {
			continue
		}
		// The base is held to the rules for outside subjects, because it cannot
		// act out the cases that were added after it.
		base := driver.Builtin(baseExe, c)
		base.Codec = matrix.OwnCodec
		pairs = append(pairs, Pair{&base, new(driver.Builtin(headExe, c))})
	}
	return pairs
}

// CommandPair returns the pair of two subjects' commands.
func CommandPair(base, head []string) Pair {
	c := matrix.Contender{Strategy: "subject", Codec: matrix.OwnCodec}
	return Pair{&driver.Spec{Contender: c, Command: base}, &driver.Spec{Contender: c, Command: head}}
}

// A Match is a pair at one task.
type Match struct {
	Pair
	Task     *timing.Task
	Handicap contract.Handicap // the head's; for calibration alone
}

// Name returns the name of the match's benchmark.
func (m Match) Name() string { return matrix.Name(m.Task.Cell, m.Head.Contender) }

// Admit runs the suite on both sides, and returns the matches that can be timed.
// It adds to result why the others cannot.
func Admit(ctx context.Context, pairs []Pair, tasks []*timing.Task, result *compare.Result, stderr io.Writer) ([]Match, error) {
	var specs []*driver.Spec
	for _, pair := range pairs {
		specs = append(specs, pair.Base, pair.Head)
	}
	audits, err := measure.Check(ctx, specs, tasks, stderr)
	if err != nil {
		return nil, err
	}

	var matches []Match
	basesStarted, offeredByNeither := false, map[matrix.Cell]bool{}
	for sides := range slices.Chunk(audits, 2) {
		base, head := sides[0], sides[1]
		basesStarted = basesStarted || base.Started()
		if head.Err != nil {
			result.Failures = append(result.Failures, fmt.Sprintf("the head of %s %v", head.Spec.Contender, head.Err))
			result.Notes = append(result.Notes, evidence(head)...)
			continue
		}
		if base.Err != nil {
			// Not a failure: the change under test may be the one that mends it.
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s is not compared, since its base %v", head.Spec.Contender, base.Err))
		}
		for _, task := range tasks {
			m := Match{Pair: Pair{base.Spec, head.Spec}, Task: task}
			inBase := base.Err == nil && timing.Offers(base.Hello, task) == nil
			switch inHead := timing.Offers(head.Hello, task) == nil; {
			case inBase && inHead:
				matches = append(matches, m)
			case inBase:
				result.OnlyOld = append(result.OnlyOld, m.Name())
			case inHead:
				result.OnlyNew = append(result.OnlyNew, m.Name())
			default:
				offeredByNeither[task.Cell] = true
			}
		}
	}

	switch {
	case len(result.Failures) > 0:
	case len(audits) > 0 && !basesStarted:
		return nil, fmt.Errorf("the base %w", audits[0].Err)
	case len(matches) == 0 && len(result.Warnings) == 0:
		return nil, errNoMatch
	case len(offeredByNeither) > 0:
		result.Notes = append(result.Notes, fmt.Sprintf("%d of the %d cells need a path or shape that neither side offers.", len(offeredByNeither), len(tasks)))
	}
	return matches, nil
}

var errNoMatch = errors.New("the two sides have no selected cell in common; select --path stdio and a shape such as file")

// evidence describes the first few failed cases, since one fault often fails dozens.
func evidence(head measure.Audit) []string {
	const most = 3
	var lines []string
	for _, f := range head.Findings {
		if !f.Required || f.Status != record.Fail {
			continue
		}
		if len(lines) == most {
			return append(lines, fmt.Sprintf(`"acp-bench check" shows the other cases that %s failed.`, head.Spec.Contender))
		}
		lines = append(lines, fmt.Sprintf("%s, %s on %s: %s", head.Spec.Contender, f.Case, f.Transport, strings.ReplaceAll(f.Detail, "\n", "; ")))
	}
	return lines
}
