package measure

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
)

// A Runner does all that needs a subject's process. The real one is a [Timer];
// tests of what is decided from its answers use a script.
type Runner interface {
	// Greet starts a subject to hear its hello.
	Greet(ctx context.Context, spec driver.Spec) (contract.Hello, error)
	// Suite is [suite.Run], for the cases that come before timing.
	Suite(ctx context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error)
	// Round takes one sample of each subject that counts in each group, from fresh
	// processes. One that fails has the fault recorded, and no sample. As each group
	// ends, after is told about how long it would take again, unless after is nil.
	// The error is only ever ctx's.
	Round(ctx context.Context, groups []Group, after func(Group, time.Duration)) (map[Entry]Measurement, error)
	// Describe notes in run how the samples so far were taken.
	Describe(run *record.Run)
}

// A Group is subjects that take turns at one task, and so can be compared.
type Group struct {
	Task      *Task
	Subjects  []*Subject
	Handicaps map[*Subject]contract.Handicap // for calibration alone
}

// A Measurement is what one round found of one subject at one task.
type Measurement struct {
	Sample record.Sample
	ColdNs float64 // the process's first reply with a payload, if this task had it
	SealNs float64 // what sealing took, if it was done
}

// Timing says how to time.
type Timing struct {
	Effort time.Duration // the least that a group is timed for, for each subject in it
	Seed   uint64        // of the orders of turns
	// Free leaves it to the system where driver and subject run in a round trip.
	Free bool
}

// A Timer is the [Runner] of real processes. It runs one round at a time.
type Timer struct {
	opts Timing
	rng  *rand.Rand
	// learnt is nil until the first round.
	learnt map[Entry]*learnt

	cpu    int
	ticks  host.Ticks // as of the first round
	method record.Method
	pinned bool // every subject ran its in-process paths on cpu
}

// NewTimer returns a Timer, unless this is a build whose timings would mean
// nothing. The Timer claims a CPU at its first round.
func NewTimer(opts Timing) (*Timer, error) {
	return &Timer{opts: opts, rng: rand.New(rand.NewPCG(opts.Seed, 0))}, timeable(host.Instrumented())
}

// Greet implements [Runner].
func (*Timer) Greet(ctx context.Context, spec driver.Spec) (contract.Hello, error) {
	process, err := driver.Start(ctx, spec)
	if err != nil {
		return contract.Hello{}, err
	}
	process.Kill() // the suite judges how it exits
	return process.Hello, nil
}

// Suite implements [Runner].
func (*Timer) Suite(ctx context.Context, spec driver.Spec, paths []matrix.Path) ([]record.Finding, error) {
	return suite.Run(ctx, spec, paths, suite.BeforeTiming)
}

// Describe implements [Runner].
func (t *Timer) Describe(run *record.Run) {
	run.Method, run.Machine.Pinned = t.method, t.pinned
	run.Machine.Steal = math.Round(1e3*host.ReadTicks(t.cpu).StealSince(t.ticks)) / 1e3
}

func (t *Timer) begin() {
	t.cpu, t.learnt = host.Claim(), map[Entry]*learnt{}
	t.ticks, t.pinned = host.ReadTicks(t.cpu), t.cpu != host.AnyCPU
	t.method = record.Method{Fresh: true, OneCPU: t.pinned && !t.opts.Free, ClockStepNs: int64(host.ClockStep())}
}

// Beyond its effort, a group may go on until its ratios settle. These limit that,
// in multiples of the effort: for one group, and for all of a round's together.
const groupPatience, roundPatience = 150, 150

// Round implements [Runner].
func (t *Timer) Round(ctx context.Context, groups []Group, after func(Group, time.Duration)) (map[Entry]Measurement, error) {
	if t.learnt == nil {
		t.begin()
	}
	groups = byPayloads(groups)
	snapshots := newSnapshots()
	defer snapshots.remove()
	sessions := map[*Subject]*Session{}
	lastGroup := map[*Subject]int{}
	for i, group := range groups {
		for _, s := range group.Subjects {
			if s.Counts(group.Task) {
				sessions[s], lastGroup[s] = &Session{spec: s.Spec, snapshots: snapshots}, i
			}
		}
	}
	defer func() {
		for _, s := range sessions {
			s.Close()
		}
	}()

	measured := map[Entry]Measurement{}
	patience := roundPatience * t.opts.Effort
	for i, group := range groups {
		start := time.Now()
		g := t.newGroupTimer(group, sessions)
		all := slices.Clone(g.samplers)
		g.prepare(ctx)
		// Most groups need no patience, so one that does may have twice its share.
		share := 2 * patience / time.Duration(len(groups)-i+1)
		patience -= g.time(ctx, t.opts.Effort, min(groupPatience*t.opts.Effort, share))
		g.finish(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t.note(g)
		for _, s := range all {
			if s.err != nil {
				s.subject.Fail(group.Task, s.err)
			} else {
				measured[Entry{s.subject, group.Task}] = s.Measurement
			}
		}
		inParallel(all, func(s *sampler) {
			// One that failed is in no known state, so a later group starts another process.
			if s.err != nil || lastGroup[s.subject] == i {
				s.session.Close()
			}
		})
		if after != nil {
			after(group, time.Since(start)-g.auditTime)
		}
	}
	return measured, nil
}

// byPayloads puts groups that share payloads together, so that subjects load them
// once. It puts small ones first, so that subjects need not shed large buffers.
func byPayloads(groups []Group) []Group {
	first := map[*payloads.Payload]int{}
	for i, g := range slices.Backward(groups) {
		first[&g.Task.Payloads[0]] = i
	}
	return slices.SortedStableFunc(slices.Values(groups), func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Task.Cell.Size, b.Task.Cell.Size), first[&a.Task.Payloads[0]]-first[&b.Task.Payloads[0]])
	})
}

func (t *Timer) newGroupTimer(group Group, sessions map[*Subject]*Session) *groupTimer {
	task := group.Task
	g := &groupTimer{task: task, rng: t.rng, cpu: t.cpu, leastOps: fairShare(task), next: t.rng.IntN(len(task.Payloads))}
	if t.opts.Free && !task.Cell.Path.InProcess() {
		g.cpu = host.AnyCPU
	}
	plain := sync.OnceValue(func() []jsonscan.Digest { return plainDigests(task.Payloads, task.Cell.Path) })
	for _, s := range group.Subjects {
		if !s.Counts(task) {
			continue
		}
		entry := Entry{s, task}
		if t.learnt[entry] == nil {
			t.learnt[entry] = &learnt{right: replies{digests: slices.Clone(plain())}, fastest: math.Inf(1)}
		}
		g.samplers = append(g.samplers, &sampler{
			subject: s, session: sessions[s], group: g, handicap: group.Handicaps[s], learnt: t.learnt[entry],
		})
	}
	return g
}

// note adds how a group was timed to the method.
func (t *Timer) note(g *groupTimer) {
	cell := g.task.Cell
	if cell.Path.InProcess() {
		t.pinned = t.pinned && g.placed
	} else {
		t.method.OneCPU = t.method.OneCPU && g.placed
	}
	if g.task.Connect == nil && !slices.Contains(t.method.Repeated, cell) && payloads.Learnable(g.task.Payloads) {
		t.method.Repeated = append(t.method.Repeated, cell)
	}
}
