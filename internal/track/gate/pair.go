package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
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

// Effort is the same on every preset, since a gate adds rounds where it needs them.
const Effort = 12 * time.Millisecond

var errNeitherStarts = errors.New("neither side starts")

// judge checks and times subjects, of which each base is followed by its head.
func (g Gate) judge(ctx context.Context, specs []driver.Spec, outcome *compare.Outcome) error {
	if g.Replay != nil {
		return g.judgeReplay(ctx, specs, outcome)
	}
	g.Known = g.Known.ForAnySubject()
	subjects, err := g.Check(ctx, g.Runner, specs, g.Tasks, g.Stderr)
	if err != nil {
		return err
	}
	pairs := Pairs(subjects, g.Tasks)
	if err := g.Time(ctx, g.Runner, pairs, outcome, g.Stderr); err != nil {
		return err
	}
	var started [2]bool
	for i, subject := range subjects {
		started[i%2] = started[i%2] || subject.Hello.Contract != 0
	}
	switch {
	case len(pairs) > 0 && !started[base] && !started[head]: // which is no fault of the change's
		return fmt.Errorf("%w: the head %w", errNeitherStarts, pairs[0].Head.Faults[0].Err)
	case len(outcome.Failures) > 0:
	case len(pairs) > 0 && !started[base]:
		return fmt.Errorf("the base %w", pairs[0].Base.Faults[0].Err)
	case len(outcome.Comparisons) == 0 && len(outcome.Warnings) == 0:
		return errors.New("the two sides have no selected cell in common; select --path stdio and a shape such as file")
	}
	for i, subject := range subjects {
		side := sideNames[i%2]
		outcome.Provisional = append(outcome.Provisional, record.Caveat(side, subject.Known())...)
		for _, warning := range subject.Warnings() {
			outcome.Warnings = append(outcome.Warnings, side+" "+warning)
		}
	}
	return nil
}

// A Pair is one contender in one cell, before and after a change. It is a [Benchmark].
type Pair struct {
	Base, Head *measure.Subject
	Task       *measure.Task
	Handicap   contract.Handicap // the head's; for calibration alone

	samples [2][]record.Sample
}

// Pairs returns each base and the head that follows it, at every task.
func Pairs(subjects []*measure.Subject, tasks []*measure.Task) (pairs []Pair) {
	for sides := range slices.Chunk(subjects, 2) {
		for _, task := range tasks {
			pairs = append(pairs, Pair{Base: sides[base], Head: sides[head], Task: task})
		}
	}
	return pairs
}

// Name returns the name of the pair's benchmark.
func (p *Pair) Name() string { return matrix.Name(p.Task.Cell, p.Head.Contender) }

// Counts reports whether both sides can be timed, and neither has failed.
func (p *Pair) Counts() bool { return p.Base.Counts(p.Task) && p.Head.Counts(p.Task) }

// Measures returns the samples so far.
func (p *Pair) Measures() []compare.Measure {
	return compare.Paired(p.Name(), p.samples[base], p.samples[head])
}

// Cost is unknown, since most of it is in starting processes that cells share.
func (*Pair) Cost() time.Duration { return 0 }

// Time samples pairs afresh, and adds to outcome their verdicts, or why they have none.
func (s Sampling) Time(ctx context.Context, runner measure.Runner, pairs []Pair, outcome *compare.Outcome, stderr io.Writer) error {
	var all []*Pair
	for _, p := range pairs {
		all = append(all, &p)
	}
	round := func(ctx context.Context, batch []*Pair) error {
		var groups []measure.Group
		for _, p := range batch {
			groups = append(groups, measure.Group{
				Task: p.Task, Subjects: []*measure.Subject{p.Base, p.Head},
				Handicaps: map[*measure.Subject]contract.Handicap{p.Head: p.Handicap},
			})
		}
		taken, err := runner.Round(ctx, groups, nil)
		for _, p := range batch {
			if err == nil && p.Counts() {
				p.add(taken[measure.Entry{Subject: p.Base, Task: p.Task}].Sample, taken[measure.Entry{Subject: p.Head, Task: p.Task}].Sample)
			}
		}
		return err
	}
	if err := sample(ctx, s, all, round, outcome, stderr); err != nil {
		return err
	}
	for i, p := range all {
		if i > 0 && p.Head == all[i-1].Head {
			continue
		}
		for side, subject := range []*measure.Subject{p.Base, p.Head} {
			for _, details := range subject.Withhold() {
				fmt.Fprintf(stderr, "acp-bench: warning: %s %s\n", sideNames[side], render.Text(mask.Text(details, subject.Command...)))
			}
		}
	}
	account(all, outcome)
	return nil
}

