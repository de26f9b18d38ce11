package measure

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Field is the subjects of a run, a gate or a profile. It is the one judge of
// who may be timed, and of who has failed.
type Field struct {
	Entrants []*Entrant
	rig      Rig
}

// An Entrant is a subject, and what is known of it so far.
type Entrant struct {
	driver.Spec
	Hello    contract.Hello // zero if it did not start
	Findings []record.Finding
	Faults   []Fault
}

// A Fault is a failure to start, to pass the suite, or to give the right reply.
type Fault struct {
	Task *timing.Task // nil before any timing
	Err  error
}

// String can follow the subject's name in a sentence.
func (f Fault) String() string {
	if f.Task == nil {
		return f.Err.Error()
	}
	return fmt.Sprintf("failed in %s: %v", f.Task.Cell, f.Err)
}

// An Entry is an entrant at a task.
type Entry struct {
	*Entrant
	Task *timing.Task
}

// Admit meets each subject, and puts it through the suite on every transport
// that it would be timed on. A reference need only start. The error is for a job
// that cannot be done.
func Admit(ctx context.Context, rig Rig, specs []driver.Spec, tasks []*timing.Task, stderr io.Writer) (*Field, error) {
	defer debug.FreeOSMemory() // now, and not in the background of the timing
	entrants, err := check.Each(ctx, specs, stderr, func(ctx context.Context, spec driver.Spec) (*Entrant, error) {
		e := &Entrant{Spec: spec}
		return e, e.audit(ctx, rig, tasks)
	})
	return &Field{entrants, rig}, err
}

func (e *Entrant) audit(ctx context.Context, rig Rig, tasks []*timing.Task) (err error) {
	if e.Hello, err = rig.Greet(ctx, e.Spec); err != nil {
		e.Fail(nil, err)
		return ctx.Err()
	}
	if err := timeable(e.Hello.Instrumented); err != nil {
		return fmt.Errorf("%s: %w", e.Contender, err)
	}
	offered := lists.Filter(tasks, func(task *timing.Task) bool { return e.Offers(task) == nil })
	if e.Reference || offered == nil {
		return nil
	}
	e.Findings, err = rig.Suite(ctx, e.Spec, lists.Keys(offered, func(task *timing.Task) matrix.Path { return task.Cell.Path }))
	if failed := lists.Keys(e.Breaches(), func(f record.Finding) string { return f.Case }); failed != nil {
		e.Fail(nil, fmt.Errorf("failed the suite: %s", render.Join(failed, 5)))
	}
	return err
}

func timeable(instrumented string) error {
	if instrumented != "" {
		return fmt.Errorf("refusing to time a %s build; build it without -race and -cover", instrumented)
	}
	return nil
}

// Offers says why the entrant cannot do a task, or returns nil.
func (e *Entrant) Offers(task *timing.Task) error {
	if path := task.Cell.Path; !e.Hello.Offers(path) {
		return fmt.Errorf("path %s is not offered by the subject", path)
	}
	if form := task.Payload.Form; form != contract.Plain && !slices.Contains(e.Hello.Forms, form) {
		return fmt.Errorf("shape %s is not offered by the subject", task.Cell.Shape)
	}
	return nil
}

// Breaches returns the required cases that the entrant failed.
func (e *Entrant) Breaches() []record.Finding {
	return lists.Filter(e.Findings, func(f record.Finding) bool { return f.Required && f.Status == record.Fail })
}

// Fail records a fault. It costs a contender every cell, since none of its
// numbers can now be trusted. A reference never claimed to be right, and loses
// only the task that it failed.
func (e *Entrant) Fail(task *timing.Task, err error) { e.Faults = append(e.Faults, Fault{task, err}) }

// Counts reports whether the entrant may be timed at a task, and whether the
// samples that it has there still count.
func (e *Entrant) Counts(task *timing.Task) bool {
	barred := slices.ContainsFunc(e.Faults, func(f Fault) bool { return !e.Reference || f.Task == nil || f.Task == task })
	return !barred && e.Offers(task) == nil && TakesPart(e.Contender, task)
}

// TakesPart leaves the built-in references out of cells where they would show
// nothing. Neither has a right answer to a value that cannot be encoded, and in
// memory having bytes is a cost.
func TakesPart(c matrix.Contender, task *timing.Task) bool {
	return !c.IsReference() || !task.Payload.Unencodable() && (c.Strategy != matrix.Floor || task.Cell.Path != matrix.Memory)
}

// A Heat is entrants that take turns at one task, and so can be compared.
type Heat struct {
	Task      *timing.Task
	Entrants  []*Entrant
	Handicaps map[*driver.Spec]contract.Handicap // for calibration alone
}

// Round times those in each heat who still count, records any fault, and returns
// the results of the rest. after is called as each heat ends.
func (f *Field) Round(ctx context.Context, heats []Heat, after func(timing.Heat)) (map[Entry]timing.Result, error) {
	timed := make([]timing.Heat, len(heats))
	fit := make([][]*Entrant, len(heats))
	for i, h := range heats {
		fit[i] = lists.Filter(h.Entrants, func(e *Entrant) bool { return e.Counts(h.Task) })
		timed[i] = timing.Heat{Task: h.Task, Specs: lists.Map(fit[i], func(e *Entrant) *driver.Spec { return &e.Spec }), Handicaps: h.Handicaps}
	}
	got, err := f.rig.Round(ctx, timed, after)
	if err != nil {
		return nil, err
	}
	results := map[Entry]timing.Result{}
	for i, h := range heats {
		for j, e := range fit[i] {
			if r := got[i][j]; r.Err == nil {
				results[Entry{e, h.Task}] = r
			} else if e.Counts(h.Task) { // one fault is reason enough
				e.Fail(h.Task, r.Err)
			}
		}
	}
	return results, nil
}

// Entries returns those that count, task by task.
func (f *Field) Entries(tasks []*timing.Task) (entries []Entry) {
	for _, task := range tasks {
		for _, e := range f.Entrants {
			if e.Counts(task) {
				entries = append(entries, Entry{e, task})
			}
		}
	}
	return entries
}
