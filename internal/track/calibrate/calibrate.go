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
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// Options say what evidence to gather, and how much.
type Options struct {
	Trials int // gates on identical code and at the threshold; other experiments get a fifth as many
	// Only names the [Parts] to do, each with all of Trials. If empty, all are done.
	Only []string
	Seed uint64

	// The rest are of those gates, which time one cell.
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
var Parts = []string{"survey", "identical", "threshold", "slowed", "garbage"}

func (o Options) wants(part string) bool { return len(o.Only) == 0 || slices.Contains(o.Only, part) }

// A lab holds what the experiments share: two copies of this program or of a subject,
// already through the suite, and paired in every cell that is needed.
type lab struct {
	Options
	runner   measure.Runner
	trial    gate.Pair   // of the experiments
	surveyed []gate.Pair // the same contender in each cell of the ci preset

	busySpec driver.Spec
	busyTask *measure.Task
}

// Run makes the experiments on a program's catalog, with their progress on stderr.
func Run(ctx context.Context, cat catalog.Catalog, opts Options, stderr io.Writer) (*Calibration, error) {
	scratch, err := os.MkdirTemp("", "acp-bench-calibrate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l := &lab{Options: opts}
	if err := l.prepare(ctx, cat, scratch, stderr); err != nil {
		return nil, err
	}

	c := &Calibration{Cell: l.trial.Task.Cell, Experiments: l.experiments()}
	if opts.wants("survey") {
		fmt.Fprintln(stderr, "Surveying the noise in each cell")
		if c.Cells, err = l.survey(ctx); err != nil {
			return nil, err
		}
		c.Threshold = recommend(c.Cells)
	}
	bar := progress.New(stderr, 0) // a trial may take a moment, or twice its budget
	defer bar.Close()
	for _, e := range c.Experiments {
		for i := range e.Trials {
			bar.Add(0, fmt.Sprintf("%s: %d of %d", e.Name, i+1, e.Trials))
			if err := l.try(ctx, e, i%2 == 1); err != nil {
				return nil, fmt.Errorf("%s: %w", e.Name, err)
			}
		}
	}
	return c, nil
}

// prepare makes the tasks, and checks the subjects.
func (l *lab) prepare(ctx context.Context, cat catalog.Catalog, scratch string, stderr io.Writer) error {
	base, head, err := twoCopies(scratch)
	if err != nil {
		return err
	}
	contender := matrix.Contender{Strategy: "single", Codec: "std"}
	l.busySpec = driver.Builtin(base, contender)
	if l.busyTask, err = measure.Generate(cat.Shapes, matrix.Cell{Path: matrix.Encode, Shape: l.Shape, Size: l.Size}, l.Seed); err != nil {
		return err
	}
	task, specs := *l.busyTask, gate.BuiltinPairs(base, head, []matrix.Contender{contender})
	tasks := []*measure.Task{&task}
	if l.Subject != nil {
		task.Cell.Path, specs = matrix.Stdio, gate.CommandPair(l.Subject, l.Subject)
	} else if l.wants("survey") {
		ci, err := matrix.PresetNamed("ci", cat.Axes())
		if err != nil {
			return err
		}
		work, err := measure.NewWorkload(ctx, measure.Options{Preset: ci, Own: cat.Own(), Seed: l.Seed})
		if err != nil {
			return err
		}
		tasks = append(tasks, work.Tasks...)
	}
	if l.runner, err = measure.NewTimer(measure.Timing{Effort: gate.Effort, Seed: l.Seed}); err != nil {
		return err
	}
	l.Known = l.Known.ForAnySubject()
	subjects, err := l.Check(ctx, l.runner, specs, tasks, stderr)
	if err != nil {
		return err
	}

	l.surveyed = gate.Pairs(subjects, tasks)
	if l.trial = l.surveyed[0]; len(tasks) > 1 {
		l.surveyed = l.surveyed[1:]
	}
	if faults := l.trial.Head.Faults; faults != nil {
		return fmt.Errorf("%s %s", l.trial.Head.Contender, faults[0])
	}
	return l.trial.Head.Offers(&task)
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

// gate times pairs just as the command does. Whatever keeps one from being timed is an
// error, since it would make an experiment's count mean something else.
func (l *lab) gate(ctx context.Context, pairs []gate.Pair, threshold stats.Threshold, sampling gate.Sampling) (*compare.Outcome, error) {
	outcome := &compare.Outcome{Threshold: threshold}
	err := sampling.Time(ctx, l.runner, pairs, outcome, io.Discard)
	if problems := slices.Concat(outcome.Failures, outcome.Warnings); err == nil && len(problems) > 0 {
		err = errors.New(problems[0])
	}
	return outcome, err
}
