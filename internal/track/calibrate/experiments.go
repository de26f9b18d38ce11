package calibrate

import (
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// An experiment is repeated trials of one method on one known difference.
type experiment struct {
	Experiment
	handicap contract.Handicap
	budget   time.Duration
	busy     bool // every other trial has a busy process beside it
	trial    func(ctx context.Context, e *experiment, i int) (outcome, error)
}

// An outcome is what one trial said of the head.
type outcome struct {
	alarms  []string // the units in which it was worse
	cleared bool
}

// weight is a trial's part in the progress bar.
func (e *experiment) weight() int { return 1 + int(e.budget.Seconds()) }

func (l *lab) experiments() (all []*experiment) {
	few := l.Trials
	if len(l.Only) == 0 {
		few = max(2, l.Trials/5)
	}
	oneCell := func(part, name string, trials int, h contract.Handicap) *experiment {
		e := &experiment{
			Experiment: Experiment{Name: name, Method: "gate", Threshold: l.Threshold, Trials: trials, Slowed: h != contract.Handicap{}},
			handicap:   h, budget: l.Budget, busy: true, trial: l.oneCellTrial,
		}
		if l.wants(part) {
			all = append(all, e)
		}
		return e
	}
	// An outside subject has no loop of its own to run, and cannot be made to litter.
	ours := l.Subject == nil
	sequential := func(paired *experiment) {
		if ours && l.wants("benchstat") && slices.Contains(all, paired) {
			all = append(all, &experiment{
				Experiment: Experiment{Name: paired.Name, Method: "benchstat", Threshold: l.Threshold, Trials: few, Slowed: paired.Slowed},
				handicap:   paired.handicap, budget: l.Budget, busy: true,
				trial: func(ctx context.Context, e *experiment, _ int) (outcome, error) {
					return l.sequentialTrial(ctx, e.handicap, time.Duration(paired.MeanSeconds*float64(time.Second)))
				},
			})
		}
	}
	wholeGate := func(name string, h contract.Handicap) {
		if l.Gates > 0 {
			all = append(all, &experiment{
				Experiment: Experiment{Name: name, Method: "gate", Threshold: stats.DefaultThreshold, Trials: l.Gates, Slowed: h.Work > 0},
				handicap:   h, budget: gate.DefaultBudget, trial: l.wholeGateTrial,
			})
		}
	}

	sequential(oneCell("identical", "Identical code", l.Trials, contract.Handicap{}))
	oneCell("threshold", "Slower by the threshold", l.Trials, contract.Handicap{Work: float64(l.Threshold)})
	sequential(oneCell("slowed", l.Slowdown.String()+" more work", few, contract.Handicap{Work: float64(l.Slowdown)}))
	if ours {
		oneCell("garbage", "10 KB more garbage", few, contract.Handicap{Garbage: int(10 * matrix.KB)})
	}
	wholeGate("Identical code, all of ci", contract.Handicap{})
	wholeGate("10% more work in one cell of ci", contract.Handicap{Work: 0.10})
	return all
}

// try runs an experiment's trial number i, and counts its outcome.
func (l *lab) try(ctx context.Context, e *experiment, i int) error {
	busy := e.busy && i%2 == 1
	if busy {
		stop, err := l.keepBusy(ctx)
		if err != nil {
			return err
		}
		defer stop()
	}
	start := time.Now()
	o, err := e.trial(ctx, e, i)
	e.count(o, busy, time.Since(start))
	return err
}

func (l *lab) oneCellTrial(ctx context.Context, e *experiment, _ int) (outcome, error) {
	return l.gateTrial(ctx, e, []gate.Pair{l.trial}, 0)
}

// wholeGateTrial slows another cell and contender each time.
func (l *lab) wholeGateTrial(ctx context.Context, e *experiment, i int) (outcome, error) {
	var inProcess []int
	for j, m := range l.ci {
		if m.Task.Cell.Path.InProcess() {
			inProcess = append(inProcess, j)
		}
	}
	const stride = 11 // shares no factor with the number of cells or of contenders
	return l.gateTrial(ctx, e, slices.Clone(l.ci), inProcess[i*stride%len(inProcess)])
}

// gateTrial handicaps one match.
func (l *lab) gateTrial(ctx context.Context, e *experiment, matches []gate.Pair, slowed int) (outcome, error) {
	m := &matches[slowed]
	m.Handicap = e.handicap
	result, err := l.gate(ctx, matches, e.Threshold, gate.Sampling{Rounds: gate.DefaultRounds, Budget: e.budget})
	if err != nil {
		return outcome{}, err
	}
	o := outcome{cleared: true}
	for _, c := range result.Comparisons {
		if e.Slowed && c.Name != m.Name() {
			continue // what the gate says of any other is no credit to it
		}
		if c.Verdict == stats.Worse && !slices.Contains(o.alarms, c.Unit) {
			o.alarms = append(o.alarms, c.Unit)
		}
		// It is a mistake to clear the time that was added, whatever else stayed open.
		if e.handicap.Work == 0 || c.Unit == "sec/op" {
			o.cleared = o.cleared && c.Cleared
		}
	}
	return o, nil
}
