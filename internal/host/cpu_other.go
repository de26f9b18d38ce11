//go:build !linux

package host

import "time"

// Claim returns AnyCPU: threads are pinned only on Linux.
func Claim() int { return AnyCPU }

// Confine reports that it could not confine a process.
func Confine(int, int) bool { return false }

// Gather reports that it could not confine this process.
func Gather(int) bool { return false }

// Pin reports that it could not confine the calling thread.
func Pin(int) bool { return false }

// Vacate cannot move threads.
func Vacate(int) {}

// Release has nothing to undo.
func Release() {}

// Time runs f, and says what it took. The CPU time is the whole process's.
func Time(f func()) Times {
	used, start := CPUTime(), Now()
	f()
	return Times{Elapsed: Now() - start, CPU: CPUTime() - used}
}

// ReadTicks returns zero: stolen time is read only on Linux.
func ReadTicks(int) Ticks { return Ticks{} }

// CPUTimeOf returns 0: another process's CPU time is read only on Linux.
func CPUTimeOf(int) time.Duration { return 0 }

// Family returns the process alone: descendants are found only on Linux.
func Family(pid int) []int { return []int{pid} }

// Runnable returns false: another process's state is read only on Linux.
func Runnable(int) bool { return false }

// SleepUntil is as punctual as Go's timers.
func SleepUntil(t time.Time) { time.Sleep(time.Until(t)) }

// PeakMemory returns 0: another process's memory is read only on Linux.
func PeakMemory(int) int64 { return 0 }
