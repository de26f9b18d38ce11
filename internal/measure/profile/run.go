package profile

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Narrow fills the axes that sel leaves open with one value each, strategies
// apart: a profile takes seconds, where a preset has hundreds of benchmarks.
func Narrow(sel matrix.Selection, opts Options, recorded bool) matrix.Selection {
	one := matrix.Selection{Paths: []matrix.Path{matrix.Encode}, Codecs: []string{"std"}, Sizes: []matrix.Size{matrix.MB}}
	if opts.Concurrency > 0 {
		one.Paths[0] = matrix.Stdio
	}
	if !recorded {
		one.Shapes = []matrix.Shape{matrix.File}
	}
	return sel.Or(one)
}

// A Result is the profiles of one command.
type Result struct {
	Dir      string           `json:"dir"`
	Profiles []record.Profile `json:"profiles"`
	Failures []string         `json:"failures,omitempty"` // who has no profile, and why
	// Provisional says who was profiled in spite of known failures.
	Provisional []string `json:"provisional,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Run checks the plan's contenders, and profiles those that pass into folder.
func Run(ctx context.Context, plan *measure.Plan, runner measure.Runner, opts Options, folder *Folder, stderr io.Writer) (*Result, error) {
	specs := lists.Filter(plan.Specs, func(s driver.Spec) bool { return !s.IsReference() })
	subjects, err := plan.Check(ctx, runner, specs, plan.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	for _, e := range subjects {
		if e.Faults == nil && !slices.Contains(e.Hello.Methods, contract.MethodStartProfile) {
			return nil, fmt.Errorf("%s does not offer profiles; a Go program built on the package subject does", e.Contender)
		}
	}

	result := &Result{Dir: folder.Dir, Profiles: []record.Profile{}}
	entries := measure.Entries(subjects, plan.Tasks)
	bar := progress.New(stderr, len(entries))
	defer bar.Close()
	for _, e := range entries {
		taken, err := Take(ctx, &e.Spec, e.Task, opts)
		if bar.Add(1, "Profiling"); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			e.Fail(e.Task, err)
			continue
		}
		if err := folder.Add(taken); err != nil {
			return nil, err
		}
		taken.Flame = nil // it is in the folder, and would swamp the output
		result.Profiles = append(result.Profiles, taken.Profile)
	}
	for _, e := range subjects {
		result.Provisional = append(result.Provisional, record.Caveat(e.String(), e.Known())...)
		for _, fault := range e.Faults {
			result.Failures = append(result.Failures, fmt.Sprint(e.Contender, " ", fault))
		}
		for _, warning := range e.Warnings() {
			result.Warnings = append(result.Warnings, fmt.Sprint(e.Contender, " ", warning))
		}
	}
	return result, nil
}
