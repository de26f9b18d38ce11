package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/render"
)

// planFlags adds the flags that say what to time: a selection, --preset,
// --payloads and --seed. The function that it returns reads them.
func planFlags(cmd *cobra.Command, defaultPreset string) func() (measure.Options, error) {
	sel := selectionFlags(cmd)
	preset := cmd.Flags().String("preset", defaultPreset, "the `name` of the cells to start from: quick, ci or full")
	payloads := cmd.Flags().StringArray("payloads", nil, "time recorded traffic from `file`; may be repeated")
	seed := cmd.Flags().Uint64("seed", 1, "seed of the payloads and of the order of turns")
	return func() (opts measure.Options, err error) {
		opts = measure.Options{Selection: *sel, Payloads: *payloads, Seed: *seed}
		opts.Preset, err = matrix.PresetNamed(*preset)
		return opts, err
	}
}

// outsideFlags adds --subject and --reference. The function that it returns reads them.
func outsideFlags(cmd *cobra.Command) func() ([]driver.Spec, error) {
	subjects := cmd.Flags().StringArray("subject", nil, "also check and rank the program `NAME=CMD`; may be repeated")
	references := cmd.Flags().StringArray("reference", nil, "also time the program `NAME=CMD`, unchecked and unranked; may be repeated")
	return func() ([]driver.Spec, error) {
		var specs []driver.Spec
		for i, text := range slices.Concat(*subjects, *references) {
			spec, err := driver.ParseSpec(text)
			if err != nil {
				return nil, err
			}
			spec.Reference = i >= len(*subjects)
			specs = append(specs, spec)
		}
		return specs, nil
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
