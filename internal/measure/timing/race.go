package timing

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// A race is the running of one heat. A lane that fails drops out, and the others go on.
type race struct {
	task  *Task
	lanes []*lane
	rng   *rand.Rand
	cpu   int // where the timed work is to run

	fresh  bool               // every lane offers fresh payloads in process
	set    []payloads.Payload // those that are timed
	least  int                // operations in a burst
	cursor int                // the next payload in set, whoever's turn it is
	placed bool               // all of the timed work was on cpu
}

// each takes an untimed step in all lanes, several at a time.
func (r *race) each(ctx context.Context, step func(*lane, context.Context) error) {
	inParallel(r.lanes, func(l *lane) { l.do(ctx, step) })
	r.shuffle()
}

// inTurn takes a step in each lane, with nothing beside it.
func (r *race) inTurn(ctx context.Context, step func(*lane, context.Context) error) {
	for _, l := range r.lanes {
		l.do(ctx, step)
	}
	r.shuffle()
}

func (r *race) shuffle() {
	r.lanes = slices.DeleteFunc(r.lanes, func(l *lane) bool { return l.Err != nil })
	r.rng.Shuffle(len(r.lanes), func(i, j int) { r.lanes[i], r.lanes[j] = r.lanes[j], r.lanes[i] })
}

// prepare loads and warms up the lanes, by a method that all of them offer.
func (r *race) prepare(ctx context.Context) {
	r.each(ctx, (*lane).start)
	r.fresh = !slices.ContainsFunc(r.lanes, func(l *lane) bool { return !l.process.Hello.Fresh })
	r.set = r.task.inTurn(r.fresh)
	r.least = fairShare(r.set)
	r.each(ctx, (*lane).load)
	if slices.ContainsFunc(r.lanes, func(l *lane) bool { return !l.replied }) {
		r.inTurn(ctx, (*lane).warmUp) // a cold first reply is a figure
	} else {
		r.each(ctx, (*lane).warmUp)
	}
}

// draw returns the next burst, of about n operations. Lanes draw from one sequence,
// since rivals that run the same code on one CPU would teach it a payload for each other.
func (r *race) draw(n int) contract.Burst {
	if n = max(n, r.least); n > len(r.set) && r.least > 1 {
		n -= n % len(r.set)
	}
	from := (r.cursor + 1) % len(r.set) // one goes to the untimed operation
	r.cursor = (from + n) % len(r.set)
	return contract.Burst{N: n, From: from}
}

// place puts the driver on the timed CPU, which then never idles, and over a wire
// the subjects too. In process they pin themselves.
func (r *race) place() (release func()) {
	r.placed = r.cpu != host.AnyCPU
	if !r.placed {
		return func() {}
	}
	var confined []int
	for _, l := range r.lanes {
		if l.wire != nil {
			confined = append(confined, l.process.PID())
			l.pinned = host.Confine(l.process.PID(), r.cpu)
		}
		r.placed = r.placed && l.pinned
	}
	procs := runtime.GOMAXPROCS(1) // a second would spin there, looking for work
	host.Gather(r.cpu)
	return func() {
		host.Release()
		runtime.GOMAXPROCS(procs)
		for _, pid := range confined {
			host.Confine(pid, host.AnyCPU)
		}
	}
}

const (
	// leastPasses are the fewest of which a median can drop an outlier.
	leastPasses = 3
	// settled is the standard error of a lane's log time at which more passes gain
	// little, since processes differ by about as much.
	settled = 0.015
)

// run takes passes for about effort in each lane, and then for up to patience more
// until the lanes' ratios have settled. It returns how much of that it used.
func (r *race) run(ctx context.Context, effort, patience time.Duration) (waited time.Duration) {
	defer r.place()()
	allowed, start := effort*time.Duration(len(r.lanes)), time.Now()
	for pass := 0; len(r.lanes) > 0 && (pass < leastPasses || time.Since(start) < allowed); pass++ {
		if pass > 0 && time.Since(start) > max(10*allowed, time.Second) { // fewer must do where they take far too long
			return 0
		}
		r.inTurn(ctx, (*lane).burst)
	}
	start = time.Now()
	for time.Since(start) < patience && unrest(r.times()) > settled {
		r.inTurn(ctx, (*lane).burst)
	}
	return time.Since(start)
}

func (r *race) times() [][]float64 {
	return lists.Map(r.lanes, func(l *lane) []float64 { return l.bursts })
}

// finish gives each lane that is left its sample.
func (r *race) finish(ctx context.Context) {
	r.each(ctx, (*lane).end)
	for i, ns := range pairwise(r.times()) {
		r.lanes[i].settle(ns)
	}
}

// inParallel is for the untimed steps of a heat.
func inParallel(lanes []*lane, step func(*lane)) {
	var wg sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, l := range lanes {
		cores <- struct{}{}
		wg.Go(func() {
			defer func() { <-cores }()
			step(l)
		})
	}
	wg.Wait()
}
