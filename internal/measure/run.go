package measure

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Run carries out the plan, with its progress on stderr. A contender that fails
// is no error: the record says why it has no numbers.
func (p *Plan) Run(ctx context.Context, rig Rig, stderr io.Writer) (*record.Run, error) {
	run := p.newRecord()
	field, err := p.Admit(ctx, rig, p.Specs, p.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	for _, e := range field.Entrants {
		offers := func(task *timing.Task) bool { return e.Offers(task) == nil }
		if e.Faults == nil && p.Shard == nil && !slices.ContainsFunc(p.Tasks, offers) {
			return nil, fmt.Errorf("subject %s can be timed in none of these cells; select --path stdio and a shape such as file", e.Contender)
		}
	}
	results, err := p.time(ctx, field, stderr)
	if err != nil {
		return nil, err
	}
	loads, err := p.measureLoad(ctx, field, stderr)
	if err != nil {
		return nil, err
	}

	// Only now is it known whose numbers count.
	for _, e := range field.Entrants {
		p.addEntrant(run, e)
	}
	for _, e := range field.Entries(p.Tasks) {
		addSeries(run, e, results[e])
		if load := loads[e]; load != nil {
			run.Loads = append(run.Loads, *load)
		}
	}
	run.Warnings = append(run.Warnings, field.Warnings()...)
	c := rig.Conditions()
	run.Method, run.Machine.Pinned, run.Machine.Steal = c.Method, c.Pinned, c.Steal
	run.Seconds = time.Since(run.Started).Round(100 * time.Millisecond).Seconds()
	return run, nil
}

func (p *Plan) time(ctx context.Context, field *Field, stderr io.Writer) (map[Entry][]timing.Result, error) {
	work := 0
	for _, task := range p.Tasks {
		work += weight(task)
	}
	bar := progress.New(stderr, work*p.Rounds)
	defer bar.Close()

	heats := lists.Map(p.Tasks, func(task *timing.Task) Heat { return Heat{Task: task, Entrants: field.Entrants} })
	results := map[Entry][]timing.Result{}
	for round := 1; round <= p.Rounds; round++ {
		got, err := field.Round(ctx, heats, func(h timing.Heat) {
			bar.Add(weight(h.Task), fmt.Sprintf("Timing round %d of %d", round, p.Rounds))
		})
		if err != nil {
			return nil, err
		}
		for e, r := range got {
			results[e] = append(results[e], r)
		}
	}
	return results, nil
}
