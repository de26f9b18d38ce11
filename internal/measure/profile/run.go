package profile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Narrow fills the axes that a selection leaves open with one value each, strategies
// apart: a profile takes seconds, where a preset has hundreds of benchmarks.
func Narrow(opts measure.Options) matrix.Selection {
	one := matrix.Selection{Paths: []matrix.Path{matrix.Encode}, Codecs: []string{"std"}, Sizes: []matrix.Size{matrix.MB}}
	if opts.Concurrency > 0 || slices.ContainsFunc(opts.Outside, HasOwn) {
		one.Paths[0] = matrix.Stdio
	}
	if len(opts.Payloads.Files) == 0 {
		one.Shapes = []matrix.Shape{matrix.File}
	}
	return opts.Selection.Or(one)
}

// A Summary is the profiles of one command.
type Summary struct {
	Dir      string           `json:"dir"`
	Profiles []record.Profile `json:"profiles"`
	Own      []Own            `json:"own,omitempty"`
	Failures []string         `json:"failures,omitempty"` // who has no profile, and why
	// Provisional says who was profiled in spite of known failures.
	Provisional []string `json:"provisional,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Run checks the plan's contenders, and profiles those that pass into folder.
func Run(ctx context.Context, plan *measure.Plan, runner measure.Runner, opts Options, folder *Folder, stderr io.Writer) (*Summary, error) {
	subjects, err := check(ctx, plan, runner, stderr)
	if err != nil {
		return nil, err
	}
	summary := &Summary{Dir: folder.Dir, Profiles: []record.Profile{}}
	entries := measure.Entries(subjects, plan.Tasks)
	bar := progress.New(stderr, len(entries))
	defer bar.Close()
	for _, e := range entries {
		if err := summary.take(ctx, e, opts, folder); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		bar.Add(1, "Profiling")
	}

	for _, s := range subjects {
		summary.Provisional = append(summary.Provisional, record.Caveat(s.String(), s.Known())...)
		for _, task := range plan.Tasks {
			if err := s.Rejected[task]; err != nil {
				s.Faults = append(s.Faults, measure.Fault{Task: task, Err: err})
			}
		}
		for _, fault := range s.Faults {
			summary.Failures = append(summary.Failures, fmt.Sprint(s.Contender, " ", fault))
		}
		for _, warning := range s.Warnings() {
			summary.Warnings = append(summary.Warnings, fmt.Sprint(s.Contender, " ", warning))
		}
	}
	return summary, nil
}

// check spares the suite a subject under its own profiler, which may print to
// stdout or change how it exits. Its replies must still be right.
func check(ctx context.Context, plan *measure.Plan, runner measure.Runner, stderr io.Writer) ([]*measure.Subject, error) {
	scratch, err := os.MkdirTemp("", "acp-bench-profile-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	specs := slices.DeleteFunc(slices.Clone(plan.Specs), driver.Spec.IsReference)
	greeted := slices.Clone(specs)
	for i, spec := range specs {
		if HasOwn(spec) {
			greeted[i] = writingIn(spec, scratch)
			greeted[i].Reference = true
		}
	}
	subjects, err := plan.Check(ctx, runner, greeted, plan.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	for i, s := range subjects {
		switch s.Command = specs[i].Command; {
		case s.Faults != nil:
		case !HasOwn(s.Spec) && !slices.Contains(s.Hello.Methods, contract.MethodStartProfile):
			return nil, fmt.Errorf("%s cannot profile itself; run it under its own profiler, with %s for the file to write, "+
				"as in 'python3 -m cProfile -o %[2]s subject.py'", s.Contender, Placeholder)
		case s.Outside() && !slices.ContainsFunc(plan.Tasks, s.Counts):
			return nil, fmt.Errorf("%s can be profiled in none of these cells; select --path stdio and a shape such as file", s.Contender)
		}
	}
	return subjects, nil
}

// take profiles an entry, or records its fault. The error is the folder's.
func (s *Summary) take(ctx context.Context, e measure.Entry, opts Options, folder *Folder) error {
	var taken *Taken
	var data []byte
	var err error
	if HasOwn(e.Spec) {
		data, err = takeOwn(ctx, e.Spec, e.Task, opts)
		taken = fromPprof(data)
	} else {
		taken, err = Take(ctx, &e.Spec, e.Task, opts)
	}
	switch {
	case err != nil:
		e.Fail(e.Task, err)
		return nil
	case taken == nil:
		own, err := folder.addOwn(e, data)
		s.Own = append(s.Own, own)
		return err
	}
	p, err := folder.add(e, taken)
	p.Flame = nil // it is in the folder, and would swamp the output
	s.Profiles = append(s.Profiles, p)
	return err
}
