package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/progress"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/timing"
)

// Run carries out the plan, with its progress on stderr. A contender that fails
// is no error: the record says why it has no numbers.
func (p *Plan) Run(ctx context.Context, stderr io.Writer) (*record.Run, error) {
	run := p.newRecord()
	heats, err := p.Admit(ctx, run, stderr)
	if err != nil {
		return nil, err
	}
	if err := p.time(ctx, run, heats, stderr); err != nil {
		return nil, err
	}
	run.Seconds = time.Since(run.Started).Round(100 * time.Millisecond).Seconds()
	return run, nil
}

func (p *Plan) time(ctx context.Context, run *record.Run, heats []timing.Heat, stderr io.Writer) error {
	work := 0
	for _, heat := range heats {
		work += weight(heat.Task)
	}
	bar := progress.New(stderr, work*p.Rounds)
	defer bar.Close()

	timer := timing.NewTimer(p.Seed)
	results := map[*timing.Task]map[*driver.Spec][]timing.Result{}
	for _, heat := range heats {
		results[heat.Task] = map[*driver.Spec][]timing.Result{}
	}
	for round := 1; round <= p.Rounds; round++ {
		timer.AfterHeat = func(h timing.Heat) { bar.Add(weight(h.Task), fmt.Sprintf("Timing round %d of %d", round, p.Rounds)) }
		got, err := timer.Round(ctx, heats)
		if err != nil {
			return err
		}
		var faults []Fault
		for i, heat := range heats {
			for j, spec := range heat.Specs {
				if r := got[i][j]; r.Err != nil {
					faults = append(faults, Fault{spec, heat.Task, r.Err})
				} else {
					results[heat.Task][spec] = append(results[heat.Task][spec], r)
				}
			}
		}
		for _, fault := range faults {
			fault.Exclude(run, heats)
		}
	}

	run.Machine.Pinned = timer.Pinned()
	for _, heat := range heats {
		for _, spec := range heat.Specs {
			addSeries(run, heat.Task.Cell, spec, results[heat.Task][spec])
		}
	}
	return nil
}

// A Fault is a subject's failure to do a task.
type Fault struct {
	Spec *driver.Spec
	Task *timing.Task
	Err  error
}

// Exclude records the fault, and takes the subject out of the heats: a contender
// out of all of them, since none of its numbers can now be trusted, and a
// reference, which never claimed to be right, out of the one that it failed.
func (f Fault) Exclude(run *record.Run, heats []timing.Heat) {
	everywhere := !f.Spec.Reference && !errors.Is(f.Err, timing.ErrNotOffered)
	removed := false
	for i, heat := range heats {
		if j := slices.Index(heat.Specs, f.Spec); j >= 0 && (everywhere || heat.Task == f.Task) {
			heats[i].Specs, removed = slices.Delete(heat.Specs, j, j+1), true
		}
	}
	if !removed { // by an earlier fault in the same round
		return
	}
	e := record.Exclusion{Contender: f.Spec.Contender, Reason: fmt.Sprintf("%s: %v", f.Task.Cell, f.Err), Failed: true}
	if !everywhere {
		e.Path = f.Task.Cell.Path
	}
	run.Excluded = append(run.Excluded, e)
}

func addSeries(run *record.Run, cell matrix.Cell, spec *driver.Spec, rounds []timing.Result) {
	series := record.Series{Contender: spec.Contender, Cell: cell, Reference: spec.Reference}
	var cold, seal []float64
	for _, r := range rounds {
		series.Samples = append(series.Samples, r.Sample)
		if r.ColdNs > 0 {
			cold = append(cold, r.ColdNs)
		}
		if r.SealNs > 0 {
			seal = append(seal, r.SealNs)
		}
	}
	run.Series = append(run.Series, series)
	if cold != nil && spec.Strategy != matrix.Floor { // the floor's encoding is done when it loads
		run.Cold = append(run.Cold, record.Cold{Contender: spec.Contender, Cell: cell, Ns: cold})
	}
	if seal != nil {
		run.Seals = append(run.Seals, record.Seal{Contender: spec.Contender, Cell: cell, Ns: seal})
	}
}
