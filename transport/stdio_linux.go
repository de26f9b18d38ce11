package transport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// pipeSize is the most that an unprivileged process may ask for by default.
const pipeSize = 1 << 20

// tunePipe returns f, or something faster to use in its place if it is a pipe.
// Whatever the system refuses is done without.
func tunePipe(f *os.File, mode int) io.ReadWriteCloser {
	info, err := f.Stat()
	if err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return f
	}
	if mode == os.O_WRONLY {
		// At the default 64 KiB, a 1 MB reply takes sixteen turns of sleeping and waking.
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, pipeSize)
		return f
	}

	// A blocking read holds its thread, so each handler would wait for another to
	// wake. Opening the pipe afresh gives a non-blocking file for Go's poller,
	// without changing the mode of one that other processes may share.
	fresh, err := os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", f.Fd()), mode|unix.O_NONBLOCK, 0)
	if err != nil {
		return f
	}
	return reopened{fresh, f}
}

type reopened struct {
	*os.File
	original *os.File
}

func (r reopened) Close() error { return errors.Join(r.File.Close(), r.original.Close()) }
