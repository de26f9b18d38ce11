package measure

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
)

// A groupTimer times one group in one round. Its subjects take short bursts in
// turn, so that whatever else the machine is doing falls on all of them alike.
// One that fails drops out, and the others go on.
type groupTimer struct {
	task     *Task
	samplers []*sampler // those that have not failed
	rng      *rand.Rand
	cpu      int // where the timed work is to run

	leastOps  int           // in a burst
	next      int           // the index of the next payload, whoever's turn it is
	placed    bool          // all of the timed work was on cpu
	auditTime time.Duration // which later rounds do not spend
}

// A step is one of a sampler's methods.
type step func(*sampler, context.Context) error

// stepTimeout is far more than any step needs, and ends only a hang.
const stepTimeout = time.Minute

func (s *sampler) take(ctx context.Context, step step) {
	ctx, cancel := driver.Within(ctx, max(stepTimeout, s.subject.Timeout))
	defer cancel()
	s.err = step(s, ctx)
}

// together has all take an untimed step, several at a time.
func (g *groupTimer) together(ctx context.Context, step step) {
	inParallel(g.samplers, func(s *sampler) { s.take(ctx, step) })
	g.shuffle()
}

// inTurn has each take a step with nothing beside it.
func (g *groupTimer) inTurn(ctx context.Context, step step) {
	for _, s := range g.samplers {
		s.take(ctx, step)
	}
	g.shuffle()
}

// shuffle drops those that failed, and gives the rest a new order.
func (g *groupTimer) shuffle() {
	g.samplers = slices.DeleteFunc(g.samplers, func(s *sampler) bool { return s.err != nil })
	g.rng.Shuffle(len(g.samplers), func(i, j int) { g.samplers[i], g.samplers[j] = g.samplers[j], g.samplers[i] })
}

func inParallel(samplers []*sampler, do func(*sampler)) {
	var wg sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0)+1) // the spare one covers for those that wait
	for _, s := range samplers {
		cores <- struct{}{}
		wg.Go(func() {
			defer func() { <-cores }()
			do(s)
		})
	}
	wg.Wait()
}

// prepare loads the subjects and warms them up.
func (g *groupTimer) prepare(ctx context.Context) {
	if slices.ContainsFunc(g.samplers, func(s *sampler) bool { return !s.session.replied || s.session.Process == nil }) {
		g.together(ctx, (*sampler).load)
		g.inTurn(ctx, (*sampler).begin) // a cold first reply is a figure
	} else {
		// In one step, since beginning collects garbage, which is quicker while the load is in the cache.
		g.together(ctx, func(s *sampler, ctx context.Context) error {
			if err := s.load(ctx); err != nil {
				return err
			}
			return s.begin(ctx)
		})
	}
	if !g.task.Cell.Path.InProcess() {
		g.audit(ctx) // now, so that no reply needs more than its digest between timed requests
		g.together(ctx, (*sampler).warmUpWire)
	}
}

func (g *groupTimer) audit(ctx context.Context) {
	start := time.Now()
	g.together(ctx, (*sampler).audit)
	g.auditTime += time.Since(start)
}

const (
	// leastPasses are the fewest of which a median can drop an outlier.
	leastPasses = 3
	// settled is the standard error of a subject's log time at which more passes gain
	// little, since processes differ by about as much.
	settled = 0.015
)

// time makes passes, each of one burst by every subject, for about effort a
// subject. It then goes on for up to patience, until the subjects' ratios have
// settled, and returns how much of that it used.
func (g *groupTimer) time(ctx context.Context, effort, patience time.Duration) (waited time.Duration) {
	defer g.place()()
	allowed, start := effort*time.Duration(len(g.samplers)), time.Now()
	for pass := 0; len(g.samplers) > 0 && (pass < leastPasses || time.Since(start) < allowed); pass++ {
		if pass > 0 && time.Since(start) > max(10*allowed, time.Second) {
			patience = 0 // fewer passes must do where they take far too long
			break
		}
		g.inTurn(ctx, (*sampler).burst)
	}
	for start = time.Now(); waited < patience && standardError(g.times()) > settled; waited = time.Since(start) {
		g.inTurn(ctx, (*sampler).burst)
	}
	for slices.ContainsFunc(g.samplers, (*sampler).mayHideStalls) {
		g.inTurn(ctx, func(s *sampler, ctx context.Context) error {
			if !s.mayHideStalls() {
				return nil
			}
			return s.burst(ctx)
		})
	}
	return waited
}

// place puts the driver on the timed CPU, which then never idles, and over a wire
// the subjects too. In process they pin themselves.
func (g *groupTimer) place() (release func()) {
	g.placed = g.cpu != host.AnyCPU
	if !g.placed {
		return func() {}
	}
	var confined []int
	for _, s := range g.samplers {
		if !g.task.Cell.Path.InProcess() {
			pid := s.session.Process.PID()
			confined, s.pinned = append(confined, pid), host.Confine(pid, g.cpu)
		}
		g.placed = g.placed && s.pinned
	}
	procs := runtime.GOMAXPROCS(1) // a second would spin there, looking for work
	host.Gather(g.cpu)
	return func() {
		host.Release()
		runtime.GOMAXPROCS(procs)
		for _, pid := range confined {
			host.Confine(pid, host.AnyCPU)
		}
	}
}

// draw returns the next burst, of about n operations. Subjects draw from one sequence,
// since rivals that run the same code on one CPU would teach it a payload for each other.
func (g *groupTimer) draw(n int) contract.Burst {
	count := len(g.task.Payloads)
	if n = max(n, g.leastOps); n > count && g.leastOps > 1 {
		n -= n % count
	}
	from := (g.next + 1) % count // one goes to the operation that leads the burst
	g.next = (from + n) % count
	return contract.Burst{N: n, From: from}
}

// fairShare returns the fewest payloads in a row whose mean length is within about
// 2% of the whole task's. With fewer, a burst's time would say which ones it drew.
func fairShare(task *Task) int {
	if task.Connect != nil {
		return len(task.Payloads) // a request's length says nothing of its cost
	}
	var lengths []float64
	for _, p := range task.Payloads {
		lengths = append(lengths, float64(len(p.JSON)))
	}
	mean, sd := stat.PopMeanStdDev(lengths, nil)
	spread := sd / max(mean, 1) / 0.02
	return min(len(lengths), 1+int(spread*spread))
}

// times returns each subject's time an operation, in the passes that all took part in.
func (g *groupTimer) times() (times [][]float64) {
	if len(g.samplers) == 0 {
		return nil
	}
	passes := len(g.samplers[0].bursts)
	for _, s := range g.samplers {
		passes = min(passes, len(s.bursts))
	}
	for _, s := range g.samplers {
		times = append(times, s.bursts[:passes])
	}
	return times
}

// finish gives each subject that is left its sample.
func (g *groupTimer) finish(ctx context.Context) {
	g.together(ctx, (*sampler).end)
	if g.task.Cell.Path.InProcess() {
		g.audit(ctx)
	}
	// Means can be compared only if all or none count the operations that lead bursts.
	withLeads := !slices.ContainsFunc(g.samplers, func(s *sampler) bool { return s.whole.ops == 0 })
	for i, ns := range pairwise(g.times()) {
		g.samplers[i].summarize(ns, withLeads)
	}
}
