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
	"github.com/acp-bench/acp-bench/internal/render"
)

// planFlags adds the flags that say what to time: a selection, --preset,
// --payloads and --seed. The function that it returns reads them.
func planFlags(cmd *cobra.Command, cat catalog.Catalog, defaultPreset string) func() (measure.Options, error) {
	sel := selectionFlags(cmd, cat.Axes())
	preset := cmd.Flags().String("preset", defaultPreset, "the `name` of the cells to start from: quick, ci or full")
	payloads := cmd.Flags().StringArray("payloads", nil, "time recorded traffic from `file`; may be repeated")
	seed := cmd.Flags().Uint64("seed", 1, "seed of the payloads and of the order of turns")
	return func() (opts measure.Options, err error) {
		opts = measure.Options{Selection: *sel, Payloads: *payloads, Seed: *seed}
		opts.Preset, err = matrix.PresetNamed(*preset, cat.Axes())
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

// outsideFlags adds --subject and --reference. The function that it returns reads them.
func outsideFlags(cmd *cobra.Command) func() ([]driver.Spec, error) {
	subjects := cmd.Flags().StringArray("subject", nil, "also check and rank the program `NAME=CMD`; may be repeated")
	references := cmd.Flags().StringArray("reference", nil, "also time the program `NAME=CMD`, unchecked and unranked; may be repeated")
	return func() ([]driver.Spec, error) {
		specs, err := driver.ParseSpecs(slices.Concat(*subjects, *references))
		for i := range specs {
			specs[i].Reference = i >= len(*subjects)
		}
		return specs, err
	}
}

// concurrencyFlag adds --concurrency. The function that it returns reads it, as 0 if it is absent.
func concurrencyFlag(cmd *cobra.Command, usage string) func() (int, error) {
	n := cmd.Flags().Int("concurrency", 0, usage)
	return func() (int, error) {
		if cmd.Flags().Changed("concurrency") && (*n < 1 || *n > stress.MaxConcurrency) {
			return 0, fmt.Errorf("--concurrency must be from 1 to %d", stress.MaxConcurrency)
		}
		return *n, nil
	}
}

func warn(cmd *cobra.Command, warnings []string) {
	for _, w := range warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "acp-bench: warning: %s\n", render.Text(w))
	}
}
