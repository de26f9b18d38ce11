package calibrate

import (
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/regress"
)

// An experiment is repeated trials of one method on one known difference.
type experiment struct {
	Experiment
	handicap contract.Handicap
	budget   time.Duration
	busy     bool // every other trial has a busy process beside it
	// trial returns the units in which it raised an alarm.
	trial func(ctx context.Context, e *experiment, i int) ([]string, error)
}

func (l *lab) experiments(opts Options) []*experiment {
	few := max(2, opts.Trials/5)
	oneCell := func(name string, trials int, h contract.Handicap) *experiment {
		return &experiment{
			Experiment: Experiment{Name: name, Method: "gate", Threshold: trialThreshold, Trials: trials, Slowed: h != contract.Handicap{}},
			handicap:   h, budget: trialBudget, busy: true, trial: l.oneCellTrial,
		}
	}
	sequential := func(paired *experiment) *experiment {
		return &experiment{
			Experiment: Experiment{Name: paired.Name, Method: "benchstat", Threshold: trialThreshold, Trials: few, Slowed: paired.Slowed},
			handicap:   paired.handicap, budget: trialBudget, busy: true,
			trial: func(ctx context.Context, e *experiment, _ int) ([]string, error) {
				return l.sequentialTrial(ctx, e.handicap, time.Duration(paired.MeanSeconds*float64(time.Second)))
			},
		}
	}
	wholeGate := func(name string, h contract.Handicap) *experiment {
		return &experiment{
			Experiment: Experiment{Name: name, Method: "gate", Threshold: stats.DefaultThreshold, Trials: opts.Gates, Slowed: h.Work > 0},
			handicap:   h, budget: regress.DefaultBudget, trial: l.wholeGateTrial,
		}
	}

	identical := oneCell("Identical code", opts.Trials, contract.Handicap{})
	slowed := oneCell("3% more work", few, contract.Handicap{Work: 0.03})
	all := []*experiment{
		identical, sequential(identical),
		slowed, sequential(slowed),
		oneCell("10 KB more garbage", few, contract.Handicap{Garbage: int(10 * matrix.KB)}),
		wholeGate("Identical code, all of ci", contract.Handicap{}),
		wholeGate("10% more work in one cell of ci", contract.Handicap{Work: 0.10}),
	}
	return slices.DeleteFunc(all, func(e *experiment) bool { return e.Trials == 0 })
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
	units, err := e.trial(ctx, e, i)
	e.count(units, busy, time.Since(start))
	return err
}

func (l *lab) oneCellTrial(ctx context.Context, e *experiment, _ int) ([]string, error) {
	return l.gateTrial(ctx, e, []regress.Match{l.trial}, 0)
}

// wholeGateTrial slows another cell and contender each time.
func (l *lab) wholeGateTrial(ctx context.Context, e *experiment, i int) ([]string, error) {
	var inProcess []int
	for j, m := range l.ci {
		if m.Task.Cell.Path.InProcess() {
			inProcess = append(inProcess, j)
		}
	}
	const stride = 11 // shares no factor with the number of cells or of contenders
	return l.gateTrial(ctx, e, slices.Clone(l.ci), inProcess[i*stride%len(inProcess)])
}

// gateTrial handicaps one match. An alarm on any other is no credit to the gate.
func (l *lab) gateTrial(ctx context.Context, e *experiment, matches []regress.Match, slowed int) ([]string, error) {
	m := &matches[slowed]
	m.Handicap = e.handicap
	result, err := l.gate(ctx, matches, e.Threshold, e.budget)
	if err != nil {
		return nil, err
	}
	var units []string
	for _, c := range result.Comparisons {
		if c.Verdict == stats.Worse && (!e.Slowed || c.Name == m.Name()) && !slices.Contains(units, c.Unit) {
			units = append(units, c.Unit)
		}
	}
	return units, nil
}
