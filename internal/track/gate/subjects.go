package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Specs returns the subjects that Commands start, each base followed by its head. With
// Contenders, the commands are two builds of this program, which serve those.
func (g *Gate) Specs() (specs []driver.Spec) {
	if g.Contenders == nil {
		c := matrix.Contender{Strategy: "subject", Codec: matrix.OwnCodec}
		return []driver.Spec{{Contender: c, Command: g.Commands[base]}, {Contender: c, Command: g.Commands[head]}}
	}
	for _, c := range g.Contenders {
		if catalog.Unavailable(c.Codec) == nil {
			earlier := driver.Builtin(g.Commands[base][0], c)
			earlier.Earlier = true
			specs = append(specs, earlier, driver.Builtin(g.Commands[head][0], c))
		}
	}
	return specs
}

// Admit puts subjects through the suite. A known failure may be either side's.
func (g *Gate) Admit(ctx context.Context, specs []driver.Spec) ([]*measure.Subject, error) {
	g.Known = g.Known.ForAnySubject()
	return g.Check(ctx, g.Runner, specs, g.Tasks, g.Stderr)
}

var errNeitherStarts = errors.New("neither side starts")

// judge checks and times subjects, of which each base is followed by its head.
func (g *Gate) judge(ctx context.Context, specs []driver.Spec) error {
	if g.Replay != nil {
		return g.judgeReplay(ctx, specs)
	}
	subjects, err := g.Admit(ctx, specs)
	if err != nil {
		return err
	}
	if err := g.Time(ctx, subjects); err != nil {
		return err
	}
	var started [2]bool
	for i, subject := range subjects {
		side := sideNames[i%2]
		started[i%2] = started[i%2] || subject.Hello.Contract != 0
		g.Provisional = append(g.Provisional, record.Caveat(side, subject.Known())...)
		for _, warning := range subject.Warnings() {
			g.Warn("%s %s", side, warning)
		}
	}
	switch {
	case len(subjects) == 0 || len(g.Tasks) == 0:
	case !started[base] && !started[head]: // which is no fault of the change's
		return fmt.Errorf("%w: the head %w", errNeitherStarts, subjects[head].Faults[0].Err)
	case len(g.Failures) > 0:
		return nil
	case !started[base]:
		return fmt.Errorf("the base %w", subjects[base].Faults[0].Err)
	case len(g.Comparisons) > 0 || len(g.Warnings) > 0:
		return nil
	}
	return errors.New("the two sides have no selected cell in common; select --path stdio and a shape such as file")
}

// judgeReplay times two programs on recorded requests.
func (g *Gate) judgeReplay(ctx context.Context, specs []driver.Spec) error {
	trial, err := g.Replay.Try(ctx, specs, g.Timeout, g.Stderr, sideNames[:]...)
	if err != nil {
		return err
	}
	g.Provisional = []string{"neither side was put through the suite"}
	g.Tasks, g.Failures, g.Notes = trial.Tasks, trial.Lost, trial.Notes
	g.Different, g.Warnings = trial.Different, slices.Clone(trial.Different)
	for _, why := range trial.Untimed {
		g.LeaveOut("%s", why)
	}
	return g.Time(ctx, trial.Subjects)
}

// Time samples each base and the head that follows it at every task, and adds to the
// outcome their verdicts, or why they have none.
func (g *Gate) Time(ctx context.Context, subjects []*measure.Subject) error {
	var pairs []*pair
	for sides := range slices.Chunk(subjects, 2) {
		for _, task := range g.Tasks {
			pairs = append(pairs, &pair{sides: sides, task: task})
		}
	}
	if err := sample(ctx, g, pairs, g.round); err != nil {
		return err
	}
	for i, subject := range subjects {
		for _, details := range subject.Withhold() {
			fmt.Fprintf(g.Stderr, "acp-bench: warning: %s %s\n", sideNames[i%2], render.Text(mask.Text(details, subject.Command...)))
		}
		if i%2 == head {
			g.accountForFaults(subjects[i-1], subject)
		}
	}
	g.account(pairs)
	return nil
}

// account adds to the outcome all that there is to say of the pairs besides their verdicts.
func (g *Gate) account(pairs []*pair) {
	neither := map[matrix.Cell]bool{}
	for _, p := range pairs {
		before, after, name := p.sides[base], p.sides[head], p.name()
		switch inBase, inHead := before.Counts(p.task), after.Counts(p.task); {
		case inHead && before.Faults != nil && before.Faults[0].Task == nil:
			g.Excuse = "the head mends a base that fails the suite"
		case before.Faults != nil || after.Faults != nil:
		case inBase && inHead:
			g.AddPercentiles(name, p.samples[base], p.samples[head])
		case inBase && after.Rejected[p.task] != nil:
			g.Fail("the head fails %s: %v", name, after.Rejected[p.task])
		case before.Rejected[p.task] != nil:
			g.LeaveOut("%s is not compared, since in the base %v", name, before.Rejected[p.task])
		case inBase:
			g.OnlyOld = append(g.OnlyOld, name)
		case inHead:
			g.OnlyNew = append(g.OnlyNew, name)
		default:
			neither[p.task.Cell] = true
		}
	}
	if len(neither) > 0 {
		g.Note("Neither side offers the path or shape of %s.", render.Plural(len(neither), "cell"))
	}
}

func (g *Gate) accountForFaults(before, after *measure.Subject) {
	who := after.Contender
	if after.Faults != nil {
		g.Fail("the head of %s %s", who, after.Faults[0])
		// One fault often fails dozens of cases, so a few must do as evidence.
		breaches := after.Breaches()
		for _, f := range breaches[:min(3, len(breaches))] {
			g.Note("%s, %s on %s: %s", who, f.Case, f.Transport, strings.ReplaceAll(f.Detail, "\n", "; "))
		}
		return
	}
	lost := lostCases(before, after)
	if failed := lost[record.Fail]; failed != nil {
		g.Fail("the head of %s fails what the base passes: %s", who, render.Join(failed, 5))
	}
	if skipped := lost[record.Skip]; skipped != nil {
		g.Fail("the head of %s no longer lists or runs %s", who, render.Join(skipped, 5))
	}
	if before.Faults != nil {
		g.LeaveOut("%s is not compared, since its base %s", who, before.Faults[0])
	}
}

// lostCases names the cases that the base ran and in which the head does otherwise, by the
// head's status. A list of known failures excuses none: it is for what was broken before.
func lostCases(before, after *measure.Subject) map[record.Status][]string {
	now, tried := map[[2]string]record.Status{}, map[string]bool{}
	for _, f := range after.Findings {
		now[[2]string{f.Transport, f.Case}], tried[f.Transport] = f.Status, true
	}
	lost := map[record.Status][]string{}
	for _, f := range before.Findings {
		status := cmp.Or(now[[2]string{f.Transport, f.Case}], record.Skip)
		if tried[f.Transport] && f.Status != record.Skip && f.Status != status && !slices.Contains(lost[status], f.Case) {
			lost[status] = append(lost[status], f.Case)
		}
	}
	return lost
}
