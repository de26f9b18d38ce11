package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/measure/replay"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report"
)

func runCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Check the strategies, time those that pass, and compare them",
		Long: `Run puts every contender through the correctness suite, times those that pass against
each other, prints the answer, and writes a run folder. It exits 1 if any failed.`,
		Example: `  acp-bench run
  acp-bench run --codec std --shape file --size 1KB,1MB
  acp-bench run --path stdio --subject mine='python3 subject.py'
  acp-bench run --replay mcp.log --subject mine='node server.js'
  acp-bench run --rev old=main --rev new=my-branch --cmd 'python3 subject.py'
  acp-bench run --only-subjects --subject old='node old.js' --subject new='node new.js' --expect known.txt`,
		Args: cobra.NoArgs,
	}
	revs := revisionFlags(cmd)
	options := subjectFlags(cmd, cat, revs, "also measure under load, with `N` requests in flight")
	readReplay := replayFlags(cmd, "--subject mine='node server.js'")
	flags := cmd.Flags()
	rounds := flags.Int("rounds", 10, "samples to take of each contender in each cell")
	out := flags.String("out", "", "the run's `folder`, new or empty (default: a new one under results)")
	shard := flags.String("shard", "", "time only part `I/N` of the cells")
	format, details := formatFlag(cmd), detailsFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		if opts.Rounds = *rounds; opts.Rounds < 1 {
			return errors.New("--rounds must be at least 1")
		}
		if flags.Changed("shard") {
			if opts.Shard, err = measure.ParseShard(*shard); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(opts.Outside, profile.HasOwn) {
			return fmt.Errorf("%s is for the command profile; a subject is timed without its profiler", profile.Placeholder)
		}
		recorded, err := readReplay(len(opts.Outside) > 0 && !opts.Outside[0].Reference)
		if err != nil {
			return err
		}
		dir, err := record.Reserve(*out, time.Now())
		if err != nil {
			return err
		}
		removeCopies, err := revs.place(cmd, opts.Outside)
		if err != nil {
			return err
		}
		defer removeCopies()
		run, err := takeRun(cmd, opts, recorded)
		if err != nil {
			return err
		}
		warn(cmd, run.Warnings)
		run.Warnings = nil // a report shows only what the stored run holds
		run.Command = commandLine(cmd, "out", "format", "details")
		return publish(cmd, run, dir, *format, *details)
	}
	return cmd
}

// takeRun times the subjects on payloads or, if recorded is not nil, on its requests.
func takeRun(cmd *cobra.Command, opts measure.Options, recorded *replay.Replay) (*record.Run, error) {
	if recorded != nil {
		return recorded.Run(cmd.Context(), opts, cmd.ErrOrStderr())
	}
	plan, runner, err := newPlan(cmd, opts)
	if err != nil {
		return nil, err
	}
	return plan.Run(cmd.Context(), runner, cmd.ErrOrStderr())
}

// publish prints a run even if it cannot be saved, so that it is not lost.
func publish(cmd *cobra.Command, run *record.Run, dir, format string, details bool) error {
	saveErr := record.Write(dir, run, func(dir string) error { return report.Save(dir, run, report.Options{}) })
	printErr := report.Write(cmd.OutOrStdout(), format, run, report.Options{}, details)
	if readerLeft(printErr) {
		printErr = nil
	}
	if err := errors.Join(saveErr, printErr); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nSaved in %s; open report.html there.\n", dir)
	if i := slices.IndexFunc(run.Excluded, func(e record.Exclusion) bool { return e.Failed }); i >= 0 {
		return fmt.Errorf("%s %w and was left out: %s", run.Excluded[i].Contender, errFailed, run.Excluded[i].Reason)
	}
	return nil
}

// commandLine returns the words that repeat cmd, without the flags named.
func commandLine(cmd *cobra.Command, without ...string) []string {
	words := []string{cmd.Root().Name(), cmd.Name()}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if many, ok := f.Value.(pflag.SliceValue); ok {
			values = many.GetSlice()
		}
		for _, value := range values {
			switch {
			case slices.Contains(without, f.Name):
			case f.NoOptDefVal == "":
				words = append(words, "--"+f.Name, value)
			case f.NoOptDefVal == value: // a switch takes no next word
				words = append(words, "--"+f.Name)
			default:
				words = append(words, "--"+f.Name+"="+value)
			}
		}
	})
	return words
}
