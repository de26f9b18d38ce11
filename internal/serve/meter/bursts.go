package meter

import (
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Bursts times an operation in short bursts, between which rivals take their turns.
//
// The collector never runs during a burst, its own or a rival's. Whole cycles run
// between bursts, as often as GOGC would have them, and each operation's CPU time
// is charged with the share of a cycle that its garbage brings on.
type Bursts struct {
	op    func()
	cpu   int
	work  float64 // a handicap
	quiet quiet

	runway    uint64    // bytes allocated in a cycle
	collected allocated // as of the last cycle
	cycles    []float64 // the CPU time of each

	ops       int
	used      time.Duration
	allocated allocated
}

// BeginBursts warms op up, to be run as params say.
func BeginBursts(op func(), params contract.Begin) (*Bursts, contract.Begun) {
	b := &Bursts{op: op, cpu: params.CPU, work: params.Handicap.Work, quiet: beQuiet()}
	if garbage := params.Handicap.Garbage; garbage > 0 {
		b.op = func() { op(); sink = make([]byte, garbage) }
	}
	first := b.run(1)
	begun := contract.Begun{FirstNs: int64(first), OpNs: float64(first)}

	// A long operation is warmed enough by the untimed one that opens a burst.
	const warmUp, long = 300 * time.Microsecond, 5 * time.Millisecond
	var garbage allocated
	for n, took := 1, time.Duration(0); first < long && took < warmUp; n *= 4 {
		before := readAllocated()
		took = b.run(n)
		garbage, begun.OpNs = readAllocated().since(before), float64(took)/float64(n)
	}
	if garbage.bytes > 0 {
		touchHeap(b.quiet.runway())
	}
	b.collect()
	host.Vacate(b.cpu)
	begun.Pinned = host.Pin(b.cpu)
	return b, begun
}

func (b *Bursts) run(n int) time.Duration {
	start := time.Now()
	for range n {
		b.op()
	}
	took := time.Since(start)
	for goal := took + time.Duration(float64(took)*b.work); took < goal; {
		took = time.Since(start)
	}
	return took
}

func (b *Bursts) collect() float64 {
	took := collect()
	b.runway, b.collected = b.quiet.runway(), readAllocated()
	return float64(took)
}

// Burst times n operations. One more goes before them, untimed, to bring back
// into the caches what the rivals have pushed out.
func (b *Bursts) Burst(n int) (took time.Duration) {
	host.Pin(b.cpu) // each time, since the runtime may have changed threads
	b.op()

	before := readAllocated()
	b.used += host.CPUTimeDuring(func() { took = b.run(n) })
	after := readAllocated()

	made := after.since(before)
	b.ops += n
	b.allocated.bytes += made.bytes
	b.allocated.objects += made.objects
	if after.since(b.collected).bytes >= min(b.runway, maxGarbage) {
		b.cycles = append(b.cycles, b.collect())
	}
	return took
}

// End restores the process's settings, and returns the cost of one operation.
func (b *Bursts) End() contract.Usage {
	defer host.Release()
	defer b.quiet.restore()
	if b.ops == 0 {
		return contract.Usage{}
	}
	if len(b.cycles) == 0 && b.allocated.bytes > 0 {
		b.cycles = append(b.cycles, b.collect())
	}
	ops, bytes := float64(b.ops), float64(b.allocated.bytes)
	collecting := stats.Median(b.cycles) * bytes / float64(b.runway)
	return contract.Usage{
		CPUNs:  (float64(b.used) + collecting) / ops,
		Bytes:  bytes / ops,
		Allocs: float64(b.allocated.objects) / ops,
	}
}
