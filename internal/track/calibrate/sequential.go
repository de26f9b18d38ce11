package calibrate

import (
	"context"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// sequentialTrial follows the usual recipe in the time given: ten samples of the
// base, then ten of the head, then benchstat's test. It raises an alarm as a gate
// built on that would: when the head is significantly slower, past the threshold.
// It clears the head by the interval of the same test.
func (l *lab) sequentialTrial(ctx context.Context, h contract.Handicap, total time.Duration) (outcome, error) {
	const samples = 10
	take := func(spec *driver.Spec, h contract.Handicap) ([]float64, error) {
		loop, err := l.startLoop(ctx, spec, h)
		if err != nil {
			return nil, err
		}
		defer loop.process.Kill()
		ns := make([]float64, samples)
		for i := range ns {
			if ns[i], err = loop.run(ctx, total/(2*samples)); err != nil {
				return nil, err
			}
		}
		return ns, nil
	}
	base, err := take(&l.trial.Base.Spec, contract.Handicap{})
	if err != nil {
		return outcome{}, err
	}
	head, err := take(&l.trial.Head.Spec, h)
	if err != nil {
		return outcome{}, err
	}
	change := stats.Unpaired(base, head, stats.Confidence)
	if change.P < stats.Alpha && change.Delta > float64(l.Threshold) {
		return outcome{alarms: []string{"sec/op"}}, nil
	}
	return outcome{cleared: change.High <= float64(l.Threshold)}, nil
}

// keepBusy has another process encode without pause until stop is called.
func (l *lab) keepBusy(ctx context.Context) (stop func(), err error) {
	loop, err := l.startLoop(ctx, &l.own, contract.Handicap{})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			if _, err := loop.run(ctx, time.Second); err != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
		loop.process.Kill()
	}, nil
}

// A loop is a subject that repeats the trial's operation, unpinned, as go test would.
type loop struct {
	process *driver.Process
	opNs    float64
}

func (l *lab) startLoop(ctx context.Context, spec *driver.Spec, h contract.Handicap) (*loop, error) {
	task := *l.trial.Task
	task.Cell.Path = matrix.Encode
	session, err := measure.Open(ctx, *spec, &task)
	if err != nil {
		return nil, err
	}
	var begun contract.Begun
	params := contract.Begin{Key: measure.Key, Path: matrix.Encode, CPU: host.AnyCPU, Handicap: h}
	if err := session.Process.Call(ctx, contract.MethodBegin, params, &begun); err != nil {
		session.Close()
		return nil, err
	}
	return &loop{session.Process, begun.OpNs}, nil
}

// run loops for about the time given, and returns the mean time of an operation.
func (l *loop) run(ctx context.Context, d time.Duration) (float64, error) {
	n := max(1, int(float64(d)/l.opNs))
	var timed contract.Timed
	if err := l.process.Call(ctx, contract.MethodBurst, contract.Burst{N: n}, &timed); err != nil {
		return 0, err
	}
	l.opNs = float64(timed.Ns) / float64(n)
	return l.opNs, nil
}
