// Package profile takes pprof profiles of subjects, apart from any timing, and
// digests them into stages, top functions and flame graphs.
package profile

import (
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/contract"
)

const (
	modulePrefix = "github.com/acp-bench/acp-bench/"
	peerPrefix   = modulePrefix + "peer."
)

// collector holds the beginnings of the names under which the runtime collects
// garbage, on its own goroutines or on ours.
var collector = []string{
	"runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.gcStart", "runtime.gcMark", "runtime.gcDrain",
	"runtime.bgsweep", "runtime.sweepone", "runtime.deductSweepCredit", "runtime.(*sweepLocked).sweep",
	"runtime.bgscavenge", "runtime.wbBufFlush", "runtime._GC",
}

// stageOf places a CPU sample, given its functions and its label.
func stageOf(stack []string, label string) string {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(stack, func(function string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
		})
	}
	switch {
	case has(collector...):
		return "gc"
	case label == contract.StageCheck:
		return "check"
	case has(peerPrefix + "(*buffer).appendBody"):
		return "encode"
	case has(peerPrefix+"(*outlet).Write", "syscall.Write", "internal/poll.(*FD).Write", "net/http.(*response).Write"):
		return "write" // on http, a goroutine of the server's does the writing
	case has(peerPrefix+"(*Options).Respond", peerPrefix+"(*exchange).", peerPrefix+"(*Stamp)."):
		return "frame"
	case label == contract.StageEncode && !has(peerPrefix, modulePrefix+"internal/contract/stress", modulePrefix+"transport", "net/", "runtime.mcall"):
		return "encode" // a stack that has lost its callers, in generated or deeply nested code
	}
	return "other"
}
