package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

func gateCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate (--base REV [--bench REGEXP [PACKAGE...]] | --base-cmd CMD --head-cmd CMD)",
		Short: "Fail if a change made replies, or any Go benchmark, slower, costlier or wrong",
		Long: `Gate checks a base and a head, and times them against each other until each benchmark is
cleared or worse. It exits 1 if anything is worse by more than the threshold, or if the head fails.`,
		Example: `  acp-bench gate --base origin/main
  acp-bench gate --base origin/main --build ./cmd/subject
  acp-bench gate --base origin/main --bench . ./...
  acp-bench gate --base-cmd 'node old/subject.js' --head-cmd 'node subject.js'`,
	}
	flags := cmd.Flags()
	var sides gateSides
	flags.StringVar(&sides.rev, "base", "", "the git `revision` to judge the working tree against")
	flags.StringVar(&sides.pkg, "build", "", "with --base, the Go `package` of your own subject")
	flags.StringVar(&sides.bench, "bench", "", "with --base, time the Go benchmarks that match `regexp`, in the packages named or ./...")
	flags.StringVar(&sides.baseCmd, "base-cmd", "", "the `command` of the subject before the change")
	flags.StringVar(&sides.headCmd, "head-cmd", "", "the `command` of the subject after the change")
	options := planFlags(cmd, cat, "ci")
	var g gate.Gate
	flags.IntVar(&g.Rounds, "rounds", gate.DefaultRounds, "rounds before the first look")
	flags.DurationVar(&g.Budget, "budget", gate.DefaultBudget, "start no extra round after timing for this long")
	flags.BoolVar(&g.Strict, "strict", false, "exit 1 unless all that both sides have was compared and cleared")
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		sides.packages = packages
		if err := sides.check(flags); err != nil {
			return err
		}
		if g.Rounds < 2 {
			return errors.New("--rounds must be at least 2")
		}
		opts, err := options()
		if err != nil {
			return err
		}
		g.Terms, g.Threshold, g.Stderr = opts.Terms, *threshold, cmd.ErrOrStderr()
		result, err := sides.judge(cmd.Context(), g, opts, func(warnings ...string) { warn(cmd, warnings) })
		if err != nil {
			return err
		}
		return finishComparison(cmd, result, *format, g.Strict)
	}
	return cmd
}

// gateSides are the flags and arguments that say what a gate compares.
type gateSides struct {
	rev, pkg, bench  string
	packages         []string
	baseCmd, headCmd string
}

// benchFlags are the flags that mean something for Go benchmarks.
var benchFlags = []string{"base", "bench", "rounds", "budget", "strict", "threshold", "format", "seed", "timeout"}

func (s gateSides) check(flags *pflag.FlagSet) (err error) {
	byRevision := s.rev != "" && s.baseCmd == "" && s.headCmd == ""
	switch {
	case !flags.Changed("bench") && len(s.packages) > 0:
		return fmt.Errorf("unexpected argument %q; packages go with --bench REGEXP", s.packages[0])
	case !flags.Changed("bench"):
		if !byRevision && (s.rev != "" || s.pkg != "" || s.baseCmd == "" || s.headCmd == "") {
			return errors.New("gate takes either --base REV, or both --base-cmd CMD and --head-cmd CMD")
		}
		return nil
	case s.bench == "" || !byRevision:
		return errors.New("--bench takes a regular expression and needs --base REV, as in --bench . --base origin/main")
	}
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(benchFlags, f.Name) {
			err = fmt.Errorf("--%s is for subjects, and cannot be used with --bench", f.Name)
		}
	})
	return err
}

func (s gateSides) judge(ctx context.Context, g gate.Gate, opts measure.Options, warn func(...string)) (*compare.Result, error) {
	if s.bench != "" {
		if len(s.packages) == 0 {
			s.packages = []string{"./..."}
		}
		return g.Benchmarks(ctx, s.rev, s.bench, s.packages, opts.Seed)
	}

	builtin := s.rev != "" && s.pkg == ""
	switch {
	case builtin && len(opts.Known) > 0:
		warn("--expect has no effect on built-in contenders, which must pass the whole suite")
	case !builtin && len(opts.Selection.Strategies)+len(opts.Selection.Codecs) > 0:
		warn("--strategy and --codec choose among built-in contenders, and have no effect on your own subject")
	}
	work, err := timing.NewWorkload(ctx, opts.Preset, opts.Selection, opts.Payloads, opts.Seed, opts.Own...)
	if err == nil {
		err = work.DropCalls()
	}
	if err != nil {
		return nil, err
	}
	warn(work.Warnings...)
	g.Tasks = work.Tasks
	if g.Rig, err = measure.NewRig(timing.Options{Effort: gate.Effort, Seed: opts.Seed, Free: opts.Free}); err != nil {
		return nil, err
	}
	switch {
	case builtin:
		return g.Builtins(ctx, s.rev, host.MainPackage(), opts.Preset.Contenders(opts.Selection))
	case s.rev != "":
		return g.Subject(ctx, s.rev, s.pkg)
	}
	return g.Commands(ctx, s.baseCmd, s.headCmd)
}
