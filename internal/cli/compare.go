package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Judge two runs, or any two files of Go benchmark output",
		Long: `Compare judges NEW against OLD. Each is a run folder, a folder of shards, or Go benchmark
output however it was saved; "-" is standard input. The exit status is 1 if anything is worse
or a benchmark failed, 2 if nothing could be compared, and 3 if something looks worse and the
samples cannot tell.`,
		Example: `  go test -bench . -count 10 | acp-bench compare old.txt -`,
	}
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "exit 1 unless everything is cleared")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return errors.New("compare takes two run folders or files: acp-bench compare OLD NEW")
		}
		var outcome *compare.Outcome
		done := make(chan error, 1)
		go func() {
			var err error
			outcome, err = compare.Files(args[0], args[1], cmd.InOrStdin(), *threshold)
			done <- err
		}()
		select {
		case <-cmd.Context().Done(): // Ctrl-C must end a wait for standard input
			return cmd.Context().Err()
		case err := <-done:
			if err != nil {
				return err
			}
		}
		outcome.Strict = *strict
		return finishComparison(cmd, outcome, *format)
	}
	return cmd
}

// thresholdFlag adds --threshold.
func thresholdFlag(cmd *cobra.Command) *stats.Threshold {
	threshold := stats.DefaultThreshold
	cmd.Flags().Var(&threshold, "threshold", "the smallest change that matters")
	return &threshold
}

// finishComparison prints an outcome and returns the error for its exit status.
func finishComparison(cmd *cobra.Command, outcome *compare.Outcome, format string) error {
	warn(cmd, outcome.Warnings)
	if err := outcome.Write(cmd.OutOrStdout(), format); err != nil {
		return err
	}
	switch status, reason := outcome.Status(); status {
	case compare.Undecided:
		return fmt.Errorf("%w: %s", errUndecided, reason)
	case compare.NothingCompared:
		return fmt.Errorf("nothing was compared: %s", reason)
	default:
		return faultError(reason)
	}
}
