package suite

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/host"
)

// memoryCase has a fresh process to itself, since memory that another case has
// freed would hide a leak.
var memoryCase = &testCase{
	Name:   "extra/steady-memory",
	Why:    "Does the process's memory level off over 1,000 replies of 100KB?",
	Play:   steadyMemory,
	On:     onStdio,
	Echoes: true,
}

// steadyMemory asks for replies in batches, until one adds less than a tenth of its
// bytes to the peak. A collector may grow its heap for some batches before it does.
func steadyMemory(s *session, c *testCase) bool {
	const (
		size, batch, batches = 100 << 10, 500, 8
		level                = size * batch / 10
	)
	peak := func() (total int64) {
		for _, pid := range host.Family(s.process.PID()) {
			total += host.PeakMemory(pid)
		}
		return total
	}
	if peak() == 0 {
		s.outcomes[c].skipped = "another process's memory is read only on Linux"
		return true
	}
	load, get := keepText("memory", size)
	gets := slices.Repeat(inTurn(get), batch)
	if !s.play(c, inTurn(load)) {
		return false
	}
	var grown int64
	for i := range batches {
		before := peak()
		fit := s.play(c, gets)
		if grown = peak() - before; !fit || i > 0 && grown < level {
			return false
		}
	}
	came := fmt.Sprintf("it still grew by %d MB in the last %d of %d replies", grown>>20, batch, batch*batches)
	s.fail(c, fault{wanted: "memory that levels off", came: came, severity: wrong})
	return false
}
