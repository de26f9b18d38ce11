package profile

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Narrow fills the axes that sel leaves open with one value each, strategies
// apart: a profile takes seconds, where a preset has hundreds of benchmarks.
func Narrow(sel matrix.Selection, opts Options, recorded bool) matrix.Selection {
	path := matrix.Encode
	if opts.Concurrency > 0 {
		path = matrix.Stdio
	}
	sel.Paths, sel.Codecs, sel.Sizes = orOnly(sel.Paths, path), orOnly(sel.Codecs, "std"), orOnly(sel.Sizes, matrix.MB)
	if !recorded {
		sel.Shapes = orOnly(sel.Shapes, matrix.File)
	}
	return sel
}

func orOnly[T any](chosen []T, fallback T) []T {
	if len(chosen) > 0 {
		return chosen
	}
	return []T{fallback}
}

// A Result is the profiles of one command.
type Result struct {
	Dir      string           `json:"dir"`
	Profiles []record.Profile `json:"profiles"`
	Failures []string         `json:"failures,omitempty"` // who has no profile, and why
}

// Run checks the plan's contenders, and profiles those that pass into folder.
func Run(ctx context.Context, plan *measure.Plan, opts Options, folder *Folder, stderr io.Writer) (*Result, error) {
	specs := slices.DeleteFunc(slices.Clone(plan.Specs), func(s *driver.Spec) bool { return s.Reference && !s.Outside() })
	audits, err := measure.Check(ctx, specs, plan.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	result := &Result{Dir: folder.Dir, Profiles: []record.Profile{}}
	var passed []measure.Audit
	for _, a := range audits {
		switch {
		case a.Err != nil:
			result.Failures = append(result.Failures, fmt.Sprintf("%s %v", a.Spec.Contender, a.Err))
		case !slices.Contains(a.Hello.Methods, contract.MethodStartProfile):
			return nil, fmt.Errorf("%s does not offer profiles; a Go program built on the package subject does", a.Spec.Contender)
		default:
			passed = append(passed, a)
		}
	}

	bar := progress.New(stderr, len(passed)*len(plan.Tasks))
	defer bar.Close()
	for _, task := range plan.Tasks {
		for _, a := range passed {
			var taken *Taken
			if err = timing.Offers(a.Hello, task); err == nil {
				taken, err = Take(ctx, a.Spec, task, opts)
			}
			bar.Add(1, "Profiling")
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err != nil {
				result.Failures = append(result.Failures, fmt.Sprintf("%s in %s: %v", a.Spec.Contender, task.Cell, err))
				continue
			}
			if err := folder.Add(taken); err != nil {
				return nil, err
			}
			taken.Flame = nil // it is in the folder, and would swamp the output
			result.Profiles = append(result.Profiles, taken.Profile)
		}
	}
	return result, nil
}
