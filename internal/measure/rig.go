package measure

import (
	"context"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Rig is where subjects are met, checked and timed. All that this package
// decides, it decides from a Rig's answers, so tests can script one.
type Rig interface {
	// Greet starts a subject to hear its hello.
	Greet(ctx context.Context, spec driver.Spec) (contract.Hello, error)
	// Suite is [check.Suite].
	Suite(ctx context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error)
	// Round is [timing.Timer.Round].
	Round(ctx context.Context, heats []timing.Heat, after func(timing.Heat)) ([][]timing.Result, error)
	// Conditions is [timing.Timer.Conditions].
	Conditions() timing.Conditions
}

// NewRig returns the rig of real processes.
func NewRig(opts timing.Options) (Rig, error) {
	return processes{timing.NewTimer(opts)}, timeable(host.Instrumented())
}

type processes struct{ *timing.Timer }

func (processes) Greet(ctx context.Context, spec driver.Spec) (contract.Hello, error) {
	process, err := driver.Start(ctx, spec)
	if err != nil {
		return contract.Hello{}, err
	}
	process.Kill() // the suite judges how it exits
	return process.Hello, nil
}

func (processes) Suite(ctx context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error) {
	return check.Suite(ctx, spec, paths)
}
