package serve

import (
	"cmp"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A burstMeter times an operation in short bursts, between which rivals take their turns.
//
// The collector never runs during a burst, its own or a rival's. Whole cycles run
// between bursts, as often as GOGC would have them, and each operation's CPU time
// is charged with the share of a cycle that its garbage brings on.
type burstMeter struct {
	op      func()
	renew   func(from, n int)
	params  contract.Begin
	restore func()
	long    bool // whether the latest operations were

	runway    uint64    // bytes allocated in a cycle
	collected allocated // as of the last cycle
	cycles    []float64 // the CPU time of each
	idleCycle float64   // that of the one before the first burst, for want of others

	ops   int
	used  time.Duration
	tally []tally // of each burst
}

type tally struct {
	ops float64
	allocated
}

func (t tally) rate() float64 { return float64(t.bytes) / t.ops }

// long is the time past which cold caches add under 2% to an operation.
const long = 3 * time.Millisecond

// beginBursts warms op up, to be run as params say. Before each burst, renew is
// told which operations are coming.
func beginBursts(op func(), renew func(from, n int), params contract.Begin) (*burstMeter, contract.Begun) {
	b := &burstMeter{op: op, renew: renew, params: params, restore: beQuiet()}
	if garbage := params.Handicap.Garbage; garbage > 0 {
		b.op = func() { op(); litter = make([]byte, garbage) }
	}
	first := b.run(1)
	begun := contract.Begun{FirstNs: int64(first), OpNs: float64(first)}

	var garbage allocated
	warmUp := max(150*time.Microsecond, 5*host.ClockStep())
	for n, took := 1, time.Duration(0); (first < max(long, warmUp) || params.WarmUp > 0) && took < warmUp; n *= 2 {
		before := readAllocated()
		took = b.run(n)
		garbage, begun.OpNs = readAllocated().since(before), float64(took)/float64(n)
	}
	b.renew(0, 1) // the first takes longest, and here it holds up no rival
	if garbage.bytes > 0 {
		touchHeap(usualRunway())
	}
	b.idleCycle, b.long = b.collect(), begun.OpNs >= 2*float64(long) // twice, since a first operation is slow
	host.Vacate(b.params.CPU)
	begun.Pinned = host.Pin(b.params.CPU)
	return b, begun
}

func (b *burstMeter) run(n int) time.Duration {
	start := host.Now()
	for range n {
		b.op()
	}
	return host.Now() - start
}

// spin works for at least d, and says how long that took.
func spin(d time.Duration) (took time.Duration) {
	for start := host.Now(); took < d; {
		took = host.Now() - start
	}
	return took
}

// charge counts the CPU time of some work, which times itself, and returns that time
// less any that was taken from the thread.
func (b *burstMeter) charge(work func() time.Duration) (took time.Duration) {
	times := host.Time(func() { took = work() })
	b.used += times.CPU
	return min(took, times.Elapsed)
}

func (b *burstMeter) collect() float64 {
	took := collect()
	b.runway, b.collected = usualRunway(), readAllocated()
	return float64(took)
}

// Burst times some operations. Unless they are long, one more leads them, to bring
// back into the caches what the rivals have pushed out. That one counts only toward
// the mean. Burst calls check while the last reply is still as it was made.
func (b *burstMeter) Burst(params contract.Burst, check func()) contract.Timed {
	n, leads := params.N, 1
	if b.long {
		leads = 0
	}
	host.Pin(b.params.CPU) // each time, since the runtime may have changed threads
	b.renew(params.From-leads, n+leads)
	var lead time.Duration
	if leads > 0 {
		lead = host.Time(b.op).Elapsed
	}

	before := readAllocated()
	took := b.charge(func() time.Duration { return b.run(n) })
	after := readAllocated()
	check()
	b.long = took >= long*time.Duration(n)

	// A handicap is a share of the time that counts, so a busy neighbour cannot alter it.
	for goal := took + time.Duration(float64(took)*b.params.Handicap.Work); took < goal; {
		took += b.charge(func() time.Duration { return spin(goal - took) })
	}
	lead += time.Duration(float64(lead) * b.params.Handicap.Work)

	b.ops += n
	b.tally = append(b.tally, tally{float64(n), after.since(before)})
	if after.since(b.collected).bytes >= min(b.runway, maxGarbage) {
		b.cycles = append(b.cycles, b.collect())
	}
	return contract.Timed{Ns: int64(took), AllOps: n + leads, AllNs: int64(took + lead)}
}

// End restores the process's settings, and returns the cost of one operation.
func (b *burstMeter) End() contract.Usage {
	defer host.Release()
	defer b.restore()
	if b.ops == 0 {
		return contract.Usage{}
	}
	usage := b.allocations()
	if len(b.cycles) == 0 {
		b.cycles = append(b.cycles, b.idleCycle)
	}
	usage.CPUNs = float64(b.used)/float64(b.ops) + stats.Median(b.cycles)*usage.Bytes/float64(b.runway)
	return usage
}

// stray is the most that other goroutines are taken to allocate when they get a turn
// in a burst. Beside one operation that allocates little, it would be most of the count.
const stray = 1 << 10

// allocations leaves out the highest and the lowest burst if it can spare them, and
// further pairs while they differ by no more than a stray.
func (b *burstMeter) allocations() contract.Usage {
	kept := slices.SortedFunc(slices.Values(b.tally), func(a, b tally) int { return cmp.Compare(a.rate(), b.rate()) })
	for len(kept) > 2 {
		kept = kept[1 : len(kept)-1]
		if low, high := kept[0], kept[len(kept)-1]; (high.rate()-low.rate())*high.ops > stray {
			break
		}
	}
	var sum tally
	for _, t := range kept {
		sum.ops, sum.bytes, sum.objects = sum.ops+t.ops, sum.bytes+t.bytes, sum.objects+t.objects
	}
	return contract.Usage{Bytes: float64(sum.bytes) / max(sum.ops, 1), Allocs: float64(sum.objects) / max(sum.ops, 1)}
}
