package transport

import (
	"os"

	"github.com/acp-bench/acp-bench/peer"
)

// Stdio returns a [Stream] on the process's standard input and output. As in any
// Go program, writing to a closed standard output raises SIGPIPE.
//
// On Linux it grows an output pipe to 1 MiB, and reopens an input pipe as
// non-blocking, which leaves the mode of the inherited descriptor alone.
func Stdio() peer.Transport {
	return Stream(tunePipe(os.Stdin, os.O_RDONLY), tunePipe(os.Stdout, os.O_WRONLY))
}
