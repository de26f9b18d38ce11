package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/render"
)

func payloadsCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "payloads [FILE]...",
		Short: "Show what recorded traffic holds, or list the generated shapes",
		Long: `Show the replies, notifications and requests in recorded traffic, by method. A
FILE is a protocol log, a folder of logs or of plain JSON results, or - for standard
input. No content is printed. With no FILE, list the generated shapes.`,
		Example: `  acp-bench payloads acp.log
  acp-bench payloads to-agent.ndjson from-agent.ndjson --format json`,
	}
	var side traffic.Side
	sideFlag(cmd, &side)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if len(files) == 0 && side != 0 {
			return errors.New("--side chooses among recorded messages; name a log too")
		}
		if len(files) == 0 {
			return render.Write(cmd.OutOrStdout(), *format, shapeList{cat.Shapes})
		}
		summary, err := traffic.Recording{Files: files, Side: side}.Summarize(cmd.Context(), cmd.InOrStdin())
		if err != nil {
			return err
		}
		warn(cmd, summary.Warnings)
		return render.Write(cmd.OutOrStdout(), *format, summary)
	}
	return cmd
}

func sideFlag(cmd *cobra.Command, side *traffic.Side) {
	cmd.Flags().Var(side, "side", "take only the recorded messages that this side sent (default both)")
}

type shapeList struct {
	Shapes []payloads.Shape `json:"shapes"`
}

func (l shapeList) Doc() render.Doc {
	t := render.Table{Head: []string{"shape", "result of", "holds"}, Keys: 3}
	for _, s := range l.Shapes {
		t.Add(string(s.Name), cmp.Or(s.Method, "(untyped)"), s.Words)
	}
	return render.Doc{t, render.Say("Each comes in any size from %s to %s. Name a log to see what it holds instead.", matrix.MinSize, matrix.MaxSize)}
}
