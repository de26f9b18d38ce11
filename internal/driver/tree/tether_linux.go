package tree

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// tether has the kernel kill a process group when this process ends, however it
// ends. It holds both ends of a pipe, each set to send the group SIGKILL when the
// other closes. Pdeathsig would reach only the subject, and so only a wrapper
// such as "go run".
func tether(group int) (release func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, fd := range ends {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			_, _ = unix.FcntlInt(uintptr(fd), setting[0], setting[1]) // the subject is no less usable without
		}
	}
	return func() { _ = errors.Join(unix.Close(ends[0]), unix.Close(ends[1])) }
}

// killMarked kills the processes that have inherited mark in their environment.
// One may fork before its turn comes, so it looks again after any that it finds.
func killMarked(mark string) {
	for passes, found := 0, true; found && passes < 5; passes++ {
		found = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
			if pid, err := strconv.Atoi(entry.Name()); err == nil && bytes.Contains(env, []byte(mark)) {
				_ = unix.Kill(pid, unix.SIGKILL)
				found = true
			}
		}
	}
}
