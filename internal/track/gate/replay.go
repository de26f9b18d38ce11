package gate

import (
	"context"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// judgeReplay times two programs on recorded requests.
func (g Gate) judgeReplay(ctx context.Context, specs []driver.Spec, outcome *compare.Outcome) error {
	trial, err := g.Replay.Try(ctx, specs, g.Timeout, g.Stderr, sideNames[:]...)
	if err != nil {
		return err
	}
	outcome.Provisional = append(outcome.Provisional, "neither side was put through the suite")
	outcome.Failures = append(outcome.Failures, trial.Lost...)
	outcome.Notes = append(outcome.Notes, trial.Notes...)
	outcome.Different, outcome.Warnings = trial.Different, append(outcome.Warnings, trial.Different...)
	for _, why := range trial.Untimed {
		outcome.LeaveOut(why)
	}
	if trial.Tasks == nil {
		accountForFaults(trial.Subjects[base], trial.Subjects[head], outcome)
	}
	return g.Time(ctx, g.Runner, Pairs(trial.Subjects, trial.Tasks), outcome, g.Stderr)
}
