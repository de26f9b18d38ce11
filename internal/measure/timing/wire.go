package timing

import (
	"context"
	"fmt"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A wire times round trips to a subject from outside.
type wire struct {
	lane *lane
	link *driver.Link

	requests int           // in bursts
	cpuStart time.Duration // of a subject that does not measure itself
}

func (l *lane) warmUpWire(ctx context.Context) (begun contract.Begun, err error) {
	w := &wire{lane: l}
	if w.link, err = l.process.Link(ctx, l.task.Cell.Path); err != nil {
		return begun, err
	}
	l.wire = w
	first, err := w.get(ctx)
	if err != nil {
		return begun, err
	}

	// A subject whose runtime compiles what is hot needs many more replies than Go does.
	const replies = 5
	atLeast := 150 * time.Millisecond
	if w.metered() {
		atLeast = 0
		if err := l.process.Call(ctx, contract.MethodBegin, contract.Begin{Key: Key, Path: l.task.Cell.Path, CPU: host.AnyCPU, WarmUp: replies}, nil); err != nil {
			return begun, err
		}
	}
	fastest := first
	for i, start := 0, time.Now(); i < replies || time.Since(start) < atLeast; i++ {
		took, err := w.get(ctx)
		if err != nil {
			return begun, err
		}
		fastest = min(fastest, took)
	}
	return contract.Begun{FirstNs: int64(first), OpNs: float64(fastest)}, nil
}

func (w *wire) metered() bool { return w.lane.process.Has(contract.MethodCount) }

// get times one reply.
func (w *wire) get(ctx context.Context) (time.Duration, error) {
	w.lane.lastID++
	id := FirstID + w.lane.lastID
	reply, took, err := w.link.RoundTrip(ctx, GetRequest(id, Key))
	switch {
	case err != nil:
	case ReplyID(reply) != id:
		err = fmt.Errorf("wrong reply: a line of %d bytes is not the reply to request %d", len(reply), id)
	default:
		err = w.lane.checker.Check(w.lane.process, reply)
	}
	return took, err
}

// burst makes one more request than it times, to wake the subject and bring back
// into the caches what its rivals have pushed out.
func (w *wire) burst(ctx context.Context, n int) (timed contract.Timed, err error) {
	if w.requests == 0 && !w.metered() {
		w.cpuStart = host.CPUTimeOf(w.lane.process.PID())
	}
	w.requests += 1 + n
	if _, err := w.get(ctx); err != nil {
		return timed, err
	}
	for range n {
		took, err := w.get(ctx)
		if err != nil {
			return timed, err
		}
		timed.Ns += int64(took)
	}
	return timed, nil
}

func (w *wire) end(ctx context.Context) (map[record.Unit]float64, error) {
	defer w.link.Close()
	if !w.metered() {
		values := map[record.Unit]float64{}
		if used := host.CPUTimeOf(w.lane.process.PID()) - w.cpuStart; used > 0 {
			values[record.CPUNsPerOp] = tenths(float64(used) / float64(w.requests))
		}
		return values, nil
	}
	if err := w.lane.process.Call(ctx, contract.MethodCount, struct{}{}, nil); err != nil {
		return nil, err
	}
	// Three whole exchanges lie between them, of which the first refills pools.
	const counted = 4
	if _, err := w.burst(ctx, counted-1); err != nil {
		return nil, err
	}
	return endMeasurement(ctx, w.lane.process)
}
