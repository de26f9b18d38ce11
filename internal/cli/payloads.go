package cli

import (
	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
)

func payloadsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "payloads [FILE]...",
		Short: "Show the replies in recorded traffic, or list the generated shapes",
		Long: `Show the replies in recorded traffic, by method. A FILE is a protocol log, a
folder of logs or of plain JSON results, or - for standard input. No content is
printed. With no FILE, list the generated shapes.`,
		Example: `  acp-bench payloads acp.log
  acp-bench payloads to-agent.ndjson from-agent.ndjson --format json`,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if len(files) == 0 {
			return traffic.WriteShapes(cmd.OutOrStdout(), *format)
		}
		summary, err := traffic.Summarize(cmd.Context(), files, cmd.InOrStdin())
		if err != nil {
			return err
		}
		warn(cmd, summary.Warnings)
		return summary.Write(cmd.OutOrStdout(), *format)
	}
	return cmd
}
