package gate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// BuiltinPairs returns the base and then the head of each contender, as two
// builds of acp-bench serve them.
func BuiltinPairs(baseExe, headExe string, contenders []matrix.Contender) (specs []driver.Spec) {
	for _, c := range contenders {
		if catalog.Unavailable(c.Codec) == nil {
			base := driver.Builtin(baseExe, c)
			base.Earlier = true
			specs = append(specs, base, driver.Builtin(headExe, c))
		}
	}
	return specs
}

// CommandPair returns a base and a head that are two subjects' commands.
func CommandPair(base, head []string) []driver.Spec {
	c := matrix.Contender{Strategy: "subject", Codec: matrix.OwnCodec}
	return []driver.Spec{{Contender: c, Command: base}, {Contender: c, Command: head}}
}

// A Match is one contender, before and after a change, at one task.
type Match struct {
	Base, Head *measure.Entrant
	Task       *timing.Task
	Handicap   contract.Handicap // the head's; for calibration alone
}

// Name returns the name of the match's benchmark.
func (m Match) Name() string { return matrix.Name(m.Task.Cell, m.Head.Contender) }

// Counts reports whether both sides can be timed, and neither has failed.
func (m Match) Counts() bool { return m.Base.Counts(m.Task) && m.Head.Counts(m.Task) }

// Matches pairs off a field of bases and heads at every task.
func Matches(field *measure.Field, tasks []*timing.Task) (matches []Match) {
	for pair := range slices.Chunk(field.Entrants, 2) {
		for _, task := range tasks {
			matches = append(matches, Match{Base: pair[0], Head: pair[1], Task: task})
		}
	}
	return matches
}

// Effort is the same on every preset, since a gate adds rounds where it needs them.
const Effort = 12 * time.Millisecond

// A timedMatch is a match as a [contest].
type timedMatch struct {
	Match
	base, head record.Series
}

func (t *timedMatch) Measures() []compare.Measure { return compare.Paired(t.base, t.head) }

// Run times matches of the field, and adds their verdicts, by result's threshold, to result.
func (r Race) Run(ctx context.Context, field *measure.Field, matches []Match, result *compare.Result, stderr io.Writer) error {
	contests := lists.Map(matches, func(m Match) *timedMatch {
		series := record.Series{Contender: m.Head.Contender, Cell: m.Task.Cell}
		return &timedMatch{m, series, series}
	})
	round := func(ctx context.Context, open []*timedMatch) error {
		results, err := field.Round(ctx, lists.Map(open, (*timedMatch).heat), func(timing.Heat) {})
		if err != nil {
			return err
		}
		for _, t := range lists.Filter(open, (*timedMatch).Counts) {
			t.base.Samples = append(t.base.Samples, results[measure.Entry{Entrant: t.Base, Task: t.Task}].Sample)
			t.head.Samples = append(t.head.Samples, t.handicapped(results[measure.Entry{Entrant: t.Head, Task: t.Task}].Sample))
		}
		return nil
	}
	if err := race(ctx, r, contests, round, result, stderr); err != nil {
		return err
	}
	Account(matches, result)
	return nil
}

func (m Match) heat() measure.Heat {
	return measure.Heat{
		Task: m.Task, Entrants: []*measure.Entrant{m.Base, m.Head},
		Handicaps: map[*driver.Spec]contract.Handicap{&m.Head.Spec: m.Handicap},
	}
}

// handicapped multiplies the head's times on a wire, where a subject cannot be
// asked to do more work.
func (m Match) handicapped(s record.Sample) record.Sample {
	for _, unit := range []record.Unit{record.NsPerOp, record.CPUNsPerOp} {
		if _, ok := s.Values[unit]; ok && !m.Task.Cell.Path.InProcess() {
			s.Values[unit] *= 1 + m.Handicap.Work
		}
	}
	return s
}

// Account adds to result why any of the matches does not count.
func Account(matches []Match, result *compare.Result) {
	neither := map[matrix.Cell]bool{}
	for _, pair := range lists.Group(matches, func(m Match) *measure.Entrant { return m.Head }) {
		base, head := pair[0].Base, pair[0].Head
		if head.Faults != nil {
			result.Failures = append(result.Failures, fmt.Sprintf("the head of %s %s", head.Contender, head.Faults[0]))
			result.Notes = append(result.Notes, evidence(head)...)
			continue
		}
		if base.Faults != nil {
			// Not a failure: the change under test may be the one that mends it.
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s is not compared, since its base %s", head.Contender, base.Faults[0]))
		}
		for _, m := range pair {
			switch inBase, inHead := base.Counts(m.Task), head.Counts(m.Task); {
			case inBase && !inHead:
				result.OnlyOld = append(result.OnlyOld, m.Name())
			case inHead && !inBase:
				result.OnlyNew = append(result.OnlyNew, m.Name())
			case !inBase:
				neither[m.Task.Cell] = true
			}
		}
	}
	if len(neither) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Neither side offers the path or shape of %s.", render.Plural(len(neither), "cell")))
	}
}

// evidence describes the first few failed cases, since one fault often fails dozens.
func evidence(head *measure.Entrant) []string {
	const most = 3
	lines := lists.Map(head.Breaches(), func(f record.Finding) string {
		return fmt.Sprintf("%s, %s on %s: %s", head.Contender, f.Case, f.Transport, strings.ReplaceAll(f.Detail, "\n", "; "))
	})
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf(`"acp-bench check" shows the other cases that %s failed.`, head.Contender))
	}
	return lines
}
