package main

import (
	"os"
	"syscall"
)

// growPipe asks for a 1 MiB pipe. If f is no pipe, or the system refuses, it stays as it is.
func growPipe(f *os.File) {
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, f.Fd(), syscall.F_SETPIPE_SZ, 1<<20)
}
