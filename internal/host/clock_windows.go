package host

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// fineClock reads the performance counter, since Go's own clock may tick only
// once in a millisecond here. Neither call can fail on a system that Go supports.
func fineClock() func() time.Duration {
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	read := func(procedure uintptr) (n int64) {
		_, _, _ = syscall.SyscallN(procedure, uintptr(unsafe.Pointer(&n)))
		return n
	}
	counter := kernel.NewProc("QueryPerformanceCounter").Addr()
	start, perSecond := read(counter), read(kernel.NewProc("QueryPerformanceFrequency").Addr())
	return func() time.Duration {
		return time.Duration(float64(read(counter)-start) / float64(perSecond) * float64(time.Second))
	}
}
