package meter

import (
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/cpu"
)

// Served measures a process whose replies the driver times from outside. It has
// two phases. In the first the runtime is left as it ships, and the whole
// process's CPU time is taken. In the second, which is not timed, allocations
// are counted.
type Served struct {
	start    time.Duration
	requests int
	cpuNs    float64

	counting      bool
	quiet         quiet
	last          allocated
	bytes, allocs []float64
}

// BeginServed starts the first phase, at the start of a collection cycle.
func BeginServed() *Served {
	runway, _ := heap()
	touchHeap(runway)
	collect()
	return &Served{start: cpu.Used()}
}

// Request notes that a request has come.
func (s *Served) Request() {
	if !s.counting {
		s.requests++
		return
	}
	now := readAllocated()
	if s.last != (allocated{}) { // from one request to the next is one whole exchange
		made := now.since(s.last)
		s.bytes, s.allocs = append(s.bytes, float64(made.bytes)), append(s.allocs, float64(made.objects))
	}
	s.last = now
}

// Count starts the second phase. The first has paid for its whole cycles, and is
// charged for the share of one that it began.
func (s *Served) Count() {
	if s.counting {
		return
	}
	used := float64(cpu.Used() - s.start)
	runway, garbage := heap()
	s.counting, s.quiet = true, beQuiet()
	used += float64(collect()) * min(float64(garbage)/float64(runway), 1)
	if s.requests > 0 {
		s.cpuNs = used / float64(s.requests)
	}
	const room = 64 // so that keeping count allocates nothing
	s.bytes, s.allocs = make([]float64, 0, room), make([]float64, 0, room)
}

// End restores the process's settings, and returns the cost of one request.
func (s *Served) End() contract.Usage {
	s.Count()
	s.quiet.restore()
	return contract.Usage{CPUNs: s.cpuNs, Bytes: median(s.bytes), Allocs: median(s.allocs)}
}
