package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/serve"
	"github.com/acp-bench/acp-bench/transport"
	"github.com/acp-bench/acp-bench/transport/remote"
)

func serveCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve one strategy and codec, as a subject and as a small ACP agent",
		Long: `Serve speaks newline-delimited JSON-RPC on stdio until its input ends. With --listen
it serves WebSocket and HTTP instead, and prints its URL as the first line of stdout.`,
		Args: cobra.NoArgs,
	}
	strategy := choiceFlag(cmd, "strategy", "single", slices.Concat(cat.Axes().Strategies, matrix.References))
	codec := choiceFlag(cmd, "codec", "std", cat.Axes().Codecs)
	listen := cmd.Flags().String("listen", "", "a loopback `address`, such as 127.0.0.1:0")
	origins := cmd.Flags().StringArray("origin", nil, "with --listen, accept web pages from this `URL`, such as http://localhost:3000 (repeatable)")
	logFile := cmd.Flags().String("log", "", "add a protocol log of stdio to `file`")
	cmd.MarkFlagsMutuallyExclusive("listen", "log")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		contender := matrix.Contender{Strategy: *strategy, Codec: *codec}
		program := serve.Program{Name: "acp-bench " + contender.String(), Version: host.Version(), Shapes: cat.Own()}
		if program.Strategy, program.Codec, err = cat.Lookup(contender); err != nil {
			return err
		}
		if cmd.Flags().Changed("listen") {
			server := program.NewServer()
			for _, origin := range *origins {
				if err := server.AllowOrigin(origin); err != nil {
					return fmt.Errorf("--origin: %w", err)
				}
			}
			l, err := remote.Listen(*listen)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "http://%s/acp\n", l.Addr())
			return serve.Remote(cmd.Context(), server, l)
		}
		if len(*origins) > 0 {
			return errors.New("--origin needs --listen")
		}
		t := transport.Stdio()
		if *logFile != "" {
			log, err := os.OpenFile(*logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err != nil {
				return err
			}
			defer log.Close()
			t = transport.Logged(t, log)
		}
		return program.Serve(cmd.Context(), t)
	}
	return cmd
}
