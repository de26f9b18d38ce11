package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

func gateCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate --base REV [--bench REGEXP [PACKAGE...] [-- FLAGS] | --build PACKAGE | --cmd CMD]",
		Short: "Fail if a change made replies, or any Go benchmark, slower, costlier or wrong",
		Long: `Gate checks a base and a head, and times them against each other until each benchmark is
cleared or worse. It exits 1 if anything is worse by more than the threshold, or if the head fails;
2 if nothing could be compared; and 3 if something looks worse and the samples cannot tell.`,
		Example: `  acp-bench gate --base origin/main --bench . ./... -- -short
  acp-bench gate --base origin/main --build ./cmd/subject
  acp-bench gate --base origin/main --setup 'npm ci' --cmd 'node subject.js'
  acp-bench gate --base HEAD --cmd 'node server.js' --replay mcp.log
  acp-bench gate --base HEAD --head-env GOEXPERIMENT=nogreenteagc --bench .
  acp-bench gate --base-cmd 'node old/subject.js' --head-cmd 'node subject.js'`,
	}
	flags := cmd.Flags()
	sides := sidesFlags(flags)
	options := planFlags(cmd, cat, "ci")
	readReplay := replayFlags(cmd, "--base main --cmd 'node server.js'")
	g := gate.Gate{Evidence: new(gate.Evidence)}
	out := flags.String("out", "", "keep the samples, the profiles and a page in this `folder`, which is new or empty")
	flags.IntVar(&g.Rounds, "rounds", gate.DefaultRounds, "rounds before the first look")
	flags.DurationVar(&g.Budget, "budget", gate.DefaultBudget, "how long to time; what then looks worse gets up to as long again")
	flags.BoolVar(&g.Strict, "strict", false, "exit 1 unless all that both sides have was compared and cleared")
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := sides.read(cmd, args); err != nil {
			return err
		}
		if g.Rounds < 2 {
			return errors.New("--rounds must be at least 2")
		}
		opts, err := options()
		if err != nil {
			return err
		}
		if g.Replay, err = readReplay(sides.command+sides.build+sides.baseCmd != ""); err != nil {
			return err
		}
		if *out != "" {
			if _, err := record.Reserve(*out, time.Now()); err != nil {
				return err
			}
		}
		g.Admission, g.Threshold, g.Stderr = opts.Admission, *threshold, cmd.ErrOrStderr()
		result, err := sides.judge(cmd.Context(), g, opts, func(warnings ...string) { warn(cmd, warnings) })
		if err != nil {
			return err
		}
		verdict := finishComparison(cmd, result, *format)
		if *out == "" {
			return verdict
		}
		return errors.Join(verdict, g.Evidence.Save(*out, result))
	}
	return cmd
}

func (s *gateSides) judge(ctx context.Context, g gate.Gate, opts measure.Options, warn func(...string)) (*compare.Outcome, error) {
	if s.bench.Pattern != "" {
		s.bench.Seed = opts.Seed
		return g.Benchmarks(ctx, s.Sides, s.bench)
	}

	builtin := s.Base.Rev != "" && s.build == "" && s.command == ""
	switch {
	case builtin && len(opts.Known) > 0:
		warn("--expect has no effect on built-in contenders, which must pass the whole suite")
	case !builtin && len(opts.Selection.Strategies)+len(opts.Selection.Codecs) > 0:
		warn("--strategy and --codec choose among built-in contenders, and have no effect on your own subject")
	}
	opts.RepliesOnly = true
	work, err := measure.NewWorkload(ctx, opts)
	if err != nil {
		return nil, err
	}
	warn(work.Warnings...)
	g.Tasks = work.Tasks
	if g.Runner, err = measure.NewTimer(measure.Timing{Effort: gate.Effort, Seed: opts.Seed, Free: opts.Free}); err != nil {
		return nil, err
	}
	switch {
	case builtin:
		return g.Builtins(ctx, s.Sides, host.MainPackage(), opts.Preset.Contenders(opts.Selection))
	case s.command != "":
		return g.Command(ctx, s.Sides, s.command)
	case s.build != "":
		return g.Subject(ctx, s.Sides, s.build)
	}
	return g.Commands(ctx, s.Sides, s.baseCmd, s.headCmd)
}
