package transport

import (
	"os"

	"github.com/acp-bench/acp-bench/peer"
)

// Stdio returns a [Stream] on the process's standard input and output. On Linux
// it tunes them if they are pipes: see docs/transports.md.
func Stdio() peer.Transport {
	return Stream(tunePipe(os.Stdin, os.O_RDONLY), tunePipe(os.Stdout, os.O_WRONLY))
}
