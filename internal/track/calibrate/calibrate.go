// Package calibrate finds out what the gate can detect on this machine, by
// running it on contenders whose true difference is known.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/regress"
)

// Options say how much evidence to gather.
type Options struct {
	Trials int // one-cell gates on identical code; other experiments get a fifth as many
	Gates  int // whole gates on the ci preset, of each kind
	Seed   uint64
}

// The one-cell experiments are on a single encode of 10 KB by encoding/json.
var (
	trialCell      = matrix.Cell{Path: matrix.Encode, Shape: matrix.File, Size: 10 * matrix.KB}
	trialContender = matrix.Contender{Strategy: "single", Codec: "std"}
)

const (
	trialThreshold = 0.01
	trialBudget    = 5 * time.Second
	surveyBudget   = 30 * time.Second
)

// A lab holds what the experiments share: two copies of this program, already
// through the suite, matched in every cell that is needed.
type lab struct {
	trial regress.Match
	ci    []regress.Match
	field *measure.Field
}

// Run makes the experiments, with their progress on stderr.
func Run(ctx context.Context, opts Options, stderr io.Writer) (*Result, error) {
	scratch, err := os.MkdirTemp("", "acp-bench-calibrate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l, err := newLab(ctx, opts, scratch, stderr)
	if err != nil {
		return nil, err
	}

	experiments := l.experiments(opts)
	work := surveyBudget
	for _, e := range experiments {
		work += e.budget * time.Duration(e.Trials)
	}
	bar := progress.New(stderr, int(work.Seconds()))
	defer bar.Close()
	bar.Add(0, "Surveying the noise in each cell")

	result := new(Result)
	if result.Cells, err = l.survey(ctx); err != nil {
		return nil, err
	}
	result.Threshold = recommend(result.Cells)
	bar.Add(int(surveyBudget.Seconds()), "Surveyed the noise in each cell")
	for _, e := range experiments {
		for i := range e.Trials {
			if err := l.try(ctx, e, i); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			bar.Add(int(e.budget.Seconds()), fmt.Sprintf("%s: %d of %d", e.Name, i+1, e.Trials))
		}
		result.Experiments = append(result.Experiments, e.Experiment)
	}
	return result, nil
}

func newLab(ctx context.Context, opts Options, scratch string, stderr io.Writer) (*lab, error) {
	base, head, err := twoCopies(scratch)
	if err != nil {
		return nil, err
	}
	ci, err := matrix.PresetNamed("ci", catalog.Builtin.Axes())
	if err != nil {
		return nil, err
	}
	work, err := timing.NewWorkload(ctx, ci, matrix.Selection{}, traffic.Recording{}, opts.Seed)
	if err != nil {
		return nil, err
	}
	task, err := timing.Generate(payloads.Shapes, trialCell, opts.Seed)
	if err != nil {
		return nil, err
	}
	contenders := []matrix.Contender{trialContender}
	if opts.Gates > 0 {
		contenders = ci.Contenders(matrix.Selection{})
	}

	rig, err := measure.NewRig(timing.Options{Effort: regress.Effort, Seed: opts.Seed})
	if err != nil {
		return nil, err
	}
	field, err := measure.Admit(ctx, rig, regress.BuiltinPairs(base, head, contenders), work.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	l := &lab{field: field, ci: regress.Matches(field, work.Tasks)}
	l.trial = l.matchesOf(trialContender)[0]
	l.trial.Task = task
	return l, nil
}

// twoCopies copies this program twice, because a gate's two sides are two files,
// and so lie differently in memory even when they are the same code.
func twoCopies(dir string) (base, head string, err error) {
	exe, err := os.Executable()
	if err != nil {
		return "", "", err
	}
	program, err := os.ReadFile(exe)
	if err != nil {
		return "", "", err
	}
	var copies []string
	for _, side := range []string{"base", "head"} {
		path := filepath.Join(dir, side, filepath.Base(exe))
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, program, 0o700)); err != nil {
			return "", "", err
		}
		copies = append(copies, path)
	}
	return copies[0], copies[1], nil
}

func (l *lab) matchesOf(c matrix.Contender) []regress.Match {
	return lists.Filter(l.ci, func(m regress.Match) bool { return m.Head.Contender == c })
}

// gate times the matches just as the command gate does.
func (l *lab) gate(ctx context.Context, matches []regress.Match, threshold stats.Threshold, budget time.Duration) (*compare.Result, error) {
	result := &compare.Result{Threshold: threshold}
	race := regress.Race{Rounds: regress.DefaultRounds, Budget: budget}
	if err := race.Run(ctx, l.field, matches, result, io.Discard); err != nil {
		return nil, err
	}
	return result, trouble(result)
}

// trouble is anything that kept a contender from being timed, which would make
// an experiment's count mean something else.
func trouble(result *compare.Result) error {
	if problems := slices.Concat(result.Failures, result.Warnings); len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}
