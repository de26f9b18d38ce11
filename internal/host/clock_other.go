//go:build !windows

package host

import "time"

func fineClock() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}
