package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

func checkCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the correctness suite, and time nothing",
		Long: `Check tests that every request gets exactly one valid reply, whatever its handler does.
It takes every strategy and codec on stdio unless told otherwise; shapes and sizes play
no part. It exits 1 if a required case fails, or if one listed in --expect passes.`,
		Example: `  acp-bench check --path stdio,ws,http,memory
  acp-bench check --subject mine='python3 subject.py' --format expect > known.txt
  acp-bench check --subject mine='python3 subject.py' --expect known.txt --junit suite.xml`,
		Args: cobra.NoArgs,
	}
	sel := selectionFlags(cmd, cat.Axes())
	flags := cmd.Flags()
	named := flags.StringArray("subject", nil, "check only the program `NAME=CMD`; may be repeated")
	readAdmission := admissionFlags(cmd)
	junitFile := flags.String("junit", "", "also write JUnit XML to `file`")
	format := formatFlag(cmd, "junit", "expect")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		specs, err := subjectsToCheck(cmd, cat, *named, *sel)
		if err != nil {
			return err
		}
		admission, err := readAdmission()
		if err != nil {
			return err
		}
		var junit *os.File
		if *junitFile != "" {
			if junit, err = check.CreateJUnit(*junitFile, cmd.Flag("expect").Value.String()); err != nil {
				return err
			}
			defer junit.Close()
		}

		found, err := check.Each(cmd.Context(), specs, io.Discard, func(ctx context.Context, spec driver.Spec) ([]conformance.Finding, error) {
			spec.Timeout = admission.Timeout
			return check.Suite(ctx, spec, sel.Paths)
		})
		if err != nil {
			return err
		}
		results := check.Judge(slices.Concat(found...), admission.Known)
		warn(cmd, results.Warnings())
		err = results.Write(cmd.OutOrStdout(), *format)
		if junit != nil {
			err = errors.Join(err, results.Write(junit, "junit"), junit.Close())
		}
		switch {
		case err != nil:
			return err
		case results.Empty():
			return errors.New("nothing was checked: no subject offers a path that was chosen; try --path stdio")
		case results.Problem() != "" && *format != "expect": // there, failures are what was asked for
			return fmt.Errorf("the check %w: %s", errFailed, results.Problem())
		}
		return nil
	}
	return cmd
}

// subjectsToCheck returns those named or, if there are none, the built-in
// contenders that sel chooses.
func subjectsToCheck(cmd *cobra.Command, cat catalog.Catalog, named []string, sel matrix.Selection) ([]driver.Spec, error) {
	if len(named) > 0 {
		if len(sel.Strategies)+len(sel.Codecs) > 0 {
			warn(cmd, []string{"--strategy and --codec have no effect with --subject, which checks only the subjects named"})
		}
		return driver.ParseSpecs(named)
	}
	full, _ := matrix.PresetNamed("full", cat.Axes()) // it exists
	specs, left, err := check.Builtins(full, sel)
	warn(cmd, lists.Map(left, func(e record.Exclusion) string { return fmt.Sprintf("%s is left out: %s", e.Contender, e.Reason) }))
	return specs, err
}
