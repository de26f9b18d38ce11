package measure

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/load"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// maxLoadRounds is low because a subject's round takes a second or more.
const maxLoadRounds = 3

// takesLoad is false where there is no connection for requests to share.
func takesLoad(task *timing.Task) bool { return task.Cell.Path != matrix.Encode }

// measureLoad puts each subject under load in each cell that takes one.
func (p *Plan) measureLoad(ctx context.Context, run *record.Run, heats []timing.Heat, stderr io.Writer) (map[entry]*record.Load, error) {
	meter, err := load.NewMeter(p.Concurrency, p.Seed)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, heat := range heats {
		for _, spec := range heat.Specs {
			if takesLoad(heat.Task) {
				entries = append(entries, entry{heat.Task, spec})
			}
		}
	}
	rounds := min(p.Rounds, maxLoadRounds)
	bar := progress.New(stderr, len(entries)*(1+4*rounds))
	defer bar.Close()

	// each takes a step for every entry still in the running, in a fresh order.
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	each := func(work int, step func(entry) error) {
		rng.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		for _, e := range entries {
			if ctx.Err() == nil && e.in(heats) {
				if err := step(e); err != nil {
					e.exclude(run, heats, fmt.Errorf("under load: %w", err))
				}
			}
			bar.Add(work, "Measuring under load")
		}
	}

	slowest := map[*timing.Task]float64{}
	each(1, func(e entry) error {
		capacity, err := meter.Capacity(ctx, e.spec, e.task)
		if least, ok := slowest[e.task]; err == nil && (!ok || capacity < least) {
			slowest[e.task] = capacity
		}
		return err
	})
	loads := map[entry]*record.Load{}
	for _, e := range entries {
		loads[e] = &record.Load{
			Contender: e.spec.Contender, Cell: e.task.Cell, Reference: e.spec.Reference,
			Concurrency: p.Concurrency, Rate: load.Rate(slowest[e.task]),
		}
	}
	for range rounds {
		each(4, func(e entry) error { return meter.Round(ctx, e.spec, e.task, loads[e]) })
	}
	return loads, ctx.Err()
}
