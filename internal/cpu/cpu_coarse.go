//go:build !linux && !darwin

package cpu

import (
	"os"
	"time"
)

// Used returns 0: on Windows, CPU time advances in ticks far longer than a burst.
func Used() time.Duration { return 0 }

// Model returns the processor's name, or "" if it is unknown.
func Model() string { return os.Getenv("PROCESSOR_IDENTIFIER") }
