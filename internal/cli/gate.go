package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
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
	flags, g := cmd.Flags(), new(gate.Gate)
	readSides := sidesFlags(cmd, g)
	options := planFlags(cmd, cat, "ci")
	readReplay := replayFlags(cmd, "--base main --cmd 'node server.js'")
	out := flags.String("out", "", "keep the samples, the profiles and a page in this `folder`, which is new or empty")
	flags.IntVar(&g.Rounds, "rounds", stats.FirstLook, "rounds before the first look")
	flags.DurationVar(&g.Budget, "budget", gate.DefaultBudget, "how long to time; what then looks worse gets up to as long again")
	flags.BoolVar(&g.Strict, "strict", false, "exit 1 unless all that both sides have was compared and cleared")
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := options()
		if err := cmp.Or(readSides(args), err); err != nil {
			return err
		}
		if g.Rounds < 2 {
			return errors.New("--rounds must be at least 2")
		}
		own := g.Commands[0] != nil || g.Build != ""
		if g.Replay, err = readReplay(own); err != nil {
			return err
		}
		if *out != "" {
			if _, err := record.Reserve(*out, time.Now()); err != nil {
				return err
			}
		}
		g.Admission, g.Bench.Seed, g.Threshold, g.Stderr = opts.Admission, opts.Seed, *threshold, cmd.ErrOrStderr()
		if g.Bench.Pattern == "" {
			if err := planSubjects(cmd, g, opts, own); err != nil {
				return err
			}
		}
		if err := g.Run(cmd.Context()); err != nil {
			return err
		}
		verdict := finishComparison(cmd, &g.Outcome, *format)
		if *out == "" {
			return verdict
		}
		return errors.Join(verdict, g.Save(*out))
	}
	return cmd
}

// planSubjects gives a gate its tasks and, unless it has the user's own subject, its contenders.
func planSubjects(cmd *cobra.Command, g *gate.Gate, opts measure.Options, own bool) error {
	opts.RepliesOnly = true
	work, err := measure.NewWorkload(cmd.Context(), opts)
	if err != nil {
		return err
	}
	warn(cmd, work.Warnings)
	if !own {
		g.Contenders = opts.Preset.Contenders(opts.Selection)
	}
	switch {
	case !own && len(opts.Known) > 0:
		warn(cmd, []string{"--expect has no effect on built-in contenders, which must pass the whole suite"})
	case own && len(opts.Selection.Strategies)+len(opts.Selection.Codecs) > 0:
		warn(cmd, []string{"--strategy and --codec choose among built-in contenders, and have no effect on your own subject"})
	}
	g.Tasks = work.Tasks
	g.Runner, err = measure.NewTimer(measure.Timing{Effort: gate.Effort, Seed: opts.Seed, Free: opts.Free})
	return err
}
