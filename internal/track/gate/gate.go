// Package gate is the regression gate: it checks a base and a head, times them
// against each other, and goes on timing only what is neither cleared nor worse.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/replay"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
)

// The sides of a gate, as indexes.
const (
	base = iota
	head
)

var sideNames = [2]string{"the base", "the head"}

// DefaultBudget is the usual [Gate.Budget].
const DefaultBudget = 150 * time.Second

// A Gate judges a head against a base, once.
type Gate struct {
	// Base and Head are the revisions to copy. If Base names none, Commands run where they stand.
	Base, Head checkout.Side
	Setup      string // a shell command that prepares each copy

	// One of these says what to time.
	Bench      gobench.Options    // Go benchmarks, if it has a pattern
	Commands   [2][]string        // each side's subject
	Build      string             // the package of a Go subject
	Contenders []matrix.Contender // this program's own

	// These are for all but Go benchmarks.
	measure.Admission
	Runner   measure.Runner
	Tasks    []*measure.Task
	Replay   *replay.Replay    // if not nil, the sides are any programs, and it gives the tasks
	Handicap contract.Handicap // the head's; for calibration alone

	Rounds int // before the first look; every benchmark gets them, whatever the budget
	// Budget is how long rounds are begun for all that is open. What then looks worse
	// gets extra time, up to as long again.
	Budget time.Duration
	Stderr io.Writer // for progress

	compare.Outcome // whose Threshold and Strict are the caller's to set

	trees    []*checkout.Tree // nil if the sides are not copies
	evidence evidence
}

// Run fills in the outcome. A head that cannot be built is a failure of the change;
// a base that cannot be built is an error.
func (g *Gate) Run(ctx context.Context) error {
	if g.Base.Rev == "" {
		return g.judgeInPlace(ctx)
	}
	copies, err := checkout.Copy(ctx, g.Base, g.Head)
	if err != nil {
		return err
	}
	defer copies.Close()
	g.trees = copies.Trees
	g.Old, g.New = g.trees[base].Name, g.trees[head].Name
	fmt.Fprintf(g.Stderr, "Building %s and %s\n", g.Old, g.New)

	err = g.judgeCopies(ctx, copies)
	if broken, ok := errors.AsType[*checkout.BuildError](err); ok && broken.Tree == g.trees[head] {
		g.Fail("%v", broken)
		return ctx.Err()
	}
	return err
}

func (g *Gate) judgeInPlace(ctx context.Context) error {
	for _, command := range g.Commands {
		if _, err := exec.LookPath(command[0]); err != nil {
			return err
		}
	}
	specs := g.Specs()
	specs[base].Env, specs[head].Env = g.Base.Env, g.Head.Env
	return g.judge(ctx, specs)
}

func (g *Gate) judgeCopies(ctx context.Context, copies *checkout.Set) (err error) {
	// For a command, what git ignores is the head's build: dist, target or .venv.
	command, setUp := g.Commands[head], copies.Setup
	if command == nil {
		setUp = copies.SetupWithIgnored
	}
	if err := setUp(ctx, g.Setup); err != nil {
		return err
	}
	switch {
	case g.Bench.Pattern != "":
		return g.judgeBenchmarks(ctx, copies.LeftOut)
	case command != nil:
		err = copies.CheckCommand(ctx, command)
	default:
		err = g.build(ctx, copies)
	}
	if err != nil {
		return err
	}

	specs := g.Specs()
	for i := range specs {
		specs[i].Dir, specs[i].Env = g.trees[i%2].Dir, g.trees[i%2].Env
	}
	if err = g.judge(ctx, specs); command != nil && errors.Is(err, errNeitherStarts) {
		return fmt.Errorf("%w\nThe copies lack what git ignores; --setup can make it in each", err)
	}
	return err
}

// build builds each side's Go subject or, if there is none, this program.
func (g *Gate) build(ctx context.Context, copies *checkout.Set) error {
	pkg := cmp.Or(g.Build, host.MainPackage())
	if g.Build == "" && !copies.EnterModuleOf(ctx, pkg) {
		return fmt.Errorf("this repository does not hold the source of this program (%s); "+
			"name your Go benchmarks with --bench, your subject's Go package with --build, or its command with --cmd", pkg)
	}
	for side, tree := range g.trees {
		program, err := tree.Build(ctx, pkg)
		if err != nil {
			return err
		}
		g.Commands[side] = []string{program}
	}
	return nil
}

func (g *Gate) judgeBenchmarks(ctx context.Context, leftOut []string) error {
	g.Bench.Limit = cmp.Or(g.Timeout, 10*time.Minute)
	suite, err := gobench.Build(ctx, g.trees, g.Bench, &g.Outcome)
	if err != nil {
		return err
	}
	if err := suite.Plan(ctx, g.Budget/4, g.Stderr); err != nil {
		return err
	}
	defer suite.Remark(leftOut)
	return sample(ctx, g, suite.Benchmarks, gobench.Round)
}
