package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime/debug"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Subject is a contender or reference, and what is known of it so far. Its
// methods alone decide where it is timed, and whether its samples count.
type Subject struct {
	driver.Spec
	Hello    contract.Hello // zero if it did not start
	Findings check.Findings
	// Provisional marks one that is ranked though it has not passed the whole suite.
	Provisional bool
	Faults      []Fault
	// Rejected holds its own error for each task whose payloads it would not take.
	Rejected map[*Task]error
}

// A Fault is a failure to start, to pass the suite, or to give the right reply.
type Fault struct {
	Task *Task // nil before any timing
	Err  error
}

// String can follow the subject's name in a sentence.
func (f Fault) String() string {
	if f.Task == nil {
		return f.Err.Error()
	}
	return fmt.Sprintf("failed in %s: %v", f.Task.Cell, f.Err)
}

var firstClause = regexp.MustCompile(`^[\w /.]*[\w.]`)

// Withhold cuts short the subject's errors on recorded traffic, of which a program's
// handshake is part. Past their first clause they may quote it. It returns them whole,
// to be shown and never stored.
func (s *Subject) Withhold() (whole []string) {
	cut := func(task *Task, err error) error {
		if s.Program == nil && (task == nil || !task.Recorded) {
			return err
		}
		whole = append(whole, Fault{task, err}.String())
		return errors.New(firstClause.FindString(err.Error()) + " (the details may quote your traffic, so they were shown but not saved)")
	}
	for i, f := range s.Faults {
		s.Faults[i].Err = cut(f.Task, f.Err)
	}
	for task, err := range s.Rejected {
		s.Rejected[task] = cut(task, err)
	}
	slices.Sort(whole)
	return whole
}

// An Entry is a subject at a task.
type Entry struct {
	*Subject
	Task *Task
}

// Entries returns the subjects that count at each task, task by task.
func Entries(subjects []*Subject, tasks []*Task) (entries []Entry) {
	for _, task := range tasks {
		for _, s := range subjects {
			if s.Counts(task) {
				entries = append(entries, Entry{s, task})
			}
		}
	}
	return entries
}

// Admission is what a user may change about the checks that come before timing.
type Admission struct {
	// Known are failures that an outside subject is forgiven, at the price of being
	// provisional. A built-in contender is forgiven none.
	Known check.Known
	// Timeout is each subject's [driver.Spec.Timeout].
	Timeout time.Duration
}

// Check starts each subject, and puts it through the suite on every transport that
// it would be timed on. A reference need only start. A subject that fails is
// returned with its fault; the error is for a job that cannot be done.
func (a Admission) Check(ctx context.Context, runner Runner, specs []driver.Spec, tasks []*Task, stderr io.Writer) ([]*Subject, error) {
	defer debug.FreeOSMemory() // now, and not in the background of the timing
	return check.Each(ctx, specs, stderr, func(ctx context.Context, spec driver.Spec) (*Subject, error) {
		spec.Timeout = a.Timeout
		s := &Subject{Spec: spec}
		return s, s.check(ctx, runner, tasks, a.Known)
	})
}

func (s *Subject) check(ctx context.Context, runner Runner, tasks []*Task, known check.Known) (err error) {
	if s.Hello, err = runner.Greet(ctx, s.Spec); err != nil {
		s.Fail(nil, err)
		return ctx.Err()
	}
	if err := timeable(s.Hello.Instrumented); err != nil {
		return fmt.Errorf("%s: %w", s.Contender, err)
	}
	var paths []matrix.Path
	for _, task := range tasks {
		if s.Counts(task) && !slices.Contains(paths, task.Cell.Path) {
			paths = append(paths, task.Cell.Path)
		}
	}
	if s.Reference || paths == nil {
		return nil
	}
	found, err := runner.Suite(ctx, s.Spec, paths)
	if !s.Outside() {
		known = nil
	}
	s.Findings = check.Judge(found, known)
	if failed := s.Findings.Breaches().Cases(); failed != nil {
		s.Fail(nil, fmt.Errorf("failed the suite: %s", render.Join(failed, 5)))
	}
	s.Provisional = s.Known() != nil
	return err
}

