// Package gate is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is neither cleared nor worse.
package gate

import (
	"io"

	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/replay"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// The sides of a gate, as indexes.
const (
	base = iota
	head
)

var sideNames = [2]string{"the base", "the head"}

// A Gate judges a head against a base.
type Gate struct {
	Sampling
	measure.Admission
	Runner    measure.Runner  // unused on Go benchmarks
	Tasks     []*measure.Task // likewise
	Replay    *replay.Replay  // if not nil, the sides are any programs, and it gives the tasks
	Threshold stats.Threshold
	Strict    bool      // as in a compare.Outcome
	Evidence  *Evidence // gathers the profiles that are taken
	Stderr    io.Writer // for progress
}
