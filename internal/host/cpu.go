// Package host tells what the program runs on and how it was built, and reads
// clocks and places threads where the system allows.
package host

import (
	"math"
	"sync"
	"time"
)

// AnyCPU stands in for a CPU's number where none is chosen.
const AnyCPU = -1

// Times are what some work took.
type Times struct{ Elapsed, CPU time.Duration }

// Ticks count the time in which a CPU worked, and that in which it had work but
// the host of a virtual machine ran something else.
type Ticks struct{ Worked, Stolen int64 }

// StealSince returns the share of the CPU's time that was stolen since an earlier reading.
func (t Ticks) StealSince(earlier Ticks) float64 {
	stolen := t.Stolen - earlier.Stolen
	return float64(stolen) / float64(max(1, stolen+t.Worked-earlier.Worked))
}

// Now reads the system's finest clock, from an arbitrary start. A test may put a
// coarser one in its place.
var Now = fineClock()

// ClockStep returns the least that [Now] is seen to advance by.
var ClockStep = sync.OnceValue(func() time.Duration {
	least := time.Duration(math.MaxInt64)
	for range 5 {
		start := Now()
		next := start
		for next == start {
			next = Now()
		}
		least = min(least, next-start)
	}
	return least
})
