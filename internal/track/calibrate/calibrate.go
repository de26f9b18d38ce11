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
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// Options say what evidence to gather, and how much.
type Options struct {
	Trials int // one-cell gates on identical code and at the threshold; other experiments get a fifth as many
	Gates  int // whole gates on the ci preset, of each kind
	// Only names the [Parts] to do, each with all of Trials. If empty, all are done.
	Only []string
	Seed uint64

	// The rest are of the one-cell gates.
	Subject []string // the command of an outside subject, to time on stdio in place of ours
	measure.Admission
	Shape     matrix.Shape
	Size      matrix.Size
	Threshold stats.Threshold
	Slowdown  stats.Threshold // the one to be caught
	Budget    time.Duration
}

// Defaults make a calibration of about two minutes.
var Defaults = Options{Trials: 6, Seed: 1, Shape: matrix.File, Size: 10 * matrix.KB, Threshold: 0.01, Slowdown: 0.03, Budget: 5 * time.Second}

// Parts are what [Options.Only] may name.
var Parts = []string{"survey", "identical", "threshold", "slowed", "garbage", "benchstat"}

func (o Options) wants(part string) bool { return len(o.Only) == 0 || slices.Contains(o.Only, part) }

// ownContender is whom the one-cell experiments time, unless there is a subject.
var ownContender = matrix.Contender{Strategy: "single", Codec: "std"}

// A lab holds what the experiments share: two copies of this program and of any
// subject, already through the suite, matched in every cell that is needed.
type lab struct {
	Options
	own      driver.Spec // for the busy process
	trial    gate.Pair
	surveyed []gate.Pair
	ci       []gate.Pair
	runner   measure.Runner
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

	result := &Result{Cell: l.trial.Task.Cell}
	if opts.wants("survey") {
		fmt.Fprintln(stderr, "Surveying the noise in each cell")
		if result.Cells, err = l.survey(ctx); err != nil {
			return nil, err
		}
		result.Threshold = recommend(result.Cells)
	}

	experiments, work := l.experiments(), 0
	for _, e := range experiments {
		work += e.weight() * e.Trials
	}
	bar := progress.New(stderr, work)
	defer bar.Close()
	for _, e := range experiments {
		for i := range e.Trials {
			if err := l.try(ctx, e, i); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
			bar.Add(e.weight(), fmt.Sprintf("%s: %d of %d", e.Name, i+1, e.Trials))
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
	work, err := measure.NewWorkload(ctx, measure.Options{Preset: ci, Seed: opts.Seed})
	if err != nil {
		return nil, err
	}
	cell := matrix.Cell{Path: matrix.Encode, Shape: opts.Shape, Size: opts.Size}
	specs := gate.BuiltinPairs(base, head, []matrix.Contender{ownContender})
	switch {
	case opts.Subject != nil:
		cell.Path, work.Tasks, specs = matrix.Stdio, nil, gate.CommandPair(opts.Subject, opts.Subject)
	case opts.Gates > 0:
		specs = gate.BuiltinPairs(base, head, ci.Contenders(matrix.Selection{}))
	}
	task, err := measure.Generate(payloads.Shapes, cell, opts.Seed)
	if err != nil {
		return nil, err
	}
	runner, err := measure.NewTimer(measure.Timing{Effort: gate.Effort, Seed: opts.Seed})
	if err != nil {
		return nil, err
	}
	opts.Known = opts.Known.ForAnySubject()
	subjects, err := opts.Check(ctx, runner, specs, append(slices.Clone(work.Tasks), task), stderr)
	if err != nil {
		return nil, err
	}

	l := &lab{Options: opts, own: driver.Builtin(base, ownContender), runner: runner, ci: gate.Pairs(subjects, work.Tasks)}
	onTrial := func(m gate.Pair) bool { return opts.Subject != nil || m.Head.Contender == ownContender }
	l.trial = lists.Filter(gate.Pairs(subjects, []*measure.Task{task}), onTrial)[0]
	if l.surveyed = lists.Filter(l.ci, onTrial); l.surveyed == nil {
		l.surveyed = []gate.Pair{l.trial}
	}
	if l.trial.Head.Faults != nil {
		return nil, fmt.Errorf("%s %s", l.trial.Head.Contender, l.trial.Head.Faults[0])
	}
	return l, l.trial.Head.Offers(task)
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

// gate times the matches just as the command gate does.
func (l *lab) gate(ctx context.Context, matches []gate.Pair, threshold stats.Threshold, race gate.Sampling) (*compare.Outcome, error) {
	result := &compare.Outcome{Threshold: threshold}
	if err := race.Time(ctx, l.runner, matches, result, io.Discard); err != nil {
		return nil, err
	}
	return result, trouble(result)
}

// trouble is anything that kept a contender from being timed, which would make
// an experiment's count mean something else.
func trouble(result *compare.Outcome) error {
	if problems := slices.Concat(result.Failures, result.Warnings); len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}
