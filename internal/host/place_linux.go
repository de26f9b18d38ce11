package host

import (
	"fmt"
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
	cpu, _ := claim("acp-bench")
	return cpu
})

// claim takes the last CPU that is free, since the first tends to get the
// interrupts. It binds a name in the abstract namespace of sockets, which every
// user shares and which leaves no file behind. Nothing listens there.
func claim(prefix string) (cpu, socket int) {
	var cpus []int
	for set, cpu := allowed(), 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	socket, _ = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	for _, cpu := range slices.Backward(cpus) {
		// Any other failure, as where sockets are forbidden, says nothing of other runs.
		if unix.Bind(socket, &unix.SockaddrUnix{Name: fmt.Sprintf("@%s-cpu-%d", prefix, cpu)}) != unix.EADDRINUSE {
			return cpu, socket
		}
	}
	return AnyCPU, socket
}

// Pin confines the calling thread to one CPU, and reports whether it could.
func Pin(cpu int) bool { return cpu != AnyCPU && unix.SchedSetaffinity(0, only(cpu)) == nil }

// Confine keeps every thread of a process and of its descendants to one CPU, and
// reports whether it could. [AnyCPU] lets them go again.
func Confine(pid, cpu int) bool {
	ok := true
	for _, member := range family(pid) {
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
