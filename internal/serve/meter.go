package serve

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/host"
)

// A meter measures, from inside a subject, what its replies consume. It changes
// settings of the whole process, so only one may run at a time.

// allocated is the process's allocation so far.
type allocated struct{ bytes, objects uint64 }

// readAllocated stops the world, which is what makes its counts exact.
func readAllocated() allocated {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return allocated{m.TotalAlloc, m.Mallocs}
}

func (a allocated) since(b allocated) allocated {
	return allocated{a.bytes - b.bytes, a.objects - b.objects}
}

// collect runs one whole collection cycle, sweep included, and returns its CPU time.
func collect() time.Duration { return host.Time(runtime.GC).CPU }

// heap returns how much the collector, at its present settings, lets the process
// allocate in a cycle, and how much of that is used.
func heap() (runway, used uint64) {
	s := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	metrics.Read(s)
	live, goal, objects := s[0].Value.Uint64(), s[1].Value.Uint64(), s[2].Value.Uint64()
	return max(goal, live+1) - live, max(objects, live) - live
}

// maxGarbage is the most that a meter lets build up, whatever GOGC says.
const maxGarbage = 256 << 20

// litter keeps garbage from being optimised away.
var litter []byte

// touchHeap maps the pages that a cycle's garbage will use. A long-lived process
// pays for that once; a fresh one would pay in every sample.
func touchHeap(runway uint64) {
	const piece = 64 << 10
	free := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(free)
	_, used := heap()
	if runway = min(runway, maxGarbage); used+free[0].Value.Uint64() >= runway {
		return // they are mapped already
	}
	for ; used < runway; used += piece {
		litter = make([]byte, piece)
		for i := 0; i < piece; i += page {
			litter[i] = 1
		}
	}
	litter = nil
}

// collector counts those who have turned garbage collection off. A process has one
// setting, and may serve a subject on each of many connections.
var collector struct {
	sync.Mutex
	pauses  int
	percent int // to go back to
}

// pauseCollector turns garbage collection off until resume is first called.
func pauseCollector() (resume func()) {
	collector.Lock()
	defer collector.Unlock()
	if collector.pauses++; collector.pauses == 1 {
		collector.percent = debug.SetGCPercent(-1)
	}
	return sync.OnceFunc(func() {
		collector.Lock()
		defer collector.Unlock()
		if collector.pauses--; collector.pauses == 0 {
			debug.SetGCPercent(collector.percent)
		}
	})
}

// usualRunway returns what a cycle would let the process allocate, were the collector not paused.
func usualRunway() uint64 {
	collector.Lock()
	defer collector.Unlock()
	defer debug.SetGCPercent(debug.SetGCPercent(collector.percent))
	runway, _ := heap()
	return runway
}

// beQuiet pauses the collector and leaves one processor. With more, a goroutine
// that moved would miss its pooled buffers and allocate at random.
func beQuiet() (restore func()) {
	procs, resume := runtime.GOMAXPROCS(1), pauseCollector()
	return func() {
		resume()
		runtime.GOMAXPROCS(procs)
	}
}
