package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/track/calibrate"
)

func calibrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Find what the gate can detect on this machine, and which threshold to set",
		Long: `Calibrate runs the gate on identical and on deliberately slowed contenders, with and without
a busy process beside it. It takes about two minutes, and each of --gates adds about five.`,
		Args: cobra.NoArgs,
	}
	var opts calibrate.Options
	cmd.Flags().IntVar(&opts.Trials, "trials", 6, "one-cell gates on identical code; other experiments get a fifth as many, or 2")
	cmd.Flags().IntVar(&opts.Gates, "gates", 0, "whole gates on the ci preset, on identical code and again with one cell slowed")
	cmd.Flags().Uint64Var(&opts.Seed, "seed", 1, "seed of the payloads and of the order of turns")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if opts.Trials < 1 || opts.Gates < 0 {
			return errors.New("--trials must be at least 1, and --gates at least 0")
		}
		result, err := calibrate.Run(cmd.Context(), opts, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return render.Write(cmd.OutOrStdout(), *format, result)
	}
	return cmd
}
