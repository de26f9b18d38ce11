package load

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
)

const (
	warmUpTime = 50 * time.Millisecond
	phaseTime  = 300 * time.Millisecond

	// A schedule runs long enough for this many requests, within maxScheduleTime.
	minRequests     = 100
	maxScheduleTime = 2 * time.Second
	maxRate         = 2000 // a second; beyond it, keeping the schedule takes a core
	behindRate      = 100

	// maxLarge bounds the 1 MB replies in flight. They come with every cell, even
	// one so small that thousands of its own replies are a light load.
	maxLarge = 64
)

// A Meter measures subjects under load. Unlike bursts, a load needs the whole
// machine, so subjects take their turns one after another.
type Meter struct {
	concurrency  int
	small, large *timing.Task
}

// NewMeter returns a Meter that keeps the given number of requests in flight.
func NewMeter(concurrency int, seed uint64) (*Meter, error) {
	small, errSmall := timing.Generate(payloads.Shapes, matrix.Cell{Shape: matrix.File, Size: matrix.KB}, seed)
	large, errLarge := timing.Generate(payloads.Shapes, matrix.Cell{Shape: matrix.File, Size: matrix.MB}, seed)
	return &Meter{concurrency, small, large}, errors.Join(errSmall, errLarge)
}

// Capacity returns the replies a second that a subject manages at a task.
func (m *Meter) Capacity(ctx context.Context, spec *driver.Spec, task *timing.Task) (float64, error) {
	s, err := Open(ctx, spec, task)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	return m.saturate(ctx, s, warmUpTime)
}

// Rate returns the schedule on which to compare subjects of which the slowest
// has the capacity given: one that all of them can keep.
func Rate(slowest float64) float64 { return max(1, math.Floor(min(slowest/2, maxRate))) }

// scheduleTime is how long to keep to a schedule.
func scheduleTime(rate float64) time.Duration {
	// One request more than the least, since their count is rounded down.
	return min(max(phaseTime, time.Duration((minRequests+1)/rate*float64(time.Second))), maxScheduleTime)
}

// warmUp fills the pools, and grows the heap, to what a load on key needs.
func warmUp(ctx context.Context, s *Session, key string, concurrency int) error {
	_, err := s.Stress(ctx, contract.Stress{Key: key, Concurrency: concurrency, Ns: int64(warmUpTime)})
	return err
}

func (m *Meter) saturate(ctx context.Context, s *Session, d time.Duration) (perSecond float64, err error) {
	if err := warmUp(ctx, s, timing.Key, m.concurrency); err != nil {
		return 0, err
	}
	got, err := s.Stress(ctx, contract.Stress{Key: timing.Key, Concurrency: m.concurrency, Ns: int64(d)})
	return got.PerSecond, err
}

// Round adds a fresh process's figures to load, whose Rate is the schedule.
func (m *Meter) Round(ctx context.Context, spec *driver.Spec, task *timing.Task, load *record.Load) error {
	s, err := Open(ctx, spec, task)
	if err != nil {
		return err
	}
	defer s.Close()

	perSecond, err := m.saturate(ctx, s, phaseTime)
	if err != nil {
		return err
	}
	alone, err := s.Stress(ctx, contract.Stress{Key: timing.Key, Concurrency: m.concurrency, Rate: load.Rate, Ns: int64(scheduleTime(load.Rate))})
	if err != nil {
		return err
	}
	peak := host.PeakMemory(s.Process.PID()) // before another payload adds to it

	const largeKey = "large"
	if err := errors.Join(s.Load(ctx, timing.Key, m.small), s.Load(ctx, largeKey, m.large)); err != nil {
		return err
	}
	large := min(m.concurrency, maxLarge)
	if err := warmUp(ctx, s, largeKey, large); err != nil {
		return err
	}
	behind, err := s.Stress(ctx, contract.Stress{
		Key: timing.Key, Behind: largeKey, Concurrency: large, Rate: behindRate, Ns: int64(scheduleTime(behindRate)),
	})
	if err != nil {
		return err
	}

	load.PerSecond = append(load.PerSecond, math.Round(perSecond*10)/10)
	load.P50Ns, load.P99Ns = append(load.P50Ns, alone.P50Ns), append(load.P99Ns, alone.P99Ns)
	load.BehindP50Ns, load.BehindP99Ns = append(load.BehindP50Ns, behind.P50Ns), append(load.BehindP99Ns, behind.P99Ns)
	if peak > 0 {
		load.PeakBytes = append(load.PeakBytes, float64(peak))
	}
	return nil
}
