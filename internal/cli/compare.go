package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Judge two runs, or any two files of Go benchmark output",
		Long: `Compare judges NEW against OLD. Each is a run folder, a folder of shards, or Go benchmark
output however it was saved; "-" is standard input. The exit status is 1 if anything is worse
or a benchmark failed.`,
		Example: `  go test -bench . -count 10 | acp-bench compare old.txt -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("compare takes two run folders or files: acp-bench compare OLD NEW")
			}
			return nil
		},
	}
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "exit 1 on an unsure verdict too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := interruptible(cmd, func() (*compare.Result, error) {
			return compare.Files(args[0], args[1], cmd.InOrStdin(), *threshold)
		})
		if err != nil {
			return err
		}
		return finishComparison(cmd, result, *format, *strict)
	}
	return cmd
}

// thresholdFlag adds --threshold.
func thresholdFlag(cmd *cobra.Command) *stats.Threshold {
	threshold := stats.DefaultThreshold
	cmd.Flags().Var(&threshold, "threshold", "the smallest change that matters")
	return &threshold
}

// finishComparison prints a result and returns the error for its exit status.
func finishComparison(cmd *cobra.Command, result *compare.Result, format string, strict bool) error {
	warn(cmd, result.Warnings)
	if err := render.Write(cmd.OutOrStdout(), format, result); err != nil {
		return err
	}
	return faultError(result.Fault(strict))
}

// interruptible lets Ctrl-C end work that may be waiting on standard input.
func interruptible(cmd *cobra.Command, work func() (*compare.Result, error)) (*compare.Result, error) {
	var result *compare.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
}
