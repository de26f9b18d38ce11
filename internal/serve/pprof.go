package serve

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"runtime/pprof"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// startProfile starts a profile of the process, and returns the way to stop it.
func startProfile(kind contract.ProfileKind) (stop func() contract.Profiles, err error) {
	switch kind {
	case contract.ProfileCPU:
		var b bytes.Buffer
		return func() contract.Profiles {
			pprof.StopCPUProfile()
			return contract.Profiles{After: map[string][]byte{"cpu": b.Bytes()}}
		}, pprof.StartCPUProfile(&b)

	case contract.ProfileAllocs:
		// Every allocation is recorded: a reply may make too few to sample.
		rate := runtime.MemProfileRate
		runtime.MemProfileRate = 1
		return between(func() { runtime.MemProfileRate = rate }, "allocs"), nil

	case contract.ProfileContention:
		runtime.SetMutexProfileFraction(1)
		runtime.SetBlockProfileRate(1)
		return between(func() { runtime.SetMutexProfileFraction(0); runtime.SetBlockProfileRate(0) }, "mutex", "block"), nil
	}
	return nil, fmt.Errorf("unknown kind of profile %.40q", kind)
}

func between(restore func(), names ...string) func() contract.Profiles {
	snapshot := func() map[string][]byte {
		runtime.GC() // a profile of allocations is as of the last cycle
		profiles := map[string][]byte{}
		for _, name := range names {
			var b bytes.Buffer
			_ = pprof.Lookup(name).WriteTo(&b, 0) // a Buffer cannot fail
			profiles[name] = b.Bytes()
		}
		return profiles
	}
	before := snapshot()
	return func() contract.Profiles {
		defer restore()
		return contract.Profiles{Before: before, After: snapshot()}
	}
}

// staged is a strategy whose CPU samples can be labelled with their stage. A
// label survives where a stack does not: in generated code, and past the depth
// at which the profiler cuts a stack off.
type staged struct {
	peer.Strategy
	labels atomic.Pointer[context.Context] // for Prepare; nil for none
}

var (
	checking = pprof.WithLabels(context.Background(), pprof.Labels(contract.StageLabel, contract.StageCheck))
	encoding = pprof.WithLabels(context.Background(), pprof.Labels(contract.StageLabel, contract.StageEncode))
)

// Label turns labelling on. It tries the strategy once: if that gives bytes, its
// Prepare is the encode, and not a check.
func (s *staged) Label(c codec.Codec) {
	r := &peer.Response{Result: map[string]any{}}
	out, _ := s.Strategy.Prepare(c, r)
	defer out.Discard()
	if out == r.Value() {
		s.labels.Store(&checking)
	} else {
		s.labels.Store(&encoding)
	}
}

// Unlabel turns labelling off.
func (s *staged) Unlabel() { s.labels.Store(nil) }

func (s *staged) Prepare(c codec.Codec, r *peer.Response) (peer.Outgoing, error) {
	if labels := s.labels.Load(); labels != nil {
		pprof.SetGoroutineLabels(*labels)
		defer pprof.SetGoroutineLabels(encoding)
	}
	return s.Strategy.Prepare(c, r)
}
