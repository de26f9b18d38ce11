package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// sidesFlags adds the flags that say what a gate compares. The function that it returns
// reads them and the arguments, and refuses any that do not go together.
func sidesFlags(cmd *cobra.Command, g *gate.Gate) func(args []string) error {
	flags := cmd.Flags()
	flags.StringVar(&g.Base.Rev, "base", "", "the git `revision` before the change")
	flags.StringVar(&g.Head.Rev, "head", "", "the git `revision` after the change (default: the working tree)")
	flags.StringArrayVar(&g.Base.Env, "base-env", nil, "build and run the base with `K=V` in its environment; may be repeated")
	flags.StringArrayVar(&g.Head.Env, "head-env", nil, "build and run the head with `K=V` in its environment; may be repeated")
	flags.StringVar(&g.Bench.Pattern, "bench", "", "time the Go benchmarks that match `regexp`, in the packages named or ./...")
	flags.StringVar(&g.Build, "build", "", "time the subject in this Go `package`")
	flags.StringVar(&g.Setup, "setup", "", "a shell `command` that prepares each side's copy, such as 'npm ci'")
	shard := flags.String("shard", "", "with --bench, time only part `I/N` of the benchmarks")
	command := flags.String("cmd", "", "time the subject that this `command` starts in each side's own copy")
	baseCmd := flags.String("base-cmd", "", "in place of --base, the `command` of the subject before the change")
	headCmd := flags.String("head-cmd", "", "with --base-cmd, the `command` of the subject after the change")

	return func(args []string) (err error) {
		var given []string
		for _, name := range []string{"bench", "build", "cmd", "base", "head", "setup"} {
			if flags.Changed(name) {
				given = append(given, name)
				if flags.Lookup(name).Value.String() == "" {
					return fmt.Errorf(`--%s is empty; see "%s --help"`, name, cmd.CommandPath())
				}
			}
		}
		switch {
		case slices.ContainsFunc(slices.Concat(g.Base.Env, g.Head.Env), func(s string) bool { return strings.Index(s, "=") < 1 }):
			return errors.New("--base-env and --head-env take K=V, such as GOTOOLCHAIN=go1.27.0")
		case *baseCmd+*headCmd != "" && given != nil:
			return fmt.Errorf("--%s is for revisions, and cannot be used with --base-cmd and --head-cmd", given[0])
		case g.Base.Rev == "" && (*baseCmd == "" || *headCmd == ""):
			return errors.New("gate takes either --base REV, or both --base-cmd CMD and --head-cmd CMD")
		case slices.Index(given, "base") > 1:
			return fmt.Errorf("--%s and --%s each say what to time; give one of them", given[0], given[1])
		case g.Bench.Pattern != "":
			return readBench(cmd, g, args, *shard)
		case len(args) > 0:
			return fmt.Errorf("unexpected argument %q; packages, and flags for go test after --, go with --bench REGEXP", args[0])
		case flags.Changed("shard"):
			return errors.New("--shard goes with --bench REGEXP")
		}
		g.Old, g.New = mask.Line(*baseCmd), mask.Line(*headCmd) // or else the copies give their names
		for side, line := range []string{*baseCmd, *headCmd} {
			if line = cmp.Or(line, *command); line != "" && err == nil {
				g.Commands[side], err = driver.SplitCommand(line)
			}
		}
		return err
	}
}

// benchFlags are the flags that mean something for Go benchmarks.
var benchFlags = []string{
	"base", "head", "base-env", "head-env", "setup", "bench", "shard",
	"rounds", "budget", "strict", "threshold", "format", "seed", "timeout", "out",
}

func readBench(cmd *cobra.Command, g *gate.Gate, args []string, shard string) (err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, g.Bench.Flags = args[:dash], args[dash:]
	}
	if g.Bench.Packages = args; len(args) == 0 {
		g.Bench.Packages = []string{"./..."}
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(benchFlags, f.Name) {
			err = fmt.Errorf("--%s is for subjects, and cannot be used with --bench", f.Name)
		} else if f.Name == "shard" && err == nil {
			g.Bench.Shard, err = measure.ParseShard(shard)
		}
	})
	return err
}
