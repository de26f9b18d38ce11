package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/host"
)

// Within bounds the exchanges that use its context. One that overruns the limit
// ends with [ErrNoReply].
func Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, noReplyIn(limit))
}

func noReplyIn(limit time.Duration) error { return fmt.Errorf("%w in %v", ErrNoReply, limit) }

// Allow is [Within] for a verdict that must not depend on how busy the machine is.
// While the subject has work to do, only the CPU time that it is given counts
// against the limit. So one that is starved gets up to five times as long, and
// one that sits idle gets no more than it would on a quiet machine.
//
// It looks at the subject ten times a second, so it is not for timed exchanges.
func (p *Process) Allow(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const (
		tick  = 100 * time.Millisecond
		least = tick / 5 // so that one that spins on a busy machine is given up on too
	)
	ctx, cancel := context.WithCancelCause(ctx)
	// Most replies come before the first look, and so cost no goroutine.
	watch := time.AfterFunc(tick, func() {
		var spent, cpu time.Duration
		// Ticks are counted, and no clock is read, since the driver may be starved too.
		for ; ctx.Err() == nil; time.Sleep(tick) {
			before := cpu
			if cpu = host.CPUTimeOf(p.PID()); host.Runnable(p.PID()) {
				spent += min(max(cpu-before, least), tick)
			} else {
				spent += tick
			}
			if spent >= limit {
				cancel(noReplyIn(limit))
			}
		}
	})
	return ctx, func() { watch.Stop(); cancel(nil) }
}
