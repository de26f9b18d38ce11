package check

import (
	"fmt"
	"os"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// Subjects returns those named as NAME=CMD or, if there are none, the built-in
// contenders that sel chooses.
func Subjects(named []string, sel matrix.Selection) (specs []driver.Spec, warnings []string, err error) {
	if len(named) == 0 {
		return builtins(sel)
	}
	if len(sel.Strategies)+len(sel.Codecs) > 0 {
		warnings = append(warnings, "--strategy and --codec have no effect with --subject, which checks only the subjects named")
	}
	for _, text := range named {
		spec, err := driver.ParseSpec(text)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(specs, func(s driver.Spec) bool { return s.Contender == spec.Contender }) {
			return nil, nil, fmt.Errorf("two subjects are named %q; give each its own name", spec.Strategy)
		}
		specs = append(specs, spec)
	}
	return specs, warnings, nil
}

func builtins(sel matrix.Selection) (specs []driver.Spec, warnings []string, err error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	full, err := matrix.PresetNamed("full")
	if err != nil {
		return nil, nil, err
	}
	for _, c := range full.Contenders(sel) {
		switch err := catalog.Unavailable(c.Codec); {
		case err == nil:
			specs = append(specs, driver.Builtin(exe, c))
		case len(sel.Codecs) > 0:
			return nil, nil, err
		default:
			warnings = append(warnings, fmt.Sprintf("%s is left out: %v", c, err))
		}
	}
	return specs, warnings, nil
}
