package timing

import (
	"context"
	"math"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/record"
)

// burstLength is short enough that rivals meet the same conditions, and long
// enough to dwarf the clock's step.
func burstLength() time.Duration { return max(500*time.Microsecond, 30*host.ClockStep()) }

const (
	minOpNs     = 20 // in case a coarse clock reads zero
	stepTimeout = 60 * time.Second
)

// A lane is one subject's part in a heat.
type lane struct {
	*subject
	*race
	Result
	handicap contract.Handicap
	lengths  []int // its Hand's, kept from round to round
	wire     *wire // nil on an in-process path

	pinned  bool
	fastest float64 // ns/op, by which bursts are sized
	ops     int
	bursts  []float64 // ns/op
	usage   map[record.Unit]float64
}

// do takes a step, unless an earlier one failed.
func (l *lane) do(ctx context.Context, step func(*lane, context.Context) error) {
	if l.Err != nil {
		return
	}
	ctx, cancel := driver.Within(ctx, max(stepTimeout, l.spec.Timeout))
	defer cancel()
	l.Err = step(l, ctx)
}

func (l *lane) load(ctx context.Context) error {
	if err := l.hold(ctx, l.task, l.set); err != nil {
		return err
	}
	l.hand.lengths, l.SealNs = l.lengths[:len(l.set)], l.hand.sealNs
	return nil
}

// warmUp makes the first replies, which give the first bursts their size.
func (l *lane) warmUp(ctx context.Context) (err error) {
	var begun contract.Begun
	if path := l.task.Cell.Path; path.InProcess() {
		err = l.process.Call(ctx, contract.MethodBegin, contract.Begin{Key: Key, Path: path, CPU: l.cpu, Handicap: l.handicap, Fresh: l.fresh}, &begun)
	} else {
		begun, err = l.warmUpWire(ctx)
	}
	if !l.replied {
		l.replied, l.ColdNs = true, float64(begun.FirstNs)
	}
	l.pinned, l.fastest = begun.Pinned, begun.OpNs
	return err
}

func (l *lane) burst(ctx context.Context) (err error) {
	params := l.draw(int(float64(burstLength()) / max(l.fastest, minOpNs)))
	var timed contract.Timed
	if l.wire == nil {
		err = l.process.Call(ctx, contract.MethodBurst, params, &timed)
	} else {
		timed, err = l.wire.burst(ctx, params)
	}
	ns := float64(timed.Ns) / float64(params.N)
	l.bursts, l.ops, l.fastest = append(l.bursts, ns), l.ops+params.N, min(l.fastest, ns)
	return err
}

func (l *lane) end(ctx context.Context) (err error) {
	if l.wire != nil {
		l.usage, err = l.wire.end(ctx)
		return err
	}
	if l.usage, err = endMeasurement(ctx, l.process); err != nil {
		return err
	}
	return l.hand.Audit(ctx, l.task.Cell.Path, nil)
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
	l.usage[record.MBPerSec] = math.Round(MeanBytes(l.set)/ns*1e3*1e3) / 1e3 // decimal MB, as in go test
	l.Sample = record.Sample{Iterations: l.ops, Values: l.usage}
}

func tenths(ns float64) float64 { return math.Round(ns*10) / 10 }
