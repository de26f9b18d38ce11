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
	add := func(part, name string, trials int, h contract.Handicap) {
		if l.wants(part) {
			all = append(all, &Experiment{Name: name, Slowed: part != "identical", Threshold: l.Threshold, Counts: Counts{Trials: trials}, handicap: h})
		}
	}
	few := l.Trials
	if len(l.Only) == 0 {
		few = max(2, l.Trials/5)
	}
	add("identical", "Identical code", l.Trials, contract.Handicap{})
	add("threshold", "Slower by the threshold", l.Trials, contract.Handicap{Work: float64(l.Threshold)})
	add("slowed", l.Slowdown.String()+" more work", few, contract.Handicap{Work: float64(l.Slowdown)})
	if l.Subject == nil { // an outside subject cannot be made to litter
		add("garbage", "10 KB more garbage", few, contract.Handicap{Garbage: int(10 * matrix.KB)})
	}
	return all
}

// try runs one of an experiment's trials, with or without a busy process beside it,
// and counts its outcome.
func (l *lab) try(ctx context.Context, e *Experiment, busy bool) error {
	counts := []*Counts{&e.Counts}
	if busy {
		stop, err := l.keepBusy(ctx)
		if err != nil {
			return err
		}
		defer stop()
		e.Busy.Trials++
		counts = append(counts, &e.Busy)
	}
	start := time.Now()
	l.trial.Handicap = e.handicap
	outcome, err := l.gate(ctx, []gate.Pair{l.trial}, e.Threshold, gate.Sampling{Rounds: gate.DefaultRounds, Budget: l.Budget})
	if err != nil {
		return err
	}
	took := time.Since(start).Seconds()
	e.MeanSeconds, e.MaxSeconds = e.MeanSeconds+took/float64(e.Trials), max(e.MaxSeconds, took)

	// It is a mistake to clear the time that was added, whatever else stayed open.
	open := slices.ContainsFunc(outcome.Comparisons, func(c compare.Comparison) bool {
		return !c.Cleared && (e.handicap.Work == 0 || c.Unit == "sec/op")
	})
	status, _ := outcome.Status()
	for _, n := range counts {
		switch status {
		case compare.Failed:
			n.Alarms++
		case compare.Undecided:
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
