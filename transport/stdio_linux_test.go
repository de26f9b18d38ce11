package transport

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestTunePipe(t *testing.T) {
	var fds [2]int
	require.NoError(t, unix.Pipe(fds[:])) // blocking, as a shell makes it
	r := tunePipe(os.NewFile(uintptr(fds[0]), "in"), os.O_RDONLY)
	w := tunePipe(os.NewFile(uintptr(fds[1]), "out"), os.O_WRONLY)
	defer w.Close()

	size, err := unix.FcntlInt(uintptr(fds[1]), unix.F_GETPIPE_SZ, 0)
	require.NoError(t, err)
	assert.Equal(t, pipeSize, size)
	flags, err := unix.FcntlInt(uintptr(fds[0]), unix.F_GETFL, 0)
	require.NoError(t, err)
	assert.Zero(t, flags&unix.O_NONBLOCK, "others may share this end")

	_, err = io.WriteString(w, "x")
	require.NoError(t, err)
	_, err = io.ReadFull(r, make([]byte, 1))
	require.NoError(t, err)

	read := make(chan error)
	go func() {
		_, err := r.Read(make([]byte, 1))
		read <- err
	}()
	require.NoError(t, r.Close())
	assert.ErrorIs(t, <-read, os.ErrClosed)
}

func TestTunePipeLeavesAFileAlone(t *testing.T) {
	f, err := os.CreateTemp(t.TempDir(), "")
	require.NoError(t, err)
	defer f.Close()
	assert.Same(t, f, tunePipe(f, os.O_RDONLY))
}
