package measure

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Run carries out the plan, with its progress on stderr. A contender that fails
// is no error: the record says why it has no numbers.
func (p *Plan) Run(ctx context.Context, stderr io.Writer) (*record.Run, error) {
	run := p.newRecord()
	heats, err := p.Admit(ctx, run, stderr)
	if err != nil {
		return nil, err
	}
	results, err := p.time(ctx, run, heats, stderr)
	if err != nil {
		return nil, err
	}
	var loads map[entry]*record.Load
	if p.Concurrency > 0 {
		if loads, err = p.measureLoad(ctx, run, heats, stderr); err != nil {
			return nil, err
		}
	}

	// Only now is it known whose numbers count.
	for _, heat := range heats {
		for _, spec := range heat.Specs {
			e := entry{heat.Task, spec}
			addSeries(run, heat.Task.Cell, spec, results[e])
			if load := loads[e]; load != nil {
				run.Loads = append(run.Loads, *load)
			}
		}
	}
	run.Seconds = time.Since(run.Started).Round(100 * time.Millisecond).Seconds()
	return run, nil
}

func (p *Plan) time(ctx context.Context, run *record.Run, heats []timing.Heat, stderr io.Writer) (map[entry][]timing.Result, error) {
	work := 0
	for _, heat := range heats {
		work += weight(heat.Task)
	}
	bar := progress.New(stderr, work*p.Rounds)
	defer bar.Close()

	timer := timing.NewTimer(p.Preset.Effort, p.Seed)
	results := map[entry][]timing.Result{}
	for round := 1; round <= p.Rounds; round++ {
		timer.AfterHeat = func(h timing.Heat) { bar.Add(weight(h.Task), fmt.Sprintf("Timing round %d of %d", round, p.Rounds)) }
		got, err := timer.Round(ctx, heats)
		if err != nil {
			return nil, err
		}
		for i, heat := range slices.Clone(heats) {
			for j, spec := range heat.Specs {
				e := entry{heat.Task, spec}
				if r := got[i][j]; r.Err == nil {
					results[e] = append(results[e], r)
				} else if e.in(heats) {
					e.exclude(run, heats, r.Err)
				}
			}
		}
	}
	run.Machine.Pinned = timer.Pinned()
	return results, nil
}

// An entry is a subject at a task.
type entry struct {
	task *timing.Task
	spec *driver.Spec
}

func (e entry) in(heats []timing.Heat) bool {
	return slices.ContainsFunc(heats, func(h timing.Heat) bool { return h.Task == e.task && slices.Contains(h.Specs, e.spec) })
}

// exclude records a fault, and takes the subject out of the heats: a contender
// out of all of them, since none of its numbers can now be trusted, and a
// reference, which never claimed to be right, out of the one that it failed.
func (e entry) exclude(run *record.Run, heats []timing.Heat, fault error) {
	exclusion := record.Exclusion{Contender: e.spec.Contender, Reason: fmt.Sprintf("%s: %v", e.task.Cell, fault), Failed: true}
	if e.spec.Reference {
		exclusion.Path = e.task.Cell.Path
	}
	run.Excluded = append(run.Excluded, exclusion)
	for i, heat := range heats {
		if !e.spec.Reference || heat.Task == e.task {
			heats[i].Specs = slices.DeleteFunc(slices.Clone(heat.Specs), func(s *driver.Spec) bool { return s == e.spec })
		}
	}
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
