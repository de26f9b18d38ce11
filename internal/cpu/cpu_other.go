//go:build !linux

package cpu

import "time"

// Choose returns Any: threads are pinned only on Linux.
func Choose() int { return Any }

// Pin reports that it could not confine the calling thread.
func Pin(int) bool { return false }

// Unpin has nothing to undo.
func Unpin() {}

// UsedBy returns 0: another process's CPU time is read only on Linux.
func UsedBy(int) time.Duration { return 0 }

// SleepUntil is as punctual as Go's timers.
func SleepUntil(t time.Time) { time.Sleep(time.Until(t)) }

// PeakMemory returns 0: another process's memory is read only on Linux.
func PeakMemory(int) int64 { return 0 }
