package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the CPU time of this process so far.
func CPUTime() time.Duration {
	var t unix.Timespec
	if unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) != nil {
		return 0
	}
	return time.Duration(t.Nano())
}

// CPUModel returns the processor's name, or "" if it is unknown.
func CPUModel() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return name
}
