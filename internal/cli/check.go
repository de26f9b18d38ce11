package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
)

func checkCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run the correctness suite, and time nothing",
		Long: `Check tests that every request gets exactly one valid reply, whatever its handler does.
It takes every strategy and codec on stdio unless told otherwise; shapes and sizes play
no part. It exits 1 if a required case fails, or if one listed in --expect passes.

With --program it checks any ACP agent or MCP server over stdio, as it is. That plays
only the cases that need no handler, and never starts a prompt or calls a tool.`,
		Example: `  acp-bench check --program mine='node server.js'
  acp-bench check --path stdio,ws,http,memory
  acp-bench check --subject mine='python3 subject.py' --case 'nan|wire/params'
  acp-bench check --subject mine='python3 subject.py' --format expect > known.txt
  acp-bench check --subject mine='python3 subject.py' --expect known.txt --junit suite.xml`,
		Args: cobra.NoArgs,
	}
	sel := selectionFlags(cmd, cat.Axes())
	flags := cmd.Flags()
	named := flags.StringArray("subject", nil, "check only the subject `NAME=CMD`; may be repeated")
	programs := flags.StringArray("program", nil, "check only the ACP agent or MCP server `NAME=CMD`; may be repeated")
	pattern := flags.String("case", "", "play only the cases whose names match `regexp`")
	readAdmission := admissionFlags(cmd)
	junitFile := flags.String("junit", "", "also write JUnit XML to `file`")
	format := formatFlag(cmd, "junit", "expect")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		chosen, err := regexp.Compile(*pattern)
		if err != nil {
			return fmt.Errorf("--case: %w", err)
		}
		specs, err := subjectsToCheck(cmd, cat, *named, *programs, *sel)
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

		found, err := check.Each(cmd.Context(), specs, io.Discard, func(ctx context.Context, spec driver.Spec) ([]record.Finding, error) {
			spec.Timeout = admission.Timeout
			return suite.Run(ctx, spec, sel.Paths, chosen.MatchString)
		})
		if err != nil {
			return err
		}
		findings := check.Judge(slices.Concat(found...), admission.Known)
		warn(cmd, findings.Warnings())
		err = findings.Write(cmd.OutOrStdout(), *format)
		if junit != nil {
			err = errors.Join(err, findings.Write(junit, "junit"), junit.Close())
		}
		switch {
		case err != nil:
			return err
		case findings.Empty() && *pattern != "":
			return fmt.Errorf("nothing was checked: no case that matches %q can be asked here; docs/suite.md lists the cases", *pattern)
		case findings.Empty():
			return errors.New("nothing was checked: no subject offers a path that was chosen; try --path stdio")
		case findings.Problem() != "" && *format != "expect": // there, failures are what was asked for
			return fmt.Errorf("the check %w: %s", errFailed, findings.Problem())
		}
		return nil
	}
	return cmd
}

// subjectsToCheck returns those named or, if there are none, the built-in
// contenders that sel chooses.
func subjectsToCheck(cmd *cobra.Command, cat catalog.Catalog, subjects, programs []string, sel matrix.Selection) ([]driver.Spec, error) {
	if len(subjects)+len(programs) == 0 {
		full, _ := matrix.PresetNamed("full", cat.Axes()) // it exists
		specs, left, err := check.Builtins(full, sel)
		for _, e := range left {
			warn(cmd, []string{fmt.Sprintf("%s is left out: %s", e.Contender, e.Reason)})
		}
		return specs, err
	}
	if len(sel.Strategies)+len(sel.Codecs) > 0 {
		warn(cmd, []string{"--strategy and --codec have no effect with --subject or --program, which check only those named"})
	}
	specs, err := driver.ParseSpecs(slices.Concat(subjects, programs))
	for i := len(subjects); i < len(specs); i++ {
		specs[i].Program = new(driver.Program) // the suite finds out the rest
	}
	return specs, err
}
