package gate

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// Sides are the two versions of a repository that a gate compares.
type Sides struct {
	Base, Head checkout.Side
	Setup      string // a shell command that prepares each one's copy
}

// Subject judges the Go subject pkg.
func (g Gate) Subject(ctx context.Context, sides Sides, pkg string) (*compare.Outcome, error) {
	return g.inCopies(ctx, sides, true, func(copies *checkout.Set, outcome *compare.Outcome) error {
		return g.buildAndJudge(ctx, copies, pkg, outcome, func(base, head string) []driver.Spec {
			return CommandPair([]string{base}, []string{head})
		})
	})
}

// Builtins judges the contenders of a program such as this one, whose main package
// has the import path main.
func (g Gate) Builtins(ctx context.Context, sides Sides, main string, contenders []matrix.Contender) (*compare.Outcome, error) {
	return g.inCopies(ctx, sides, true, func(copies *checkout.Set, outcome *compare.Outcome) error {
		if !copies.EnterModuleOf(ctx, main) {
			return fmt.Errorf("this repository does not hold the source of this program (%s); "+
				"name your Go benchmarks with --bench, your subject's Go package with --build, or its command with --cmd", main)
		}
		return g.buildAndJudge(ctx, copies, main, outcome, func(base, head string) []driver.Spec {
			return BuiltinPairs(base, head, contenders)
		})
	})
}

func (g Gate) buildAndJudge(ctx context.Context, copies *checkout.Set, pkg string, outcome *compare.Outcome, pairs func(base, head string) []driver.Spec) error {
	var programs [2]string
	for side, tree := range copies.Trees {
		var err error
		if programs[side], err = tree.Build(ctx, pkg); err != nil {
			return err
		}
	}
	return g.judgeCopies(ctx, copies, pkg, pairs(programs[base], programs[head]), outcome)
}

// Command judges the subject that one command starts in each side's copy.
func (g Gate) Command(ctx context.Context, sides Sides, command string) (*compare.Outcome, error) {
	words, err := driver.SplitCommand(command)
	if err != nil {
		return nil, err
	}
	// What git ignores here, such as dist, target or .venv, is the head's build.
	return g.inCopies(ctx, sides, false, func(copies *checkout.Set, outcome *compare.Outcome) error {
		if err := copies.CheckCommand(ctx, words); err != nil {
			return err
		}
		err := g.judgeCopies(ctx, copies, "./...", CommandPair(words, words), outcome)
		if errors.Is(err, errNeitherStarts) {
			return fmt.Errorf("%w\nThe copies lack what git ignores; --setup can make it in each", err)
		}
		return err
	})
}

// Commands judges one subject against another, where they stand. Of sides, it
// uses the environments alone.
func (g Gate) Commands(ctx context.Context, sides Sides, baseCommand, headCommand string) (*compare.Outcome, error) {
	var words [2][]string
	for side, command := range []string{baseCommand, headCommand} {
		var err error
		if words[side], err = driver.SplitCommand(command); err != nil {
			return nil, err
		}
		if _, err := exec.LookPath(words[side][0]); err != nil {
			return nil, err
		}
	}
	pair := CommandPair(words[base], words[head])
	pair[base].Env, pair[head].Env = sides.Base.Env, sides.Head.Env
	outcome := &compare.Outcome{Old: mask.Line(baseCommand), New: mask.Line(headCommand), Threshold: g.Threshold, Strict: g.Strict}
	return outcome, g.judge(ctx, pair, outcome)
}

// judgeCopies judges pairs, each a base and then a head, which run in their sides' copies.
// If they are written in Go, pkg names their packages.
func (g Gate) judgeCopies(ctx context.Context, copies *checkout.Set, pkg string, pairs []driver.Spec, outcome *compare.Outcome) error {
	for i := range pairs {
		tree := copies.Trees[i%2]
		pairs[i].Dir, pairs[i].Env = tree.Dir, tree.Env
	}
	if err := g.judge(ctx, pairs, outcome); err != nil {
		return err
	}
	return g.findCauses(ctx, copies, []string{pkg}, subjectProfilers(pairs, g.Tasks), outcome)
}

// inCopies copies and sets up the base and the head, with or without the files that git
// ignores, and has judge fill in the outcome. A head that cannot be built is a failure of
// the change; a base that cannot be built is an error.
func (g Gate) inCopies(ctx context.Context, sides Sides, ignored bool, judge func(*checkout.Set, *compare.Outcome) error) (*compare.Outcome, error) {
	copies, err := checkout.Copy(ctx, sides.Base, sides.Head)
	if err != nil {
		return nil, err
	}
	defer copies.Close()

	outcome := &compare.Outcome{Old: copies.Trees[base].Name(), New: copies.Trees[head].Name(), Threshold: g.Threshold, Strict: g.Strict}
	fmt.Fprintf(g.Stderr, "Building %s and %s\n", outcome.Old, outcome.New)
	if ignored {
		err = copies.CopyIgnored(ctx)
	}
	if err == nil {
		err = copies.Setup(ctx, sides.Setup)
	}
	if err == nil {
		err = judge(copies, outcome)
	}
	if broken, ok := errors.AsType[*checkout.BuildError](err); ok && broken.Tree == copies.Trees[head] && ctx.Err() == nil {
		outcome.Failures = append(outcome.Failures, broken.Error())
		return outcome, nil
	}
	return outcome, err
}
