package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/measure/replay"
)

// replayFlags adds --replay and --allow. The function that it returns reads the log,
// or returns nil if there is none. hasProgram says whether the user named one to time.
func replayFlags(cmd *cobra.Command, example string) func(hasProgram bool) (*replay.Replay, error) {
	flags := cmd.Flags()
	files := flags.StringArray("replay", nil, "time any ACP agent or MCP server on the client's requests in this log `file`; may be repeated")
	allowed := flags.StringArray("allow", nil, "with --replay, also send the method or tool of this `name`, thousands of times; may be repeated")
	return func(hasProgram bool) (*replay.Replay, error) {
		switch {
		case *files == nil && *allowed != nil:
			return nil, errors.New("--allow goes with --replay FILE")
		case *files == nil:
			return nil, nil
		case !hasProgram:
			return nil, fmt.Errorf("--replay needs a program to send the requests to, as in %s", example)
		}
		for _, name := range []string{"payloads", "side", "path", "shape", "size", "strategy", "codec", "concurrency", "shard", "expect"} {
			if flags.Changed(name) {
				return nil, fmt.Errorf("--%s cannot be used with --replay, which times what the log holds, on stdio", name)
			}
		}
		r, err := replay.Read(cmd.Context(), *files, *allowed, cmd.InOrStdin())
		if err == nil {
			warn(cmd, r.Warnings)
		}
		return r, err
	}
}
