// Package calibrate finds out what the gate can detect on this machine, by
// running it on contenders whose true difference is known.
package calibrate

import (
	"cmp"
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

// A lab holds what the experiments share.
type lab struct {
	Options
	runner   measure.Runner
	sides    []*measure.Subject // two copies of this program or of a subject, already through the suite
	task     measure.Task       // of the experiments
	surveyed []*measure.Task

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

	c := &Calibration{Cell: l.task.Cell, Experiments: l.experiments()}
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
func (l *lab) prepare(ctx context.Context, cat catalog.Catalog, scratch string, stderr io.Writer) (err error) {
	g := gate.Gate{Admission: l.Admission, Contenders: []matrix.Contender{{Strategy: "single", Codec: "std"}}, Stderr: stderr}
	if g.Commands, err = twoCopies(scratch); err != nil {
		return err
	}
	if l.busyTask, err = measure.Generate(cat.Shapes, matrix.Cell{Path: matrix.Encode, Shape: l.Shape, Size: l.Size}, l.Seed); err != nil {
		return err
	}
	l.busySpec, l.task, l.surveyed = g.Specs()[0], *l.busyTask, []*measure.Task{&l.task}
	if l.Subject != nil {
		l.task.Cell.Path, g.Contenders, g.Commands = matrix.Stdio, nil, [2][]string{l.Subject, l.Subject}
	} else if l.wants("survey") {
		ci, _ := matrix.PresetNamed("ci", cat.Axes())
		work, err := measure.NewWorkload(ctx, measure.Options{Preset: ci, Own: cat.Own(), Seed: l.Seed})
		if err != nil {
			return err
		}
		l.surveyed = work.Tasks
	}
	if l.runner, err = measure.NewTimer(measure.Timing{Effort: gate.Effort, Seed: l.Seed}); err != nil {
		return err
	}
	g.Runner, g.Tasks = l.runner, append([]*measure.Task{&l.task}, l.surveyed...)
	if l.sides, err = g.Admit(ctx, g.Specs()); err != nil {
		return err
	}
	head := l.sides[1]
	if head.Faults != nil {
		return fmt.Errorf("%s %s", head.Contender, head.Faults[0])
	}
	return head.Offers(&l.task)
}

// twoCopies copies this program twice, because a gate's two sides are two files,
// and so lie differently in memory even when they are the same code.
func twoCopies(dir string) (commands [2][]string, err error) {
	exe, _ := os.Executable() // without which the file cannot be read
	program, err := os.ReadFile(exe)
	for side := range commands {
		path := filepath.Join(dir, fmt.Sprint(side), filepath.Base(exe))
		commands[side] = []string{path}
		err = cmp.Or(err, os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, program, 0o700))
	}
	return commands, err
}

// time has a gate time the sides, just as the command does. Whatever keeps them from being
// timed is an error, since it would make an experiment's count mean something else.
func (l *lab) time(ctx context.Context, g *gate.Gate) error {
	g.Runner, g.Stderr = l.runner, io.Discard
	err := g.Time(ctx, l.sides)
	if problems := slices.Concat(g.Failures, g.Warnings); err == nil && len(problems) > 0 {
		return errors.New(problems[0])
	}
	return err
}
