package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func reportCommand() *cobra.Command {
	var opts report.Options
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Report on a stored run, or on all the shards of one",
		Example: `  acp-bench report results/my-run --format html > report.html
  acp-bench report results/my-run --mix file:1KB=80,list=19,1MB=1 --rate 200`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name a run: a folder under %s that \"acp-bench run\" wrote", record.ResultsDir)
			}
			return nil
		},
	}
	format, details := formatFlag(cmd, "html", "csv"), detailsFlag(cmd)
	mix := cmd.Flags().String("mix", "", "how often each kind of reply is sent, as a `list` of SHAPE:SIZE=WEIGHT, SHAPE=WEIGHT or SIZE=WEIGHT")
	out := cmd.Flags().String("out", "", "save report.md, its charts and report.html in `DIR`, over no file but its own, and print only if --format or --details is given")
	cmd.Flags().StringVar(&opts.Baseline, "baseline", "", "the strategy, or STRATEGY/CODEC, to compare with (default gate)")
	cmd.Flags().StringVar(&opts.Codec, "codec", "", "the codec to answer for (default: the baseline's, or std)")
	cmd.Flags().Float64Var(&opts.Rate, "rate", 0, "state the answer's cost in CPU at this `number` of replies a second")

	cmd.RunE = func(cmd *cobra.Command, dirs []string) (err error) {
		if cmd.Flags().Changed("rate") && opts.Rate == 0 {
			return fmt.Errorf("--rate %v: give a number of replies a second above 0", opts.Rate)
		}
		if cmd.Flags().Changed("mix") {
			if opts.Mix, err = advice.ParseMix(*mix); err != nil {
				return fmt.Errorf("--mix: %w", err)
			}
		}
		runs := make([]*record.Run, len(dirs))
		for i, dir := range dirs {
			if runs[i], err = record.ReadWhole(dir); err != nil {
				return err
			}
		}
		run, err := record.Merge(runs)
		if err != nil {
			return err
		}
		warn(cmd, run.Warnings)
		if *out != "" {
			if err := report.Save(*out, run, opts); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s and %s\n", filepath.Join(*out, report.HTMLFile), report.MarkdownFile)
			if !cmd.Flags().Changed("format") && !cmd.Flags().Changed("details") {
				return nil
			}
		}
		return report.Write(cmd.OutOrStdout(), *format, run, opts, *details)
	}
	return cmd
}

func detailsFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("details", false, "print the full tables too")
}
