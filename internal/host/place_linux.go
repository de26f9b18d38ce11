package host

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// allowed is where the process could run before anything was pinned.
var allowed = sync.OnceValue(func() (set unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &set) // if this fails the set is empty, and nothing is pinned
	return set
})

// Claim returns the CPU on which this process is to time, which no other
// acp-bench will choose while it lives. It is [AnyCPU] if all are taken.
func Claim() int { return claimed() }

var claimed = sync.OnceValue(func() int {
	cpu, _ := claim(0xacb << 16)
	return cpu
})

// claim takes the last CPU that is free, since the first tends to get the interrupts.
// It locks the byte at offset plus that CPU in a file, until the file is closed.
//
// Runs in different containers share CPUs, but neither folders nor a network. They do
// share the file that stands for their time namespace, as every user does. It cannot be
// opened for writing, so a run takes a read lock, and then asks whether another has one.
func claim(offset int64) (cpu, file int) {
	file, err := unix.Open("/proc/self/ns/time", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil { // before Linux 5.6
		file, _ = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	var cpus []int
	for set, cpu := allowed(), 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	for _, cpu := range slices.Backward(cpus) {
		lock := func(command int, kind int16) (other bool) {
			l := unix.Flock_t{Type: kind, Start: offset + int64(cpu), Len: 1}
			// A failure, as where locks are forbidden, says nothing of other runs.
			return unix.FcntlFlock(uintptr(file), command, &l) == nil && l.Type != unix.F_UNLCK
		}
		if lock(unix.F_OFD_SETLK, unix.F_RDLCK); !lock(unix.F_OFD_GETLK, unix.F_WRLCK) {
			return cpu, file
		}
		lock(unix.F_OFD_SETLK, unix.F_UNLCK)
	}
	return AnyCPU, file
}

// Pin confines the calling thread to one CPU, and reports whether it could.
func Pin(cpu int) bool { return cpu != AnyCPU && unix.SchedSetaffinity(0, only(cpu)) == nil }

// Confine keeps every thread of a process and of its descendants to one CPU, and
// reports whether it could. [AnyCPU] lets them go again.
func Confine(pid, cpu int) bool {
	ok := true
	for _, member := range Family(pid) {
		ok = moveThreads(member, only(cpu)) && ok
	}
	return ok
}

// Gather is [Confine] for this process, without its children.
func Gather(cpu int) bool { return moveThreads(os.Getpid(), only(cpu)) }

// Vacate moves every thread of this process off one CPU, if there is another.
// After a pause the runtime's monitor thread wakes every few tens of microseconds,
// and would interrupt a thread that is being timed there.
func Vacate(cpu int) {
	if set := allowed(); cpu != AnyCPU && set.Count() > 1 {
		set.Clear(cpu)
		moveThreads(os.Getpid(), &set)
	}
}

// Release undoes Pin, Gather and Vacate, for threads that have inherited them too.
func Release() { Gather(AnyCPU) }

func only(cpu int) *unix.CPUSet {
	set := allowed()
	if cpu != AnyCPU {
		set.Zero()
		set.Set(cpu)
	}
	return &set
}

func moveThreads(pid int, to *unix.CPUSet) bool {
	ids := threadsOf(pid)
	ok := len(ids) > 0
	for _, id := range ids {
		err := unix.SchedSetaffinity(id, to)
		ok = ok && (err == nil || err == unix.ESRCH) // a thread may have exited
	}
	return ok
}
