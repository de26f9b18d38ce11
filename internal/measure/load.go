package measure

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/measure/load"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// maxLoadRounds is low because a subject's round takes a second or more.
const maxLoadRounds = 3

// takesLoad is false where there is no connection for requests to share.
func takesLoad(task *timing.Task) bool { return task.Cell.Path.Transport() == task.Cell.Path }

// measureLoad puts each subject under load in each cell that takes one, if the plan asks.
func (p *Plan) measureLoad(ctx context.Context, field *Field, stderr io.Writer) (map[Entry]*record.Load, error) {
	if p.Concurrency == 0 {
		return nil, nil
	}
	meter, err := load.NewMeter(p.Concurrency, p.Seed)
	if err != nil {
		return nil, err
	}
	entries := field.Entries(lists.Filter(p.Tasks, takesLoad))
	rounds := min(p.Rounds, maxLoadRounds)
	bar := progress.New(stderr, len(entries)*(1+4*rounds))
	defer bar.Close()

	// each takes a step for every entry still in the running, in a fresh order.
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	each := func(work int, step func(Entry) error) {
		rng.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		for _, e := range entries {
			if ctx.Err() == nil && e.Counts(e.Task) {
				if err := step(e); err != nil {
					e.Fail(e.Task, fmt.Errorf("under load: %w", err))
				}
			}
			bar.Add(work, "Measuring under load")
		}
	}

	slowest := map[*timing.Task]float64{}
	each(1, func(e Entry) error {
		capacity, err := meter.Capacity(ctx, &e.Spec, e.Task)
		if least, ok := slowest[e.Task]; err == nil && (!ok || capacity < least) {
			slowest[e.Task] = capacity
		}
		return err
	})
	loads := map[Entry]*record.Load{}
	for _, e := range entries {
		loads[e] = &record.Load{
			Contender: e.Contender, Cell: e.Task.Cell, Reference: e.Reference,
			Concurrency: p.Concurrency, Rate: load.Rate(slowest[e.Task]),
		}
	}
	for range rounds {
		each(4, func(e Entry) error { return meter.Round(ctx, &e.Spec, e.Task, loads[e]) })
	}
	return loads, ctx.Err()
}
