package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
)

// planFlags adds the flags that say what to time: a selection, --preset,
// --payloads, --side, --seed, --placement and [admissionFlags]. The function that it returns reads them.
func planFlags(cmd *cobra.Command, cat catalog.Catalog, defaultPreset string) func() (measure.Options, error) {
	opts := measure.Options{Own: cat.Own()}
	sel := selectionFlags(cmd, cat.Axes())
	preset := cmd.Flags().String("preset", defaultPreset, "the `name` of the cells to start from: quick, ci or full")
	cmd.Flags().StringArrayVar(&opts.Payloads.Files, "payloads", nil, "time recorded traffic from `file`; may be repeated")
	sideFlag(cmd, &opts.Payloads.Side)
	cmd.Flags().Uint64Var(&opts.Seed, "seed", 1, "seed of the payloads and of the order of turns")
	placement := choiceFlag(cmd, "placement", "one-cpu", []string{"one-cpu", "free"})
	cmd.Flag("placement").Usage = "where driver and subject run in a round trip: one-cpu, which is steadier, or free"
	admission := admissionFlags(cmd)
	return func() (_ measure.Options, err error) {
		if cmd.Flags().Changed("side") && opts.Payloads.Files == nil {
			return opts, errors.New("--side chooses among recorded messages; name a log with --payloads too")
		}
		if opts.Admission, err = admission(); err != nil {
			return opts, err
		}
		opts.Selection, opts.Free = *sel, *placement == "free"
		opts.Preset, err = matrix.PresetNamed(*preset, cat.Axes())
		return opts, err
	}
}

// subjectFlags is [planFlags] with --subject, --reference, --only-subjects and --concurrency.
// The subjects of revs come first.
func subjectFlags(cmd *cobra.Command, cat catalog.Catalog, revs *revisions, concurrencyUsage string) func() (measure.Options, error) {
	options := planFlags(cmd, cat, "quick")
	subjects := cmd.Flags().StringArray("subject", nil, "also check and rank the program `NAME=CMD`; may be repeated")
	references := cmd.Flags().StringArray("reference", nil, "also time the program `NAME=CMD`, unchecked and unranked; may be repeated")
	only := cmd.Flags().Bool("only-subjects", false, "leave out the built-in contenders; the first --subject is the baseline")
	n := cmd.Flags().Int("concurrency", 0, concurrencyUsage)
	return func() (measure.Options, error) {
		revised, err := revs.subjects()
		if err != nil {
			return measure.Options{}, err
		}
		subjects, only := slices.Concat(revised, *subjects), *only || revised != nil
		opts, err := options()
		if opts.Concurrency = *n; cmd.Flags().Changed("concurrency") && (*n < 1 || *n > stress.MaxConcurrency) {
			return opts, fmt.Errorf("--concurrency must be from 1 to %d", stress.MaxConcurrency)
		}
		switch opts.OnlyOutside = only; {
		case only && len(subjects) == 0:
			return opts, errors.New("--only-subjects needs a --subject NAME=CMD for each program to rank")
		case only && len(opts.Selection.Strategies)+len(opts.Selection.Codecs) > 0:
			warn(cmd, []string{"--strategy and --codec choose among built-in contenders, and have no effect with --only-subjects"})
		case len(opts.Known) > 0 && len(subjects) == 0:
			warn(cmd, []string{"--expect has no effect without --subject: a built-in contender must pass the whole suite"})
		}
		if err == nil {
			opts.Outside, err = driver.ParseSpecs(slices.Concat(subjects, *references))
		}
		for i := range opts.Outside {
			opts.Outside[i].Reference = i >= len(subjects)
		}
		return opts, err
	}
}

// newPlan finds whatever is wrong with opts or with this build, and gives the warnings.
func newPlan(cmd *cobra.Command, opts measure.Options) (*measure.Plan, measure.Runner, error) {
	runner, err := measure.NewTimer(measure.Timing{Effort: opts.Preset.Effort, Seed: opts.Seed, Free: opts.Free})
	if err != nil {
		return nil, nil, err
	}
	plan, err := measure.NewPlan(cmd.Context(), opts)
	if err == nil {
		warn(cmd, plan.Warnings)
	}
	return plan, runner, err
}
