package timing

import (
	"context"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A wire times round trips to a subject from outside.
type wire struct {
	*Hand
	link *driver.Link

	requests int           // in bursts
	cpuStart time.Duration // of a subject that does not measure itself
}

func (l *lane) warmUpWire(ctx context.Context) (begun contract.Begun, err error) {
	w, path := &wire{Hand: l.hand}, l.task.Cell.Path
	if w.link, err = l.process.Link(ctx, path); err != nil {
		return begun, err
	}
	l.wire = w
	first, err := w.Get(ctx, w.link, 0)
	if err == nil {
		err = w.Audit(ctx, path, w.link)
	}

	// A subject whose runtime compiles what is hot needs many more replies than Go does.
	const replies = 3
	atLeast := 150 * time.Millisecond
	if err == nil && w.metered() {
		atLeast = 0
		err = l.process.Call(ctx, contract.MethodBegin, contract.Begin{Key: Key, Path: path, CPU: host.AnyCPU, WarmUp: replies}, nil)
	}
	made, start := 0, host.Now()
	for ; err == nil && (made < replies || host.Now()-start < max(atLeast, 5*host.ClockStep())); made++ {
		_, err = w.Get(ctx, w.link, made%w.Len())
	}
	return contract.Begun{FirstNs: int64(first), OpNs: float64(host.Now()-start) / float64(made)}, err
}

func (w *wire) metered() bool { return w.process.Has(contract.MethodCount) }

// burst makes one more request than it times, to wake the subject and bring back
// into the caches what its rivals have pushed out.
func (w *wire) burst(ctx context.Context, params contract.Burst) (timed contract.Timed, err error) {
	if w.requests == 0 && !w.metered() {
		w.cpuStart = host.CPUTimeOf(w.process.PID())
	}
	w.requests += 1 + params.N
	for i := -1; i < params.N && err == nil; i++ {
		var took time.Duration
		if took, err = w.Get(ctx, w.link, (params.From+w.Len()+i)%w.Len()); i >= 0 {
			timed.Ns += int64(took)
		}
	}
	return timed, err
}

func (w *wire) end(ctx context.Context) (map[record.Unit]float64, error) {
	defer w.link.Close()
	if !w.metered() {
		values := map[record.Unit]float64{}
		if used := host.CPUTimeOf(w.process.PID()) - w.cpuStart; used > 0 {
			values[record.CPUNsPerOp] = tenths(float64(used) / float64(w.requests))
		}
		return values, nil
	}
	if err := w.process.Call(ctx, contract.MethodCount, struct{}{}, nil); err != nil {
		return nil, err
	}
	// Three whole exchanges lie between them, of which the first refills pools.
	// All are for one payload, so that rivals' counts are of the same one.
	for range 4 {
		if _, err := w.Get(ctx, w.link, 0); err != nil {
			return nil, err
		}
	}
	return endMeasurement(ctx, w.process)
}