// add appends one round's samples. On a wire a subject cannot be asked to do more
// work, so a handicap multiplies the head's times.
func (p *Pair) add(before, after record.Sample) {
	for _, unit := range []record.Unit{record.NsPerOp, record.MeanNsPerOp, record.CPUNsPerOp} {
		if _, ok := after.Values[unit]; ok && !p.Task.Cell.Path.InProcess() {
			after.Values[unit] *= 1 + p.Handicap.Work
		}
	}
	p.samples = [2][]record.Sample{append(p.samples[base], before), append(p.samples[head], after)}
}

// account adds to outcome all that there is to say of the pairs besides their verdicts.
func account(pairs []*Pair, outcome *compare.Outcome) {
	neither := map[matrix.Cell]bool{}
	for i, p := range pairs {
		if i == 0 || p.Head != pairs[i-1].Head {
			accountForFaults(p.Base, p.Head, outcome)
		}
		switch inBase, inHead := p.Base.Counts(p.Task), p.Head.Counts(p.Task); {
		case inHead && p.Base.Faults != nil && p.Base.Faults[0].Task == nil:
			outcome.Excuse = "the head mends a base that fails the suite"
		case p.Base.Faults != nil || p.Head.Faults != nil:
		case inBase && inHead:
			outcome.AddPercentiles(p.Name(), p.samples[base], p.samples[head])
		case inBase && p.Head.Rejected[p.Task] != nil:
			outcome.Failures = append(outcome.Failures, fmt.Sprintf("the head fails %s: %v", p.Name(), p.Head.Rejected[p.Task]))
		case p.Base.Rejected[p.Task] != nil:
			outcome.LeaveOut(fmt.Sprintf("%s is not compared, since in the base %v", p.Name(), p.Base.Rejected[p.Task]))
		case inBase:
			outcome.OnlyOld = append(outcome.OnlyOld, p.Name())
		case inHead:
			outcome.OnlyNew = append(outcome.OnlyNew, p.Name())
		default:
			neither[p.Task.Cell] = true
		}
	}
	if len(neither) > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("Neither side offers the path or shape of %s.", render.Plural(len(neither), "cell")))
	}
}

func accountForFaults(before, after *measure.Subject, outcome *compare.Outcome) {
	fail := func(what any) {
		outcome.Failures = append(outcome.Failures, fmt.Sprintf("the head of %s %s", after.Contender, what))
	}
	if after.Faults != nil {
		fail(after.Faults[0])
		// One fault often fails dozens of cases, so a few must do as evidence.
		breaches := after.Breaches()
		for _, f := range breaches[:min(3, len(breaches))] {
			detail := strings.ReplaceAll(f.Detail, "\n", "; ")
			outcome.Notes = append(outcome.Notes, fmt.Sprintf("%s, %s on %s: %s", after.Contender, f.Case, f.Transport, detail))
		}
		return
	}
	failed, skipped := lostCases(before, after)
	if failed != nil {
		fail("fails what the base passes: " + render.Join(failed, 5))
	}
	if skipped != nil {
		fail("no longer lists or runs " + render.Join(skipped, 5))
	}
	if before.Faults != nil {
		outcome.LeaveOut(fmt.Sprintf("%s is not compared, since its base %s", after.Contender, before.Faults[0]))
	}
}

// lostCases names the cases in which the head does less well than the base. A list of
// known failures excuses none of them: it is for what was broken before the change.
func lostCases(before, after *measure.Subject) (failed, skipped []string) {
	now := map[string]map[string]record.Status{} // by transport and case
	for _, f := range after.Findings {
		if now[f.Transport] == nil {
			now[f.Transport] = map[string]record.Status{}
		}
		now[f.Transport][f.Case] = f.Status
	}
	for _, f := range before.Findings {
		switch status := cmp.Or(now[f.Transport][f.Case], record.Skip); {
		case now[f.Transport] == nil, f.Status == record.Skip, f.Status == status:
		case status == record.Fail && !slices.Contains(failed, f.Case):
			failed = append(failed, f.Case)
		case status == record.Skip && !slices.Contains(skipped, f.Case):
			skipped = append(skipped, f.Case)
		}
	}
	return failed, skipped
}
