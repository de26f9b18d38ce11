package measure

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// An Audit is what came of meeting a subject and putting it through the suite.
type Audit struct {
	Spec     *driver.Spec
	Hello    contract.Hello
	Findings []record.Finding
	// Err, if not nil, is why none of the subject's numbers can count. Its text
	// can follow the subject's name in a sentence.
	Err error
}

// Started reports whether the subject said hello.
func (a Audit) Started() bool { return a.Hello.Contract != 0 }

// Check audits each subject on every transport that it would be timed on. A
// reference need only start. The error is for a job that cannot be done.
func Check(ctx context.Context, specs []*driver.Spec, tasks []*timing.Task, stderr io.Writer) ([]Audit, error) {
	bar := progress.New(stderr, len(specs))
	defer bar.Close()
	defer debug.FreeOSMemory() // now, and not in the background of the timing
	bar.Add(0, "Running the suite")
	var drawing sync.Mutex

	audits := make([]Audit, len(specs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4)) // each holds several 12 MB frames
	for i, spec := range specs {
		group.Go(func() (err error) {
			audits[i], err = audit(ctx, spec, tasks)
			drawing.Lock()
			defer drawing.Unlock()
			bar.Add(1, "Running the suite")
			return err
		})
	}
	return audits, group.Wait()
}

func audit(ctx context.Context, spec *driver.Spec, tasks []*timing.Task) (Audit, error) {
	a := Audit{Spec: spec}
	process, err := driver.Start(ctx, *spec)
	if err != nil {
		a.Err = err
		return a, ctx.Err()
	}
	a.Hello = process.Hello
	_ = process.Close() // the suite judges how it exits
	if err := timing.Timeable(a.Hello); err != nil {
		return a, fmt.Errorf("%s: %w", spec.Contender, err)
	}
	if spec.Reference {
		return a, nil
	}

	var transports []string
	for _, task := range tasks {
		if t := string(task.Cell.Path.Transport()); timing.Offers(a.Hello, task) == nil && !slices.Contains(transports, t) {
			transports = append(transports, t)
		}
	}
	if transports == nil {
		return a, nil
	}
	a.Findings, err = conformance.Check(ctx, conformance.Subject{
		Name: spec.String(), Command: spec.Command, Env: spec.Env, Outside: spec.Outside(), Timeout: spec.Timeout,
	}, transports...)
	var failed []string
	for _, f := range a.Findings {
		if f.Required && f.Status == record.Fail && !slices.Contains(failed, f.Case) {
			failed = append(failed, f.Case)
		}
	}
	if failed != nil {
		a.Err = fmt.Errorf("failed the suite: %s", abridgeList(failed))
	}
	return a, err
}

func abridgeList(names []string) string {
	const most = 4
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Admit checks the plan's subjects, adds what it found to run, and returns a heat
// for each task with those that may be timed in it.
func (p *Plan) Admit(ctx context.Context, run *record.Run, stderr io.Writer) ([]timing.Heat, error) {
	audits, err := Check(ctx, p.Specs, p.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	heats := make([]timing.Heat, len(p.Tasks))
	for i, task := range p.Tasks {
		heats[i].Task = task
	}
	exclude := func(e record.Exclusion) {
		if !slices.Contains(run.Excluded, e) {
			run.Excluded = append(run.Excluded, e)
		}
	}
	for _, a := range audits {
		run.Subjects = append(run.Subjects, a.subject())
		run.Suite = append(run.Suite, a.Findings...)
		if a.Err != nil {
			exclude(record.Exclusion{Contender: a.Spec.Contender, Reason: a.Err.Error(), Failed: true})
			continue
		}
		offered := false
		for i, task := range p.Tasks {
			if err := timing.Offers(a.Hello, task); err != nil {
				exclude(record.Exclusion{Contender: a.Spec.Contender, Path: task.Cell.Path, Reason: err.Error()})
			} else if offered = true; TakesPart(a.Spec, task) {
				heats[i].Specs = append(heats[i].Specs, a.Spec)
			}
		}
		if !offered && p.Shard == nil {
			return nil, fmt.Errorf("subject %s can be timed in none of these cells; select --path stdio and a shape such as file", a.Spec.Contender)
		}
	}
	return heats, nil
}

func (a Audit) subject() record.Subject {
	s := record.Subject{Contender: a.Spec.Contender, Reference: a.Spec.Reference, Name: a.Hello.Name, Version: a.Hello.Version}
	if a.Spec.Outside() {
		s.Command = a.Spec.Command
	}
	return s
}
