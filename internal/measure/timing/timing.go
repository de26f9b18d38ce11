// Package timing takes paired samples. In a round, fresh processes take turns at
// each payload in short bursts, so that whatever else the machine is doing falls
// on all of them alike. docs/measuring.md gives the method and its reasons.
package timing

import (
	"cmp"
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Heat is subjects that take turns at one task, and so can be compared.
type Heat struct {
	Task *Task
	// Specs are told apart by address: within a round, heats that name the same
	// one share its process.
	Specs []*driver.Spec
	// Handicaps are for calibration alone.
	Handicaps map[*driver.Spec]contract.Handicap
}

// A Result is how one subject did in one heat.
type Result struct {
	Sample record.Sample
	Err    error   // the subject's fault, which leaves no sample
	ColdNs float64 // the process's first reply with a payload, if this heat had it
	SealNs float64 // what sealing took, if it was done
}

// A Timer runs rounds, one at a time.
type Timer struct {
	effort   time.Duration
	rng      *rand.Rand
	cpu      int
	unpinned bool
	checkers map[entry]*Checker
}

// An entry is a subject in a task.
type entry struct {
	task *Task
	spec *driver.Spec
}

// NewTimer returns a Timer whose heats last about effort for each subject in them,
// and whose orders of turns follow from seed.
func NewTimer(effort time.Duration, seed uint64) *Timer {
	return &Timer{
		effort:   effort,
		rng:      rand.New(rand.NewPCG(seed, 0)),
		cpu:      host.ChooseCPU(),
		checkers: map[entry]*Checker{},
	}
}

// Pinned reports whether every subject so far has run its in-process paths on
// the same CPU.
func (t *Timer) Pinned() bool { return t.cpu != host.AnyCPU && !t.unpinned }

// Round runs the heats in order, and returns a Result for each spec of each. The
// first time that a subject meets a task, its reply is compared with the payload.
// after is called as each heat ends, while nothing is being timed. The error is
// only ever ctx's.
func (t *Timer) Round(ctx context.Context, heats []Heat, after func(Heat)) ([][]Result, error) {
	subjects := map[*driver.Spec]*subject{}
	lastHeat := map[*driver.Spec]int{}
	for i, heat := range heats {
		for _, spec := range heat.Specs {
			subjects[spec], lastHeat[spec] = &subject{spec: spec}, i
		}
	}
	defer func() {
		for _, s := range subjects {
			s.kill()
		}
	}()

	results := make([][]Result, len(heats))
	for i, heat := range heats {
		lanes := make([]*lane, len(heat.Specs))
		for j, spec := range heat.Specs {
			e := entry{heat.Task, spec}
			t.checkers[e] = cmp.Or(t.checkers[e], &Checker{Task: heat.Task})
			lanes[j] = &lane{subject: subjects[spec], task: heat.Task, handicap: heat.Handicaps[spec], checker: t.checkers[e]}
		}
		t.race(ctx, heat.Task, slices.Clone(lanes))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, l := range lanes {
			results[i] = append(results[i], l.Result)
			if l.Err != nil {
				l.kill() // it is in no known state; a later heat starts another
			}
		}
		inParallel(lists.Filter(lanes, func(l *lane) bool { return lastHeat[l.spec] == i }), (*lane).kill)
		after(heat)
	}
	return results, nil
}

// wireEffort multiplies the effort on a wire path. A round trip is mostly waking
// up, which varies far more than work does.
const wireEffort = 2

// enough reports whether a heat may end. Three passes are the fewest of which a
// median can drop an outlier, but fewer must do where they take far too long.
func enough(passes int, spent, allowed time.Duration) bool {
	return passes >= 3 && spent >= allowed || passes >= 1 && spent >= max(5*allowed, time.Second/2)
}

// race runs one heat. A lane that fails drops out, and the others go on.
func (t *Timer) race(ctx context.Context, task *Task, lanes []*lane) {
	shuffle := func() {
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return l.Err != nil })
		t.rng.Shuffle(len(lanes), func(i, j int) { lanes[i], lanes[j] = lanes[j], lanes[i] })
	}
	warmUp := func(l *lane) { l.do(ctx, func(ctx context.Context) error { return l.warmUp(ctx, t.cpu) }) }

	shuffle()
	inParallel(lanes, func(l *lane) { l.do(ctx, l.load) })
	if slices.ContainsFunc(lanes, func(l *lane) bool { return l.cold }) {
		for _, l := range lanes { // a cold first reply is a figure, so nothing may run beside it
			warmUp(l)
		}
	} else {
		inParallel(lanes, warmUp)
	}

	effort := t.effort
	if task.Cell.Path.InProcess() {
		host.Vacate(t.cpu)
	} else {
		effort *= wireEffort
	}
	start := time.Now()
	for pass := 0; len(lanes) > 0 && !enough(pass, time.Since(start), effort*time.Duration(len(lanes))); pass++ {
		shuffle()
		for _, l := range lanes {
			l.do(ctx, l.burst)
		}
	}

	host.Release()
	inParallel(lanes, func(l *lane) { l.do(ctx, l.end) })
	shuffle()
	times := make([][]float64, len(lanes))
	for i, l := range lanes {
		times[i] = l.bursts
		t.unpinned = t.unpinned || task.Cell.Path.InProcess() && !l.pinned
	}
	for i, ns := range polish(times) {
		lanes[i].settle(ns)
	}
}

// inParallel is for the untimed steps of a heat.
func inParallel(lanes []*lane, step func(*lane)) {
	var wg sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, l := range lanes {
		cores <- struct{}{}
		wg.Go(func() {
			defer func() { <-cores }()
			step(l)
		})
	}
	wg.Wait()
}
