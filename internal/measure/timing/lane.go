package timing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/record"
)

const (
	// burstLength is short enough that rivals meet the same conditions, and long
	// enough to dwarf the reading of the clock.
	burstLength = 500 * time.Microsecond

	minOpNs = 20 // in case a coarse clock reads zero

	stepTimeout = 60 * time.Second
)

// A lane is one subject's part in a heat.
type lane struct {
	*subject
	Result
	task     *Task
	handicap contract.Handicap
	wire     *wire // nil on an in-process path

	checker *Checker
	pinned  bool
	fastest float64 // ns/op, by which bursts are sized
	ops     int
	bursts  []float64 // ns/op
	usage   map[record.Unit]float64
}

var errNoReply = fmt.Errorf("no reply in %v", stepTimeout)

// do takes a step, unless an earlier one failed.
func (l *lane) do(ctx context.Context, step func(context.Context) error) {
	if l.Err != nil {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errNoReply)
	defer cancel()
	if l.Err = step(ctx); l.Err != nil && l.process != nil && errors.Is(l.Err, driver.ErrExited) {
		l.Err = l.process.WithStderr(l.Err)
	}
}

func (l *lane) load(ctx context.Context) error {
	if err := l.start(ctx); err != nil {
		return err
	}
	// The contract asks only that it succeed, so an outside subject's result goes unread.
	var loaded contract.Loaded
	var result any
	if l.task.Payload.Form == contract.Sealed {
		result = &loaded
	}
	err := l.process.Call(ctx, contract.MethodLoad, l.task.LoadParams(Key), result)
	l.SealNs = float64(loaded.SealNs)
	return err
}

// warmUp makes the first replies, which give the first bursts their size.
func (l *lane) warmUp(ctx context.Context, onCPU int) (err error) {
	var begun contract.Begun
	if path := l.task.Cell.Path; path.InProcess() {
		err = l.process.Call(ctx, contract.MethodBegin, contract.Begin{Key: Key, Path: path, CPU: onCPU, Handicap: l.handicap}, &begun)
	} else {
		begun, err = l.warmUpWire(ctx)
	}
	if l.cold {
		l.cold, l.ColdNs = false, float64(begun.FirstNs)
	}
	l.pinned, l.fastest = begun.Pinned, begun.OpNs
	return err
}

func (l *lane) burst(ctx context.Context) (err error) {
	n := max(1, int(float64(burstLength)/max(l.fastest, minOpNs)))
	var timed contract.Timed
	if l.wire == nil {
		err = l.process.Call(ctx, contract.MethodBurst, contract.Burst{N: n}, &timed)
	} else {
		timed, err = l.wire.burst(ctx, n)
	}
	ns := float64(timed.Ns) / float64(n)
	l.bursts, l.ops, l.fastest = append(l.bursts, ns), l.ops+n, min(l.fastest, ns)
	return err
}

func (l *lane) end(ctx context.Context) (err error) {
	if l.wire != nil {
		l.usage, err = l.wire.end(ctx)
		return err
	}
	if l.usage, err = endMeasurement(ctx, l.process); err != nil || l.checker.length > 0 {
		return err
	}
	var sampled contract.Sampled
	if err := l.process.Call(ctx, contract.MethodSample, contract.Get{Key: Key, Path: l.task.Cell.Path}, &sampled); err != nil {
		return err
	}
	return l.checker.Check(l.process, sampled.Reply)
}

func endMeasurement(ctx context.Context, p *driver.Process) (map[record.Unit]float64, error) {
	var usage contract.Usage
	if err := p.Call(ctx, contract.MethodEnd, struct{}{}, &usage); err != nil {
		return nil, err
	}
	// Whole numbers, as go test gives, but to the nearest, so that 0.999 is 1.
	values := map[record.Unit]float64{record.BytesPerOp: math.Round(usage.Bytes), record.AllocsPerOp: math.Round(usage.Allocs)}
	if usage.CPUNs > 0 {
		values[record.CPUNsPerOp] = tenths(usage.CPUNs)
	}
	return values, nil
}

// settle completes the lane's sample with its time for one operation.
func (l *lane) settle(ns float64) {
	l.usage[record.NsPerOp] = tenths(ns)
	l.usage[record.MBPerSec] = math.Round(float64(len(l.task.Payload.JSON))/ns*1e3*1e3) / 1e3 // decimal MB, as in go test
	l.Sample = record.Sample{Iterations: l.ops, Values: l.usage}
}

func tenths(ns float64) float64 { return math.Round(ns*10) / 10 }
