package measure

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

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
	Findings check.Results
	Faults   []Fault
}

// Terms are what a user may change about admission.
type Terms struct {
	// Known are failures that an outside subject is forgiven, at the price of being
	// provisional. A built-in contender is forgiven none.
	Known check.Known
	// Timeout is each subject's [driver.Spec.Timeout].
	Timeout time.Duration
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

// Admit is [Terms.Admit] on the usual terms.
func Admit(ctx context.Context, rig Rig, specs []driver.Spec, tasks []*timing.Task, stderr io.Writer) (*Field, error) {
	return Terms{}.Admit(ctx, rig, specs, tasks, stderr)
}

// Admit meets each subject, and puts it through the suite on every transport
// that it would be timed on. A reference need only start. The error is for a job
// that cannot be done.
func (t Terms) Admit(ctx context.Context, rig Rig, specs []driver.Spec, tasks []*timing.Task, stderr io.Writer) (*Field, error) {
	defer debug.FreeOSMemory() // now, and not in the background of the timing
	entrants, err := check.Each(ctx, specs, stderr, func(ctx context.Context, spec driver.Spec) (*Entrant, error) {
		spec.Timeout = t.Timeout
		e := &Entrant{Spec: spec}
		return e, e.audit(ctx, rig, tasks, t.Known)
	})
	return &Field{entrants, rig}, err
}

func (e *Entrant) audit(ctx context.Context, rig Rig, tasks []*timing.Task, known check.Known) (err error) {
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
	found, err := rig.Suite(ctx, e.Spec, lists.Keys(offered, func(task *timing.Task) matrix.Path { return task.Cell.Path }))
	if !e.Outside() {
		known = nil
	}
	e.Findings = check.Judge(found, known)
	if failed := e.Findings.Breaches().Cases(); failed != nil {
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
	form := task.Payloads[0].Form
	if form != contract.Plain && !slices.Contains(e.Hello.Forms, form) || task.Own && !slices.Contains(e.Hello.Shapes, task.Cell.Shape) {
		return fmt.Errorf("shape %s is not offered by the subject", task.Cell.Shape)
	}
	return nil
}

// Breaches returns the required cases that the entrant failed, and was not forgiven.
func (e *Entrant) Breaches() []record.Finding { return e.Findings.Breaches().Findings() }

// Known names the failures in spite of which the entrant's numbers count. If
// there are any, those numbers are provisional.
func (e *Entrant) Known() []string {
	if e.Faults != nil {
		return nil
	}
	return e.Findings.Excused().Cases()
}

// Warnings tells of listed failures that the entrant does not have. They are
// no fault of its own. Each can follow its name in a sentence.
func (e *Entrant) Warnings() (warnings []string) {
	for _, stale := range lists.Group(e.Findings.Stale(), func(r check.Result) string { return r.Transport }) {
		warnings = append(warnings, fmt.Sprintf("passes %s on %s, though the list of known failures says otherwise",
			render.Join(stale.Cases(), 5), stale[0].Transport))
	}
	return warnings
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

// TakesPart leaves out the built-in codecs that a task is not for, and the built-in
// references where they would show nothing. Neither has a right answer to a value
// that cannot be encoded, and where the transport takes values, having bytes is a cost.
// No strategy touches a notification or request, so those are timed unchecked.
func TakesPart(c matrix.Contender, task *timing.Task) bool {
	switch path := task.Cell.Path; {
	case task.IsCall():
		return c.IsReference() && c.Strategy == matrix.Unchecked
	case c.Outside():
		return true
	case c.IsReference() && task.Payloads[0].Unencodable():
		return false
	case c.Strategy == matrix.Spliced && path != matrix.Wrap:
		return false
	case c.Strategy == matrix.Floor:
		return path != matrix.Memory && path != matrix.Wrap
	}
	return task.SoleCodec == "" || task.SoleCodec == c.Codec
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

// Warnings gathers the entrants' warnings, under their names.
func (f *Field) Warnings() (warnings []string) {
	for _, e := range f.Entrants {
		warnings = append(warnings, lists.Map(e.Warnings(), func(w string) string { return fmt.Sprint(e.Contender, " ", w) })...)
	}
	return warnings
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
