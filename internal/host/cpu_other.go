//go:build !linux

package host

import "time"

// ChooseCPU returns AnyCPU: threads are pinned only on Linux.
func ChooseCPU() int { return AnyCPU }

// Pin reports that it could not confine the calling thread.
func Pin(int) bool { return false }

// Vacate cannot move threads.
func Vacate(int) {}

// Release has nothing to undo.
func Release() {}

// CPUTimeDuring returns the CPU time that the process uses while f runs.
func CPUTimeDuring(f func()) time.Duration {
	start := CPUTime()
	f()
	return CPUTime() - start
}

// CPUTimeOf returns 0: another process's CPU time is read only on Linux.
func CPUTimeOf(int) time.Duration { return 0 }

// SleepUntil is as punctual as Go's timers.
func SleepUntil(t time.Time) { time.Sleep(time.Until(t)) }

// PeakMemory returns 0: another process's memory is read only on Linux.
func PeakMemory(int) int64 { return 0 }