func timeable(instrumented string) error {
	if instrumented != "" {
		return fmt.Errorf("refusing to time a %s build; build it without -race and -cover", instrumented)
	}
	return nil
}

// Offers says why the subject cannot do a task, or returns nil.
func (s *Subject) Offers(task *Task) error {
	path, form := task.Cell.Path, task.Payloads[0].Form
	switch {
	case !s.Hello.Offers(path):
		return fmt.Errorf("path %s is not offered by the subject", path)
	case path.InProcess() && !s.Hello.Fresh:
		return fmt.Errorf("the subject is too old for path %s; rebuild it with this version of acp-bench", path)
	case form != contract.Plain && !slices.Contains(s.Hello.Forms, form),
		task.Own && !slices.Contains(s.Hello.Shapes, task.Cell.Shape):
		return fmt.Errorf("shape %s is not offered by the subject", task.Cell.Shape)
	}
	return nil
}

// Breaches returns the required cases that the subject failed, and was not forgiven.
func (s *Subject) Breaches() []record.Finding { return s.Findings.Breaches().Findings() }

// Known names the failures in spite of which the subject's numbers count.
func (s *Subject) Known() []string {
	if s.Faults != nil {
		return nil
	}
	return s.Findings.Excused().Cases()
}

// Warnings tells of listed failures that the subject does not have. They are
// no fault of its own. Each can follow its name in a sentence.
func (s *Subject) Warnings() (warnings []string) {
	for _, path := range matrix.Paths {
		var cases []string
		for _, f := range s.Findings.Stale() {
			if f.Transport == string(path) {
				cases = append(cases, f.Case)
			}
		}
		if cases != nil {
			const format = "passes %s on %s, though the list of known failures says otherwise"
			warnings = append(warnings, fmt.Sprintf(format, render.Join(cases, 5), path))
		}
	}
	return warnings
}

// Fail records a fault. It costs a contender every cell, since none of its
// numbers can now be trusted. A reference never claimed to be right, and loses
// only the task that it failed.
//
// An outside subject that declines to load a task's payloads has given no wrong
// reply: its schema may simply be older than theirs. It too loses only that task.
func (s *Subject) Fail(task *Task, err error) {
	if !s.Outside() || !errors.Is(err, errRejected) {
		s.Faults = append(s.Faults, Fault{task, err})
		return
	}
	if s.Rejected == nil {
		s.Rejected = map[*Task]error{}
	}
	s.Rejected[task] = err
}

// Counts reports whether the subject may be timed at a task, and whether the
// samples that it has there still count.
func (s *Subject) Counts(task *Task) bool {
	for _, f := range s.Faults {
		if !s.Reference || f.Task == nil || f.Task == task {
			return false
		}
	}
	return s.Rejected[task] == nil && s.Offers(task) == nil && TakesPart(s.Contender, task)
}

// TakesPart leaves out the built-in codecs that a task is not for, and the built-in
// references where they would show nothing. None has a right answer to a value
// that cannot be encoded, and where the transport takes values, having bytes is a cost.
// No strategy touches a notification or request, so those are timed unchecked.
func TakesPart(c matrix.Contender, task *Task) bool {
	switch {
	case task.IsCall():
		return c.IsReference() && c.Strategy == matrix.Unchecked
	case c.Outside():
		return true
	case c.IsReference() && task.Payloads[0].Unencodable():
		return false
	case c.Strategy == matrix.Spliced && !task.Cell.Path.MarshalsEnvelope():
		return false
	case c.Strategy == matrix.Floor:
		return !task.Cell.Path.TakesValues()
	}
	return task.SoleCodec == "" || task.SoleCodec == c.Codec
}
