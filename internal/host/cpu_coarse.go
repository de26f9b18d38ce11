//go:build !linux && !darwin

package host

import (
	"os"
	"time"
)

// CPUTime returns 0: on Windows, CPU time advances in ticks far longer than a burst.
func CPUTime() time.Duration { return 0 }

// CPUModel returns the processor's name, or "" if it is unknown.
func CPUModel() string { return os.Getenv("PROCESSOR_IDENTIFIER") }
