package serve

import (
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
)

// A wireMeter measures a process whose replies the driver times from outside. It has
// two phases. In the first the runtime is left as it ships, and the whole
// process's CPU time is taken. In the second, which is not timed, allocations
// are counted.
type wireMeter struct {
	requests int // negative during the warm-up
	start    time.Duration
	garbage  uint64 // as of start
	cpuNs    float64

	restore func() // nil until the second phase
	last    allocated
	least   allocated // of any exchange, since the runtime's caches are refilled at random
}

// beginServed starts the first phase. It leaves out the first warmUp requests,
// which fill the pools that a long-lived process would have full.
func beginServed(warmUp int) *wireMeter {
	runway, _ := heap()
	touchHeap(runway)
	collect()
	return &wireMeter{requests: -warmUp}
}

// Request notes that a request has come.
func (s *wireMeter) Request() {
	if s.restore == nil {
		if s.requests++; s.requests == 1 {
			_, s.garbage = heap()
			s.start = host.CPUTime()
		}
		return
	}
	now := readAllocated()
	if s.last != (allocated{}) { // from one request to the next is one whole exchange
		if made := now.since(s.last); s.least == (allocated{}) || made.bytes < s.least.bytes {
			s.least = made
		}
	}
	s.last = now
}

// Count starts the second phase. The first has paid for the cycles that ran in
// it, and is charged or credited for how much nearer it ended to the next.
func (s *wireMeter) Count() {
	if s.restore != nil {
		return
	}
	used := float64(host.CPUTime() - s.start)
	runway, garbage := heap()
	s.restore = beQuiet()
	used += float64(collect()) * min((float64(garbage)-float64(s.garbage))/float64(runway), 1)
	if s.requests > 0 {
		s.cpuNs = max(used, 0) / float64(s.requests)
	}
}

// End restores the process's settings, and returns the cost of one request.
func (s *wireMeter) End() contract.Usage {
	s.Count()
	s.restore()
	return contract.Usage{CPUNs: s.cpuNs, Bytes: float64(s.least.bytes), Allocs: float64(s.least.objects)}
}
