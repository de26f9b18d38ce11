package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/regress"
)

func gateCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate (--base REV | --base-cmd CMD --head-cmd CMD)",
		Short: "Fail if a change made replies slower, costlier or wrong",
		Long: `Gate checks a base and a head, and times them against each other in one run. It exits 1
if anything is worse by more than the threshold, or if the head fails the suite.`,
		Example: `  acp-bench gate --base origin/main
  acp-bench gate --base origin/main --build ./cmd/subject
  acp-bench gate --base-cmd 'node old/subject.js' --head-cmd 'node subject.js'`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	rev := flags.String("base", "", "the git `revision` to judge the working tree against")
	pkg := flags.String("build", "", "with --base, the Go `package` of your own subject")
	baseCmd := flags.String("base-cmd", "", "the `command` of the subject before the change")
	headCmd := flags.String("head-cmd", "", "the `command` of the subject after the change")
	options := planFlags(cmd, cat, "ci")
	rounds := flags.Int("rounds", regress.DefaultRounds, "rounds before the first look")
	budget := flags.Duration("budget", regress.DefaultBudget, "start no extra round after timing for this long")
	strict := flags.Bool("strict", false, "exit 1 unless everything was compared and cleared")
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := options()
		byRevision := *rev != "" && *baseCmd == "" && *headCmd == ""
		switch {
		case err != nil:
			return err
		case !byRevision && (*rev != "" || *pkg != "" || *baseCmd == "" || *headCmd == ""):
			return errors.New("gate takes either --base REV, or both --base-cmd CMD and --head-cmd CMD")
		case *rounds < 2:
			return errors.New("--rounds must be at least 2")
		}
		if (!byRevision || *pkg != "") && (flags.Changed("strategy") || flags.Changed("codec")) {
			warn(cmd, []string{"--strategy and --codec choose among built-in contenders, and have no effect on your own subject"})
		}
		if byRevision && *pkg == "" && len(opts.Known) > 0 {
			warn(cmd, []string{"--expect has no effect on built-in contenders, which must pass the whole suite"})
		}
		work, err := timing.NewWorkload(cmd.Context(), opts.Preset, opts.Selection, opts.Payloads, opts.Seed)
		if err == nil {
			err = work.DropCalls()
		}
		if err != nil {
			return err
		}
		warn(cmd, work.Warnings)

		rig, err := measure.NewRig(timing.Options{Effort: regress.Effort, Seed: opts.Seed, Free: opts.Free})
		if err != nil {
			return err
		}
		gate := regress.Gate{
			Race: regress.Race{Rounds: *rounds, Budget: *budget}, Terms: opts.Terms, Rig: rig,
			Tasks: work.Tasks, Threshold: *threshold, Strict: *strict, Stderr: cmd.ErrOrStderr(),
		}
		var result *compare.Result
		if byRevision {
			result, err = gate.Revision(cmd.Context(), *rev, *pkg, opts.Preset.Contenders(opts.Selection))
		} else {
			result, err = gate.Commands(cmd.Context(), *baseCmd, *headCmd)
		}
		if err != nil {
			return err
		}
		return finishComparison(cmd, result, *format, *strict)
	}
	return cmd
}
