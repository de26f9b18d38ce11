package host

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the CPU time of this process so far, or 0 if the system has no
// clock fine enough to time a burst.
func CPUTime() time.Duration { return readClock(unix.CLOCK_PROCESS_CPUTIME_ID) }

// Time runs f in a process with one processor, and says what it took.
//
// While f stays on its thread, the CPU time is that thread's, and so leaves out the
// runtime's monitor, which adds a tenth for the first few milliseconds after a pause.
// If f never waited either, any other time was taken from it, by the host or by
// another process, and is left out of the elapsed time.
func Time(f func()) Times {
	process := CPUTime()
	before := readThread()
	start := Now()
	f()
	t := Times{Elapsed: Now() - start}
	after := readThread()
	if after.id != before.id {
		t.CPU = CPUTime() - process
		return t
	}
	if t.CPU = after.used - before.used; after.waits == before.waits && t.CPU > 0 {
		t.Elapsed = min(t.Elapsed, t.CPU)
	}
	return t
}

// A thread is the counters of the calling thread.
type thread struct {
	id    int
	used  time.Duration
	waits int64 // times that it gave up its CPU of its own accord
}

func readThread() thread {
	runtime.LockOSThread() // or the goroutine could move between the readings
	defer runtime.UnlockOSThread()
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_THREAD, &usage)                                            // it fails only on bad arguments
	return thread{unix.Gettid(), readClock(unix.CLOCK_THREAD_CPUTIME_ID), int64(usage.Nvcsw)} //nolint:unconvert // it has 32 bits on some systems
}

// CPUTimeOf returns the CPU time so far of a process and its living descendants,
// which matter when a subject is started through a launcher. It is 0 if unknown.
func CPUTimeOf(pid int) (total time.Duration) {
	const schedulerClock = 2 // see clock_getcpuclockid(3)
	for _, member := range Family(pid) {
		total += readClock(int32(^member<<3 | schedulerClock))
	}
	return total
}

// Family returns a process and its living descendants.
func Family(pid int) []int {
	members := []int{pid}
	for _, id := range threadsOf(pid) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", pid, id)) // the thread may have exited
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				members = append(members, Family(child)...)
			}
		}
	}
	return members
}

// Runnable reports whether a process or a descendant has work to do: a thread of
// it is running, or is held up by the scheduler, a disk or a stop signal.
func Runnable(pid int) bool {
	for _, member := range Family(pid) {
		for _, id := range threadsOf(member) {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", member, id)) // the thread may have exited
			// The state follows the name, which may itself hold a bracket.
			if i := bytes.LastIndex(stat, []byte(") ")); i >= 0 && bytes.ContainsAny(stat[i+2:i+3], "RDT") {
				return true
			}
		}
	}
	return false
}

func threadsOf(pid int) (ids []int) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid)) // the process may have exited
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// ReadTicks returns a CPU's counts since the system started, or all CPUs' for [AnyCPU].
func ReadTicks(cpu int) (t Ticks) {
	name := "cpu "
	if cpu != AnyCPU {
		name = fmt.Sprintf("cpu%d ", cpu)
	}
	stat, _ := os.ReadFile("/proc/stat")
	_, counts, _ := strings.Cut(string(stat), name)
	var user, nice, system, idle, iowait, irq, softirq int64
	_, _ = fmt.Sscan(counts, &user, &nice, &system, &idle, &iowait, &irq, &softirq, &t.Stolen) // zero if unknown
	t.Worked = user + nice + system + irq + softirq
	return t
}

func readClock(id int32) time.Duration {
	var t unix.Timespec
	if unix.ClockGettime(id, &t) != nil {
		return 0
	}
	return time.Duration(t.Nano())
}

// CPUModel returns the processor's name, or "" if it is unknown.
func CPUModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	return modelIn(string(info))
}

// SleepUntil is more punctual than Go's timers, which can be a millisecond late.
func SleepUntil(t time.Time) {
	const slack = 100 * time.Microsecond // by which the kernel may oversleep
	for left := time.Until(t); left > 0; left = time.Until(t) {
		if left > slack {
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(left-slack))), nil) // the loop resumes after a signal
		}
	}
}

// PeakMemory returns the most memory that a process has had resident, in bytes,
// or 0 if that is unknown.
func PeakMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB int64
	_, _ = fmt.Sscan(rest, &kB)
	return kB << 10
}
