package host

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// allowed is where the process could run before anything was pinned.
var allowed = sync.OnceValue(func() (set unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &set) // if this fails the set is empty, and nothing is pinned
	return set
})

// ChooseCPU returns the CPU on which to time: the last that this process may use,
// since the first tends to take the interrupts.
func ChooseCPU() int {
	set, last := allowed(), AnyCPU
	for cpu, left := 0, set.Count(); left > 0; cpu++ {
		if set.IsSet(cpu) {
			last, left = cpu, left-1
		}
	}
	return last
}

// Pin confines the calling thread to one CPU, and reports whether it could.
func Pin(cpu int) bool {
	set := allowed()
	if cpu == AnyCPU || !set.IsSet(cpu) {
		return false
	}
	set.Zero()
	set.Set(cpu)
	return unix.SchedSetaffinity(0, &set) == nil
}

// Vacate moves every thread of the process off one CPU, if there is another.
// After a pause the runtime's monitor thread wakes every few tens of microseconds,
// and would interrupt a thread that is being timed there.
func Vacate(cpu int) {
	set := allowed()
	if cpu != AnyCPU && set.Count() > 1 {
		set.Clear(cpu)
		confineAll(set)
	}
}

// Release undoes Pin and Vacate, for threads that have inherited them too.
func Release() { confineAll(allowed()) }

func confineAll(set unix.CPUSet) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.SchedSetaffinity(id, &set) // the thread may have exited
		}
	}
}

// CPUTime returns the CPU time of this process so far, or 0 if the system has no
// clock fine enough to time a burst.
func CPUTime() time.Duration { return readClock(unix.CLOCK_PROCESS_CPUTIME_ID) }

// CPUTimeDuring returns the CPU time that f takes in a process with one processor. If it
// can, it leaves out the runtime's monitor thread, which adds a tenth for the
// first few milliseconds after a pause, and next to nothing to steady work.
func CPUTimeDuring(f func()) time.Duration {
	process := CPUTime()
	id, start := threadClock()
	f()
	if endID, end := threadClock(); endID == id {
		return end - start
	}
	return CPUTime() - process
}

// threadClock returns the calling thread's id and CPU time. Unlocked, the
// goroutine could move between the two readings.
func threadClock() (id int, used time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return unix.Gettid(), readClock(unix.CLOCK_THREAD_CPUTIME_ID)
}

// CPUTimeOf returns the CPU time so far of a process and its living descendants,
// which matter when a subject is started through a launcher. It is 0 if unknown.
func CPUTimeOf(pid int) time.Duration {
	const schedulerClock = 2 // see clock_getcpuclockid(3)
	total := readClock(int32(^pid<<3 | schedulerClock))
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have exited
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				total += CPUTimeOf(child)
			}
		}
	}
	return total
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
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return ""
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
