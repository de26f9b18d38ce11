package cli

import (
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
// --payloads and --seed. The function that it returns reads them.
func planFlags(cmd *cobra.Command, cat catalog.Catalog, defaultPreset string) func() (measure.Options, error) {
	var opts measure.Options
	sel := selectionFlags(cmd, cat.Axes())
	preset := cmd.Flags().String("preset", defaultPreset, "the `name` of the cells to start from: quick, ci or full")
	cmd.Flags().StringArrayVar(&opts.Payloads, "payloads", nil, "time recorded traffic from `file`; may be repeated")
	cmd.Flags().Uint64Var(&opts.Seed, "seed", 1, "seed of the payloads and of the order of turns")
	return func() (_ measure.Options, err error) {
		opts.Selection = *sel
		opts.Preset, err = matrix.PresetNamed(*preset, cat.Axes())
		return opts, err
	}
}

// fieldFlags is [planFlags] with --subject, --reference and --concurrency.
func fieldFlags(cmd *cobra.Command, cat catalog.Catalog, concurrencyUsage string) func() (measure.Options, error) {
	options := planFlags(cmd, cat, "quick")
	subjects := cmd.Flags().StringArray("subject", nil, "also check and rank the program `NAME=CMD`; may be repeated")
	references := cmd.Flags().StringArray("reference", nil, "also time the program `NAME=CMD`, unchecked and unranked; may be repeated")
	n := cmd.Flags().Int("concurrency", 0, concurrencyUsage)
	return func() (measure.Options, error) {
		opts, err := options()
		if opts.Concurrency = *n; cmd.Flags().Changed("concurrency") && (*n < 1 || *n > stress.MaxConcurrency) {
			return opts, fmt.Errorf("--concurrency must be from 1 to %d", stress.MaxConcurrency)
		}
		if err == nil {
			opts.Outside, err = driver.ParseSpecs(slices.Concat(*subjects, *references))
		}
		for i := range opts.Outside {
			opts.Outside[i].Reference = i >= len(*subjects)
		}
		return opts, err
	}
}

// newPlan finds whatever is wrong with opts or with this build, and gives the warnings.
func newPlan(cmd *cobra.Command, opts measure.Options) (*measure.Plan, measure.Rig, error) {
	rig, err := measure.NewRig(opts.Preset.Effort, opts.Seed)
	if err != nil {
		return nil, nil, err
	}
	plan, err := measure.NewPlan(cmd.Context(), opts)
	if err == nil {
		warn(cmd, plan.Warnings)
	}
	return plan, rig, err
}
