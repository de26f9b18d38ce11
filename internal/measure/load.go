package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

const (
	// maxLoadRounds is low because a subject's round takes a second or more.
	maxLoadRounds = 3

	loadWarmUp = 50 * time.Millisecond
	loadTime   = 300 * time.Millisecond

	// A schedule runs long enough for this many requests, within maxScheduleTime.
	minRequests     = 100
	maxScheduleTime = 2 * time.Second
	maxRate         = 2000 // a second; beyond it, keeping the schedule takes a core
	behindRate      = 100

	// maxLarge bounds the 1 MB replies in flight. They come with every cell, even
	// one so small that thousands of its own replies are a light load.
	maxLarge = 64
)

// takesLoad is false where there is no connection for requests to share.
func takesLoad(task *Task) bool {
	return task.Connect == nil && task.Cell.Path.RoundTrip()
}

// measureLoad puts each subject under load in each cell that takes one, if the plan
// asks. A load needs the whole machine, so subjects take it one after another.
func (p *Plan) measureLoad(ctx context.Context, subjects []*Subject, stderr io.Writer) (map[Entry]*record.Load, error) {
	if p.Concurrency == 0 {
		return nil, nil
	}
	small, errSmall := Generate(payloads.Shapes, matrix.Cell{Shape: matrix.File, Size: matrix.KB}, p.Seed)
	large, errLarge := Generate(payloads.Shapes, matrix.Cell{Shape: matrix.File, Size: matrix.MB}, p.Seed)
	if err := errors.Join(errSmall, errLarge); err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(Entries(subjects, p.Tasks), func(e Entry) bool { return !takesLoad(e.Task) })
	rounds := min(p.Rounds, maxLoadRounds)
	bar := progress.New(stderr, len(entries)*(1+4*rounds))
	defer bar.Close()

	// each gives a fresh process of every entry that still counts to step, in a new order.
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	each := func(work int, step func(Entry, *Session) error) {
		rng.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		for _, e := range entries {
			if ctx.Err() == nil && e.Counts(e.Task) {
				s, err := Open(ctx, e.Spec, e.Task)
				if err == nil {
					err = step(e, s)
					s.Close()
				}
				if err != nil {
					e.Fail(e.Task, fmt.Errorf("under load: %w", err))
				}
			}
			bar.Add(work, "Measuring under load")
		}
	}

	slowest := map[*Task]float64{}
	each(1, func(e Entry, s *Session) error {
		capacity, err := s.saturate(ctx, Key, p.Concurrency, loadWarmUp)
		if least, ok := slowest[e.Task]; err == nil && (!ok || capacity < least) {
			slowest[e.Task] = capacity
		}
		return err
	})
	loads := map[Entry]*record.Load{}
	for _, e := range entries {
		loads[e] = &record.Load{
			Contender: e.Contender, Cell: e.Task.Cell, Reference: e.Reference, Concurrency: p.Concurrency,
			Rate: max(1, math.Floor(min(slowest[e.Task]/2, maxRate))), // a schedule that all can keep
		}
	}
	for range rounds {
		each(4, func(e Entry, s *Session) error {
			if err := s.loadAlone(ctx, loads[e]); err != nil {
				return err
			}
			return s.loadBehind(ctx, small, large, loads[e])
		})
	}
	return loads, ctx.Err()
}

// saturate returns the replies a second with so many requests always in flight. A
// first, short load fills the pools and grows the heap.
func (s *Session) saturate(ctx context.Context, key string, concurrency int, d time.Duration) (float64, error) {
	params := contract.Stress{Key: key, Concurrency: concurrency, Ns: int64(loadWarmUp)}
	got, err := s.Stress(ctx, params)
	if params.Ns = int64(d); err == nil && d > 0 {
		got, err = s.Stress(ctx, params)
	}
	return got.PerSecond, err
}

// scheduleTime is how long to keep to a schedule.
func scheduleTime(rate float64) int64 {
	// One request more than the least, since their count is rounded down.
	needed := time.Duration((minRequests + 1) / rate * float64(time.Second))
	return int64(min(max(loadTime, needed), maxScheduleTime))
}

// loadAlone adds the figures of the task's own replies to load, whose Rate is the schedule.
func (s *Session) loadAlone(ctx context.Context, load *record.Load) error {
	perSecond, err := s.saturate(ctx, Key, load.Concurrency, loadTime)
	if err != nil {
		return err
	}
	got, err := s.Stress(ctx, contract.Stress{Key: Key, Concurrency: load.Concurrency, Rate: load.Rate, Ns: scheduleTime(load.Rate)})
	load.PerSecond = append(load.PerSecond, tenths(perSecond))
	load.P50Ns, load.P99Ns = append(load.P50Ns, got.P50Ns), append(load.P99Ns, got.P99Ns)
	if peak := host.PeakMemory(s.Process.PID()); peak > 0 {
		load.PeakBytes = append(load.PeakBytes, float64(peak))
	}
	return err
}

// loadBehind adds to load the latency of small replies while large ones are in flight.
func (s *Session) loadBehind(ctx context.Context, small, large *Task, load *record.Load) error {
	const largeKey = "large"
	if err := errors.Join(s.add(ctx, Key, small), s.add(ctx, largeKey, large)); err != nil {
		return err
	}
	n := min(load.Concurrency, maxLarge)
	if _, err := s.saturate(ctx, largeKey, n, 0); err != nil {
		return err
	}
	got, err := s.Stress(ctx, contract.Stress{Key: Key, Behind: largeKey, Concurrency: n, Rate: behindRate, Ns: scheduleTime(behindRate)})
	load.BehindP50Ns, load.BehindP99Ns = append(load.BehindP50Ns, got.P50Ns), append(load.BehindP99Ns, got.P99Ns)
	return err
}
