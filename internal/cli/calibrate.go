package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/track/calibrate"
)

func calibrateCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Find what the gate can detect on this machine, and which threshold to set",
		Long: `Calibrate runs the gate on identical and on deliberately slowed contenders, with and without
a busy process beside it. It takes about two minutes.`,
		Example: `  acp-bench calibrate
  acp-bench calibrate --only identical,threshold --trials 100 --threshold 5%
  acp-bench calibrate --subject 'python3 subject.py' --shape list --size 1MB --threshold 3% --slowdown 10% --budget 15s`,
		Args: cobra.NoArgs,
	}
	opts, flags := calibrate.Defaults, cmd.Flags()
	flags.IntVar(&opts.Trials, "trials", opts.Trials, "one-cell gates on identical code and at the threshold; without --only, other experiments get a fifth as many, or 2")
	flags.Var(&listValue{set: func(names []string) (err error) {
		opts.Only, err = matrix.Choose("experiment", names, calibrate.Parts)
		return err
	}}, "only", "do just these of "+strings.Join(calibrate.Parts, ", "))
	flags.Uint64Var(&opts.Seed, "seed", opts.Seed, "seed of the payloads and of the order of turns")
	subject := flags.String("subject", "", "the `command` of your own subject, to time on stdio")
	var shapes []string
	for _, shape := range cat.Axes().Shapes {
		shapes = append(shapes, string(shape))
	}
	shape := choiceFlag(cmd, "shape", string(opts.Shape), shapes)
	size := flags.String("size", opts.Size.String(), "the `size` of the one cell")
	flags.Var(&opts.Threshold, "threshold", "the threshold of the one-cell gates")
	flags.Var(&opts.Slowdown, "slowdown", "the extra work that they are to catch")
	flags.DurationVar(&opts.Budget, "budget", opts.Budget, "the budget of each")
	admission, format := admissionFlags(cmd), formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		switch {
		case opts.Trials < 1:
			return errors.New("--trials must be at least 1")
		case opts.Threshold == 0 || opts.Slowdown == 0:
			return errors.New("--threshold and --slowdown must be above zero")
		case flags.Changed("subject") && slices.Contains(opts.Only, "garbage"):
			return errors.New("garbage is for the built-in contenders, and cannot be used with --subject")
		case flags.Changed("subject"):
			if opts.Subject, err = driver.SplitCommand(*subject); err != nil {
				return err
			}
		}
		opts.Shape = matrix.Shape(*shape)
		if own := cat.Own(); len(own) > 0 && opts.Subject == nil && !flags.Changed("shape") {
			opts.Shape = own[0].Name
		}
		if opts.Size, err = matrix.ParseSize(*size); err != nil {
			return err
		}
		if opts.Admission, err = admission(); err != nil {
			return err
		}
		calibration, err := calibrate.Run(cmd.Context(), cat, opts, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return render.Write(cmd.OutOrStdout(), *format, calibration)
	}
	return cmd
}
