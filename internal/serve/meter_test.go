package serve

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func cycles() uint32 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.NumGC
}

func TestGarbageIsCollectedBetweenBurstsAndChargedToCPUTime(t *testing.T) {
	if host.CPUTime() == 0 {
		t.Skip("no CPU clock here")
	}
	var during []uint32
	b, _ := beginBursts(func() { during = append(during[:min(len(during), 1)], cycles()) }, func(int, int) {}, contract.Begin{
		CPU: host.AnyCPU, Handicap: contract.Handicap{Garbage: 1 << 20},
	})
	before := cycles()
	for range 3 {
		during = during[:0]
		b.Burst(contract.Burst{N: 20}, func() {}) // several cycles' worth
		assert.Equal(t, during[0], during[1], "the collector ran in a burst")
	}
	assert.Equal(t, before+3, cycles())

	running := float64(b.used) / float64(b.ops)
	share := float64(1<<20) / float64(b.runway)
	assert.InEpsilon(t, running+share*stats.Median(b.cycles), b.End().CPUNs, 0.001)
	assert.Positive(t, stats.Median(b.cycles))
}

func TestStrayAllocationsAreLeftOutButRareLargeOnesAreNot(t *testing.T) {
	bytesPerOp := func(extra uint64) float64 {
		var b burstMeter
		for range 9 {
			b.tally = append(b.tally, tally{1, allocated{16, 1}})
		}
		for range 3 {
			b.tally = append(b.tally, tally{1, allocated{16 + extra, 5}})
		}
		return b.allocations().Bytes
	}
	assert.EqualValues(t, 16, bytesPerOp(352))
	assert.EqualValues(t, 16+200_000, bytesPerOp(1_000_000))
}

func TestHandicapAddsItsShareOfWork(t *testing.T) {
	b, _ := beginBursts(func() { time.Sleep(time.Millisecond) }, func(int, int) {}, contract.Begin{
		CPU: host.AnyCPU, Handicap: contract.Handicap{Work: 3},
	})
	defer b.End()
	assert.GreaterOrEqual(t, b.Burst(contract.Burst{N: 2}, func() {}).Ns, int64(8*time.Millisecond))
}

func TestMetersRestoreTheRuntime(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	procs := runtime.GOMAXPROCS(0)
	b, _ := beginBursts(func() {}, func(int, int) {}, contract.Begin{CPU: host.Claim()})
	b.Burst(contract.Burst{N: 1}, func() {})
	b.End()
	beginServed(0).End()
	assert.Equal(t, procs, runtime.GOMAXPROCS(0))
	assert.Equal(t, 77, debug.SetGCPercent(77))
}

func TestServedCountsOneExchange(t *testing.T) {
	s := beginServed(0)
	s.Request()
	s.Count()
	for _, n := range []int{1 << 20, 4096, 4096, 0} { // the first refills a pool
		s.Request()
		litter = make([]byte, n)
	}
	usage := s.End()
	assert.EqualValues(t, 4096, usage.Bytes)
	assert.EqualValues(t, 1, usage.Allocs)
}

func TestOverlappingPausesRestoreTheCollector(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	first, second := pauseCollector(), pauseCollector()
	first()
	first()
	assert.Equal(t, -1, debug.SetGCPercent(-1))
	second()
	assert.Equal(t, 77, debug.SetGCPercent(77))
}
