// Package profile takes pprof profiles of subjects, apart from any timing, and
// digests them into stages, top functions and flame graphs.
package profile

import (
	"strings"

	"github.com/acp-bench/acp-bench/internal/contract"
)

const respond = "peer.(*Options).Respond"

// collector holds the beginnings of the names under which the runtime collects
// garbage, on its own goroutines or on ours.
var collector = []string{
	"runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.gcStart", "runtime.gcMark", "runtime.gcDrain",
	"runtime.bgsweep", "runtime.sweepone", "runtime.deductSweepCredit", "runtime.(*sweepLocked).sweep",
	"runtime.bgscavenge", "runtime.wbBufFlush", "runtime._GC",
}

// stageOf places a CPU sample, given its functions and its label.
func stageOf(stack []string, label string) string {
	switch {
	case calls(stack, collector...):
		return "gc"
	case label == contract.StageCheck:
		return "check"
	case calls(stack, "peer.(*buffer).appendBody"):
		return "encode"
	case calls(stack, "peer.(*outlet).Write", "syscall.Write", "internal/poll.(*FD).Write", "net/http.(*response).Write"):
		return "write" // on http, a goroutine of the server's does the writing
	case calls(stack, respond, "peer.(*exchange).", "peer.(*Stamp)."):
		return "frame"
	case label == contract.StageEncode && !calls(stack, "peer.", "contract/stress", "transport", "net/", "runtime.mcall"):
		return "encode" // a stack that has lost its callers, in generated or deeply nested code
	}
	return "other"
}

// calls reports whether a stack has a function whose name begins with one of prefixes.
func calls(stack []string, prefixes ...string) bool {
	for _, function := range stack {
		for _, prefix := range prefixes {
			if strings.HasPrefix(function, prefix) {
				return true
			}
		}
	}
	return false
}
