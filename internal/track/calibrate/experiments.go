package calibrate

import (
	"context"
	"slices"
	"sync"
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
		session, err := measure.Open(ctx, l.busySpec, l.busyTask)
		if err != nil {
			return err
		}
		defer keepBusy(ctx, session)()
		e.Busy.Trials++
		counts = append(counts, &e.Busy)
	}
	start := time.Now()
	g := gate.Gate{Tasks: []*measure.Task{&l.task}, Handicap: e.handicap, Rounds: stats.FirstLook, Budget: l.Budget}
	g.Threshold = e.Threshold
	if err := l.time(ctx, &g); err != nil {
		return err
	}
	took := time.Since(start).Seconds()
	e.MeanSeconds, e.MaxSeconds = e.MeanSeconds+took/float64(e.Trials), max(e.MaxSeconds, took)

	// It is a mistake to clear the time that was added, whatever else stayed open.
	open := slices.ContainsFunc(g.Comparisons, func(c compare.Comparison) bool {
		return !c.Cleared && (e.handicap.Work == 0 || c.Unit == "sec/op")
	})
	status, _ := g.Status()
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

// keepBusy has a process encode without pause until stop is called, and then closes it.
func keepBusy(ctx context.Context, session *measure.Session) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer session.Close()
		for err := error(nil); err == nil; {
			_, err = session.Stress(ctx, contract.Stress{Key: measure.Key, Ns: int64(time.Second), Concurrency: 1})
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// survey times identical code in each cell, and looks once.
func (l *lab) survey(ctx context.Context) (cells []Resolution, err error) {
	g := gate.Gate{Tasks: l.surveyed, Rounds: 20} // about what a gate on the ci preset can give each cell
	g.Threshold = 100                             // at which no mean overrules a robust reading
	err = l.time(ctx, &g)
	for _, c := range g.Comparisons {
		once := stats.Sequence{Rule: g.Threshold.Rule()}
		once.Last(c.Test)
		switch reach := max(-once.Low, once.High); c.Unit {
		case "sec/op": // which is the first of its cell
			cell, _, _ := matrix.ParseName(c.Name)
			cells = append(cells, Resolution{Cell: cell, Rounds: g.Rounds, Time: reach})
		case "cpu-sec/op":
			cells[len(cells)-1].CPU = reach
		}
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
