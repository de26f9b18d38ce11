// Package stress makes many requests at once, on any path.
package stress

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
)

// MaxConcurrency keeps a load, with the requests on its schedule, within the
// number of handlers that a peer runs at once.
const MaxConcurrency = 2048

// A Request makes one request and waits for its reply. It is safe for concurrent use.
type Request func() error

// Run does as s says, with the request for s.Key and that for s.Behind.
func Run(ctx context.Context, s contract.Stress, request, behind Request) (contract.Stressed, error) {
	if s.Concurrency < 1 || s.Concurrency > MaxConcurrency || s.Ns <= 0 || s.Rate < 0 || s.Rate*float64(s.Ns) > 1e15 {
		return contract.Stressed{}, errors.New("the concurrency, duration or rate is out of range")
	}
	if s.Rate == 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(s.Ns))
		defer cancel()
		perSecond, err := saturate(ctx, request, s.Concurrency)
		return contract.Stressed{PerSecond: perSecond}, err
	}

	background, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	if s.Behind != "" {
		group.Go(func() error {
			_, err := saturate(background, behind, s.Concurrency)
			return err
		})
	}
	latencies, err := onSchedule(ctx, request, s.Rate, time.Duration(s.Ns))
	stop()
	if err = errors.Join(err, group.Wait()); err != nil {
		return contract.Stressed{}, err
	}
	slices.Sort(latencies)
	return contract.Stressed{P50Ns: Percentile(latencies, 0.50), P99Ns: Percentile(latencies, 0.99)}, nil
}

// saturate keeps n requests in flight until ctx ends, and returns the replies a
// second. Each of the n makes at least one, and all are waited for and counted.
func saturate(ctx context.Context, request Request, n int) (float64, error) {
	var (
		group   errgroup.Group
		stopped atomic.Bool // cheaper to ask than ctx, which would show in a profile
		replies atomic.Int64
	)
	defer context.AfterFunc(ctx, func() { stopped.Store(true) })()
	start := time.Now()
	for range n {
		group.Go(func() error {
			for made := int64(1); ; made++ {
				if err := request(); err != nil {
					stopped.Store(true)
					return err
				}
				if stopped.Load() {
					replies.Add(made)
					return nil
				}
			}
		})
	}
	err := group.Wait()
	return float64(replies.Load()) / time.Since(start).Seconds(), err
}

// onSchedule sends at a steady rate whether or not replies come, and counts each
// latency from when its request was due. Waiting for a reply before sending the
// next would let a stall spoil one sample, where it delays every request made
// during it.
func onSchedule(ctx context.Context, request Request, rate float64, d time.Duration) ([]time.Duration, error) {
	interval := time.Duration(float64(time.Second) / rate)
	latencies := make([]time.Duration, max(1, int(d.Seconds()*rate)))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(MaxConcurrency)
	start := time.Now()
	for i := 0; i < len(latencies) && failed.Err() == nil; i++ {
		due := start.Add(time.Duration(i+1) * interval)
		host.SleepUntil(due)
		group.Go(func() error {
			err := request()
			latencies[i] = time.Since(due)
			return err
		})
		runtime.Gosched() // so that it starts now, and not once another thread wakes
	}
	return latencies, errors.Join(group.Wait(), ctx.Err())
}

// Percentile is by nearest rank, so that it is a latency that occurred.
func Percentile(sorted []time.Duration, p float64) float64 {
	return float64(sorted[int(math.Ceil(p*float64(len(sorted))))-1])
}
