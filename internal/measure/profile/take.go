package profile

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

// DefaultDuration gives 300 samples, which place a stage's share within about
// six points either way.
const DefaultDuration = 3 * time.Second

// Options say how to profile.
type Options struct {
	Duration time.Duration // of the CPU profile, in the subject's CPU time
	Limit    time.Duration // if not 0, on how long that may take by the clock
	// Concurrency, if not 0, is the number of requests in flight, and adds mutex
	// and block profiles.
	Concurrency int
}

// Taken is one subject's profiles in one cell.
type Taken struct {
	record.Profile
	raw     map[string]*pprof.Profile // by kind
	replies map[string]float64        // that each covers, if that is known
}

// Raw returns the profile of one kind, such as "cpu", and how many replies it covers.
func (t *Taken) Raw(kind string) (*pprof.Profile, float64) { return t.raw[kind], t.replies[kind] }

// Take profiles a fresh subject at a task, once it is warm.
func Take(ctx context.Context, spec *driver.Spec, task *measure.Task, opts Options) (*Taken, error) {
	s, err := measure.Open(ctx, *spec, task)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	replies := 0.0
	workFor := func(d time.Duration) func() error {
		return func() error {
			start := time.Now() // the requests in flight at the end take it past d
			got, err := s.Stress(ctx, contract.Stress{Key: measure.Key, Concurrency: max(opts.Concurrency, 1), Ns: int64(d)})
			replies += got.PerSecond * time.Since(start).Seconds()
			return err
		}
	}
	raw, covered := map[string]*pprof.Profile{}, map[string]float64{}
	take := func(kind contract.ProfileKind, work func() error) error {
		replies = 0
		if err := s.Process.Call(ctx, contract.MethodStartProfile, contract.StartProfile{Kind: kind}, nil); err != nil {
			return err
		}
		var got contract.Profiles
		if err := errors.Join(work(), s.Process.Call(ctx, contract.MethodStopProfile, struct{}{}, &got)); err != nil {
			return err
		}
		for name, after := range got.After {
			covered[name] = replies
			if raw[name], err = Difference(got.Before[name], after); err != nil {
				return fmt.Errorf("%s profile: %w", name, err)
			}
		}
		return nil
	}

	const brief = 100 * time.Millisecond // enough to warm up, or where every event is recorded
	if err := workFor(brief)(); err != nil {
		return nil, err
	}
	if err := take(contract.ProfileCPU, func() error { return forCPUTime(s.Process.PID(), opts, workFor) }); err != nil {
		return nil, err
	}
	if err := take(contract.ProfileAllocs, workFor(brief)); err != nil {
		return nil, err
	}
	if opts.Concurrency > 0 {
		if err := take(contract.ProfileContention, workFor(opts.Duration/3)); err != nil {
			return nil, err
		}
	}
	if raw["cpu"] == nil || len(raw["cpu"].Sample) == 0 {
		return nil, fmt.Errorf("the CPU profile has no samples after %v; give it longer with --duration", opts.Duration)
	}
	return &Taken{digest(matrix.Name(task.Cell, spec.Contender), raw["cpu"], covered["cpu"]), raw, covered}, nil
}

// forCPUTime keeps a process at work until it has used about its CPU time, so
// that a busy machine makes a profile slower to take and not thinner.
func forCPUTime(pid int, opts Options, workFor func(time.Duration) func() error) error {
	const tries = 5
	d, deadline := opts.Duration, time.Now().Add(opts.Limit)
	start, left := host.CPUTimeOf(pid), d
	for try := 0; try < tries && left > d/10; try++ {
		if err := workFor(left)(); err != nil || start == 0 {
			return err
		}
		if left = d - (host.CPUTimeOf(pid) - start); opts.Limit > 0 {
			left = min(left, time.Until(deadline))
		}
	}
	return nil
}

// Difference returns what a profile gained after an earlier one, if there is
// one, less what taking the two of them cost.
func Difference(before, after []byte) (*pprof.Profile, error) {
	p, err := pprof.ParseData(after)
	if err != nil {
		return nil, err
	}
	for _, mapping := range p.Mapping {
		mapping.File = filepath.Base(mapping.File) // profiles get shared, and have their symbols already
	}
	if before == nil {
		return p, nil
	}
	earlier, err := Difference(nil, before)
	if err != nil {
		return nil, err
	}
	earlier.Scale(-1)
	if p, err = pprof.Merge([]*pprof.Profile{p, earlier}); err != nil {
		return nil, err
	}
	p.Sample = slices.DeleteFunc(p.Sample, func(s *pprof.Sample) bool {
		return s.Value[0] <= 0 || slices.ContainsFunc(functions(s), func(function string) bool {
			return strings.HasPrefix(function, "runtime/pprof.") || strings.HasPrefix(function, modulePrefix+"internal/serve.between")
		})
	})
	return p.Compact(), nil
}
