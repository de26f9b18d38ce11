package cli

import (
	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/track/history"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [DIR]",
		Short: "Find steps and drift in stored runs",
		Long: `History follows each contender's ratio to a reference timed in the same run, over the runs
under DIR (by default, ` + record.ResultsDir + `). The exit status is 1 if a ratio is still worse in the newest run.`,
		Args: cobra.MaximumNArgs(1),
	}
	threshold, format := thresholdFlag(cmd), formatFlag(cmd)
	last := cmd.Flags().Uint16("last", 0, "use only the newest `N` runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := record.ResultsDir
		if len(args) > 0 {
			dir = args[0]
		}
		h, err := history.Load(dir, *threshold, int(*last))
		if err != nil {
			return err
		}
		warn(cmd, h.Warnings)
		if err := render.Write(cmd.OutOrStdout(), *format, h); err != nil {
			return err
		}
		return faultError(h.Fault())
	}
	return cmd
}
