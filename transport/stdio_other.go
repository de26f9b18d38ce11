//go:build !linux

package transport

import (
	"io"
	"os"
)

func tunePipe(f *os.File, _ int) io.ReadWriteCloser { return f }
