package calibrate

import (
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// experiments returns those that the options ask for.
func (l *lab) experiments() (all []*Experiment) {
	add := func(name string, trials int, h contract.Handicap, whole bool) {
		e := &Experiment{Name: name, Slowed: h != contract.Handicap{}, Threshold: l.Threshold, handicap: h, whole: whole}
		if e.Trials = trials; whole {
			e.Threshold = stats.DefaultThreshold
		}
		all = append(all, e)
	}
	few := l.Trials
	if len(l.Only) == 0 {
		few = max(2, l.Trials/5)
	}
	if l.wants("identical") {
		add("Identical code", l.Trials, contract.Handicap{}, false)
	}
	if l.wants("threshold") {
		add("Slower by the threshold", l.Trials, contract.Handicap{Work: float64(l.Threshold)}, false)
	}
	if l.wants("slowed") {
		add(l.Slowdown.String()+" more work", few, contract.Handicap{Work: float64(l.Slowdown)}, false)
	}
	if l.wants("garbage") && l.Subject == nil { // an outside subject cannot be made to litter
		add("10 KB more garbage", few, contract.Handicap{Garbage: int(10 * matrix.KB)}, false)
	}
	if l.Gates > 0 {
		add("Identical code, all of ci", l.Gates, contract.Handicap{}, true)
		add("10% more work in one cell of ci", l.Gates, contract.Handicap{Work: 0.10}, true)
	}
	return all
}

// try runs an experiment's trial number i, and counts its outcome. Every other trial
// has a busy process beside it.
func (l *lab) try(ctx context.Context, e *Experiment, i int) error {
	counts := []*Counts{&e.Counts}
	if i%2 == 1 {
		stop, err := l.keepBusy(ctx)
		if err != nil {
			return err
		}
		defer stop()
		e.Busy.Trials++
		counts = append(counts, &e.Busy)
	}
	pairs, slowed, budget := []gate.Pair{l.trial}, 0, l.Budget
	if e.whole {
		const stride = 11 // shares no factor with the number of cells or of contenders
		pairs, slowed, budget = slices.Clone(l.ci), i*stride%len(l.ci), gate.DefaultBudget
	}
	pairs[slowed].Handicap = e.handicap

	start := time.Now()
	outcome, err := l.gate(ctx, pairs, e.Threshold, gate.Sampling{Rounds: gate.DefaultRounds, Budget: budget})
	if err != nil {
		return err
	}
	took := time.Since(start).Seconds()
	e.MeanSeconds, e.MaxSeconds = e.MeanSeconds+took/float64(e.Trials), max(e.MaxSeconds, took)

	// What the gate says of any other cell is no credit to it.
	outcome.Comparisons = slices.DeleteFunc(outcome.Comparisons, func(c compare.Comparison) bool {
		return e.Slowed && c.Name != pairs[slowed].Name()
	})
	// It is a mistake to clear the time that was added, whatever else stayed open.
	open := slices.ContainsFunc(outcome.Comparisons, func(c compare.Comparison) bool {
		return !c.Cleared && (e.handicap.Work == 0 || c.Unit == "sec/op")
	})
	status, _ := outcome.Status()
	for _, n := range counts {
		if status == compare.Failed {
			n.Alarms++
		}
		if status == compare.Undecided {
			n.Undecided++
		}
		if !open {
			n.Cleared++
		}
	}
	return nil
}

// keepBusy has another process encode without pause until stop is called.
func (l *lab) keepBusy(ctx context.Context) (stop func(), err error) {
	session, err := measure.Open(ctx, l.busySpec, l.busyTask)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer session.Close()
		for {
			if _, err := session.Stress(ctx, contract.Stress{Key: measure.Key, Ns: int64(time.Second), Concurrency: 1}); err != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}, nil
}

// survey times identical code in each cell, and looks once.
func (l *lab) survey(ctx context.Context) (cells []Resolution, err error) {
	const rounds = 20 // about what a gate on the ci preset can give each cell
	const wide = 100  // a threshold at which no mean overrules a robust reading
	outcome, err := l.gate(ctx, l.surveyed, wide, gate.Sampling{Rounds: rounds})
	reach := map[[2]string]float64{}
	for _, c := range outcome.Comparisons {
		once := stats.Sequence{Rule: outcome.Threshold.Rule()}
		once.Last(c.Test)
		reach[[2]string{c.Name, c.Unit}] = max(-once.Low, once.High)
	}
	for _, p := range l.surveyed {
		cells = append(cells, Resolution{p.Task.Cell, rounds, reach[[2]string{p.Name(), "sec/op"}], reach[[2]string{p.Name(), "cpu-sec/op"}]})
	}
	return cells, err
}

// recommend returns the smallest round threshold at which identical code would
// have been the same in every cell.
func recommend(cells []Resolution) stats.Threshold {
	for _, t := range []stats.Threshold{0.01, 0.02, 0.03, 0.05, 0.10, 0.20} {
		if !slices.ContainsFunc(cells, func(r Resolution) bool { return max(r.Time, r.CPU) > float64(t) }) {
			return t
		}
	}
	return 0.50
}
