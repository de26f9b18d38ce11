package profile

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/measure"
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
	raw     map[string]*pprof.Profile // by kind
	replies map[string]float64        // that each covers, if that is known
}

// Raw returns the profile of one kind, such as "cpu", and how many replies it covers.
func (t *Taken) Raw(kind string) (*pprof.Profile, float64) { return t.raw[kind], t.replies[kind] }

// A load keeps a subject busy for some time, and says how many replies it made.
type load func(time.Duration) (replies float64, err error)

func (opts Options) load(ctx context.Context, s *measure.Session) load {
	return func(d time.Duration) (float64, error) {
		start := time.Now() // the requests in flight at the end take it past d
		got, err := s.Stress(ctx, contract.Stress{Key: measure.Key, Concurrency: max(opts.Concurrency, 1), Ns: int64(d)})
		return got.PerSecond * time.Since(start).Seconds(), err
	}
}

// Take profiles a fresh subject at a task, once it is warm.
func Take(ctx context.Context, spec *driver.Spec, task *measure.Task, opts Options) (*Taken, error) {
	s, err := measure.Open(ctx, *spec, task)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	t := &Taken{map[string]*pprof.Profile{}, map[string]float64{}}
	take := func(kind contract.ProfileKind, work load, d time.Duration) error {
		if err := s.Process.Call(ctx, contract.MethodStartProfile, contract.StartProfile{Kind: kind}, nil); err != nil {
			return err
		}
		var got contract.Profiles
		replies, err := work(d)
		err = cmp.Or(err, s.Process.Call(ctx, contract.MethodStopProfile, struct{}{}, &got))
		for _, name := range kinds {
			if err == nil && got.After[name] != nil {
				t.replies[name] = replies
				t.raw[name], err = Difference(got.Before[name], got.After[name])
			}
		}
		return err
	}

	const brief = 100 * time.Millisecond // enough to warm up, or where every event is recorded
	work := opts.load(ctx, s)
	if _, err = work(brief); err == nil {
		err = take(contract.ProfileCPU, work.inCPUTime(s.Process.PID(), opts.Limit), opts.Duration)
	}
	if err == nil {
		err = take(contract.ProfileAllocs, work, brief)
	}
	if err == nil && opts.Concurrency > 0 {
		err = take(contract.ProfileContention, work, opts.Duration/3)
	}
	if err != nil {
		return nil, err
	}
	if t.raw["cpu"] == nil || len(t.raw["cpu"].Sample) == 0 {
		return nil, fmt.Errorf("the CPU profile has no samples after %v; give it longer with --duration", opts.Duration)
	}
	return t, nil
}

// kinds are the only names that a subject can give to a profile, and so to a file.
var kinds = []string{"cpu", "allocs", "mutex", "block"}

// inCPUTime returns a load that goes by the CPU time that a process uses, up to any limit
// by the clock, so that a busy machine makes a profile slower to take and not thinner.
func (work load) inCPUTime(pid int, limit time.Duration) load {
	return func(d time.Duration) (replies float64, _ error) {
		const tries = 5
		start, deadline := host.CPUTimeOf(pid), time.Now().Add(limit)
		for try, left := 0, d; try < tries && left > d/10; try++ {
			n, err := work(left)
			if replies += n; err != nil || start == 0 {
				return replies, err
			}
			if left = d - (host.CPUTimeOf(pid) - start); limit > 0 {
				left = min(left, time.Until(deadline))
			}
		}
		return replies, nil
	}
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
		return s.Value[0] <= 0 || calls(functions(s), "runtime/pprof.", "serve.between")
	})
	return p.Compact(), nil
}
