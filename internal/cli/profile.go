package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report"
)

func profileCommand(cat catalog.Catalog) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "Show where each strategy's time goes",
		Long: `Profile takes CPU and allocation profiles, and divides the time into stages. Unless a preset
or a selection says otherwise, it takes each strategy under std on a 1MB file.

A subject in another language runs under its own profiler: put {profile} in its command, where
the name of the file to write goes.`,
		Example: `  acp-bench profile --codec sonic --shape list
  acp-bench profile --path stdio --concurrency 64
  acp-bench profile --only-subjects --subject mine='python3 -m cProfile -o {profile} subject.py'
  acp-bench profile --out results/my-run`,
		Args: cobra.NoArgs,
	}
	options := subjectFlags(cmd, cat, new(revisions), "profile with `N` requests in flight, adding mutex and block profiles")
	out := cmd.Flags().String("out", "profiles", "the `folder` to save in; a run's folder has its reports updated")
	duration := cmd.Flags().Duration("duration", profile.DefaultDuration, "how long to sample each for")
	format := formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := options()
		if err != nil {
			return err
		}
		if *duration <= 0 {
			return errors.New("--duration must be more than zero, such as 3s")
		}
		how := profile.Options{Duration: *duration, Concurrency: opts.Concurrency}
		if !cmd.Flags().Changed("preset") {
			opts.Selection = profile.Narrow(opts)
		}
		opts.RepliesOnly = true
		plan, runner, err := newPlan(cmd, opts)
		if err != nil {
			return err
		}
		folder, err := profile.OpenFolder(*out, report.FlameSVG)
		if err != nil {
			return err
		}
		if hash, _ := host.Commit(); folder.Run != nil && folder.Run.Commit.Hash != hash {
			warn(cmd, []string{"the run was made with another build of acp-bench, so these profiles may not explain its numbers"})
		}
		summary, err := profile.Run(cmd.Context(), plan, runner, how, folder, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		if folder.Run != nil {
			kept, err := report.AddProfiles(*out, folder.Run, folder.Profiles)
			if err != nil {
				return err
			}
			if kept != nil {
				warn(cmd, []string{fmt.Sprintf("kept %s without the new profiles, not knowing how to make the same report again; to replace it, run %s",
					render.Join(kept, len(kept)), render.Command("acp-bench", "report", *out, "--out", *out))})
			}
		}
		warn(cmd, summary.Warnings)
		if err := render.Write(cmd.OutOrStdout(), *format, summary); err != nil {
			return err
		}
		return faultError(render.First(summary.Failures))
	}
	return cmd
}
