// Package timing takes paired samples. In a round, fresh processes take turns at
// each payload in short bursts, so that whatever else the machine is doing falls
// on all of them alike. docs/measuring.md gives the method and its reasons.
package timing

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Heat is subjects that take turns at one task, and so can be compared.
type Heat struct {
	Task *Task
	// Specs are told apart by address: within a round, heats that name the same
	// one share its process.
	Specs []*driver.Spec
	// Handicaps are for calibration alone.
	Handicaps map[*driver.Spec]contract.Handicap
}

// A Result is how one subject did in one heat.
type Result struct {
	Sample record.Sample
	Err    error   // the subject's fault, which leaves no sample
	ColdNs float64 // the process's first reply with a payload, if this heat had it
	SealNs float64 // what sealing took, if it was done
}

// Options say how to time.
type Options struct {
	Effort time.Duration // the least that a heat lasts, for each subject in it
	Seed   uint64        // of the orders of turns
	// Free leaves it to the system where driver and subject run in a round trip.
	Free bool
}

// Conditions say how the samples so far were taken.
type Conditions struct {
	record.Method
	Pinned bool    // every subject ran its in-process paths on the same CPU
	Steal  float64 // as in [record.Machine]
}

// A Timer runs rounds, one at a time.
type Timer struct {
	opts       Options
	rng        *rand.Rand
	cpu        int
	ticks      host.Ticks // as of the first round
	conditions Conditions
	lengths    map[entry][]int // nil until the first round
}

// An entry is a subject in a task.
type entry struct {
	task *Task
	spec *driver.Spec
}

// NewTimer returns a Timer. It claims a CPU at its first round.
func NewTimer(opts Options) *Timer {
	return &Timer{opts: opts, rng: rand.New(rand.NewPCG(opts.Seed, 0))}
}

func (t *Timer) begin() {
	t.cpu, t.lengths = host.Claim(), map[entry][]int{}
	t.ticks = host.ReadTicks(t.cpu)
	t.conditions = Conditions{
		Method: record.Method{Fresh: true, OneCPU: t.cpu != host.AnyCPU && !t.opts.Free, ClockStepNs: int64(host.ClockStep())},
		Pinned: t.cpu != host.AnyCPU,
	}
}

// Conditions returns those of the rounds so far.
func (t *Timer) Conditions() Conditions { return t.conditions }

// Beyond its effort, a heat may go on until its ratios settle. These limit that, in
// multiples of the effort: for one heat, and for all of a round's together.
const heatPatience, roundPatience = 150, 300

// Round runs the heats, and returns a Result for each spec of each. The first time
// that a subject meets a task, its reply with each payload is compared with that
// payload. after is called as each heat ends, while nothing is being timed. The error
// is only ever ctx's.
func (t *Timer) Round(ctx context.Context, heats []Heat, after func(Heat)) ([][]Result, error) {
	if t.lengths == nil {
		t.begin()
	}
	order := byPayloads(heats)
	subjects := map[*driver.Spec]*subject{}
	lastHeat := map[*driver.Spec]int{}
	for _, i := range order {
		for _, spec := range heats[i].Specs {
			subjects[spec], lastHeat[spec] = &subject{spec: spec}, i
		}
	}
	defer func() {
		for _, s := range subjects {
			s.kill()
		}
	}()

	results := make([][]Result, len(heats))
	patience := roundPatience * t.opts.Effort
	for done, i := range order {
		r := t.newRace(heats[i], subjects)
		lanes := slices.Clone(r.lanes)
		r.prepare(ctx)
		// Most heats need none, so one that does may have twice its share.
		patience -= r.run(ctx, t.opts.Effort, min(heatPatience*t.opts.Effort, 2*patience/time.Duration(len(order)-done+1)))
		r.finish(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.note(r)
		for _, l := range lanes {
			results[i] = append(results[i], l.Result)
		}
		// One that failed is in no known state; a later heat starts another.
		inParallel(lists.Filter(lanes, func(l *lane) bool { return l.Err != nil || lastHeat[l.spec] == i }), (*lane).kill)
		after(heats[i])
	}
	return results, nil
}

// byPayloads returns the indexes of heats, with those that share payloads together,
// so that subjects load them once.
func byPayloads(heats []Heat) []int {
	order := make([]int, len(heats))
	for i := range order {
		order[i] = i
	}
	return slices.Concat(lists.Group(order, func(i int) *payloads.Payload { return &heats[i].Task.Payloads[0] })...)
}

func (t *Timer) newRace(heat Heat, subjects map[*driver.Spec]*subject) *race {
	r := &race{task: heat.Task, rng: t.rng, cpu: t.cpu, cursor: t.rng.IntN(len(heat.Task.Payloads))}
	if t.opts.Free && !heat.Task.Cell.Path.InProcess() {
		r.cpu = host.AnyCPU
	}
	for _, spec := range heat.Specs {
		e := entry{heat.Task, spec}
		if t.lengths[e] == nil {
			t.lengths[e] = make([]int, len(heat.Task.Payloads))
		}
		r.lanes = append(r.lanes, &lane{subject: subjects[spec], race: r, handicap: heat.Handicaps[spec], lengths: t.lengths[e]})
	}
	return r
}

// note adds how a race was run to the conditions.
func (t *Timer) note(r *race) {
	c, cell := &t.conditions, r.task.Cell
	if cell.Path.InProcess() {
		c.Pinned = c.Pinned && r.placed
	} else {
		c.OneCPU = c.OneCPU && r.placed
	}
	if !slices.Contains(c.Repeated, cell) && payloads.Learnable(r.set) {
		c.Repeated = append(c.Repeated, cell)
	}
	c.Steal = math.Round(1e3*host.ReadTicks(t.cpu).StealSince(t.ticks)) / 1e3
}
