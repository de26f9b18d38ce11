package measure

import (
	"context"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A wire times round trips to a subject from outside.
type wire struct {
	session *Session
	task    *Task
	call    Caller
	metered bool // the subject measures its own CPU time and allocations

	latencies []time.Duration // of every request in a burst
	cpuStart  time.Duration   // of a subject that is not metered
}

func connect(ctx context.Context, s *Session, task *Task) (w *wire, err error) {
	w = &wire{session: s, task: task}
	if task.Connect != nil {
		w.call, err = task.Connect(ctx, s.Process)
		return w, err
	}
	w.call, w.metered = s.Get, slices.Contains(s.Process.Hello.Methods, contract.MethodCount)
	return w, s.connect(ctx)
}

// warmUp returns about how many nanoseconds a round trip takes.
func (w *wire) warmUp(ctx context.Context) (opNs float64, err error) {
	replies := 3
	if w.task.Cell.Size >= matrix.MB {
		replies = 1 // which refills the pools; more would take as long as the sample
	}
	atLeast := 150 * time.Millisecond // for a runtime that compiles what is hot
	if w.metered {
		atLeast = 0
		params := contract.Begin{Key: Key, Path: w.task.Cell.Path, CPU: host.AnyCPU, WarmUp: replies}
		err = w.session.Process.Call(ctx, contract.MethodBegin, params, nil)
	}
	made, start := 0, host.Now()
	for ; err == nil && (made < replies || host.Now()-start < max(atLeast, 5*host.ClockStep())); made++ {
		_, err = w.call(ctx, made%len(w.task.Payloads))
	}
	return float64(host.Now()-start) / float64(made), err
}

// burst leads with one more request, which wakes the subject and brings back into
// the caches what its rivals have pushed out. That one counts only toward the mean.
func (w *wire) burst(ctx context.Context, burst contract.Burst) (timed contract.Timed, err error) {
	if w.latencies == nil && !w.metered {
		w.cpuStart = host.CPUTimeOf(w.session.Process.PID())
	}
	count := len(w.task.Payloads)
	for i := -1; i < burst.N && err == nil; i++ {
		var took time.Duration
		if took, err = w.call(ctx, (burst.From+count+i)%count); i >= 0 {
			timed.Ns += int64(took)
		}
		timed.AllOps, timed.AllNs = timed.AllOps+1, timed.AllNs+int64(took)
		w.latencies = append(w.latencies, took)
	}
	return timed, err
}

// end returns what one round trip cost the subject.
func (w *wire) end(ctx context.Context) (map[record.Unit]float64, error) {
	defer w.session.disconnect()
	process := w.session.Process
	if !w.metered {
		values := map[record.Unit]float64{}
		if used := host.CPUTimeOf(process.PID()) - w.cpuStart; used > 0 {
			values[record.CPUNsPerOp] = tenths(float64(used) / float64(len(w.latencies)))
		}
		return values, nil
	}
	if err := process.Call(ctx, contract.MethodCount, struct{}{}, nil); err != nil {
		return nil, err
	}
	// Three whole exchanges lie between four requests, and the first refills pools.
	// All are for one payload, so that rivals' counts are of the same one.
	for range 4 {
		if _, err := w.call(ctx, 0); err != nil {
			return nil, err
		}
	}
	return w.session.usage(ctx)
}
