package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/track/gate"
	"github.com/acp-bench/acp-bench/internal/track/gate/gobench"
)

// gateSides are the flags and arguments that say what a gate compares.
type gateSides struct {
	gate.Sides
	bench            gobench.Options
	shard            string
	build            string
	command          string
	baseCmd, headCmd string
}

func sidesFlags(flags *pflag.FlagSet) *gateSides {
	var s gateSides
	flags.StringVar(&s.Base.Rev, "base", "", "the git `revision` before the change")
	flags.StringVar(&s.Head.Rev, "head", "", "the git `revision` after the change (default: the working tree)")
	flags.StringArrayVar(&s.Base.Env, "base-env", nil, "build and run the base with `K=V` in its environment; may be repeated")
	flags.StringArrayVar(&s.Head.Env, "head-env", nil, "build and run the head with `K=V` in its environment; may be repeated")
	flags.StringVar(&s.bench.Pattern, "bench", "", "time the Go benchmarks that match `regexp`, in the packages named or ./...")
	flags.StringVar(&s.shard, "shard", "", "with --bench, time only part `I/N` of the benchmarks")
	flags.StringVar(&s.build, "build", "", "time the subject in this Go `package`")
	flags.StringVar(&s.command, "cmd", "", "time the subject that this `command` starts in each side's own copy")
	flags.StringVar(&s.Setup, "setup", "", "a shell `command` that prepares each side's copy, such as 'npm ci'")
	flags.StringVar(&s.baseCmd, "base-cmd", "", "in place of --base, the `command` of the subject before the change")
	flags.StringVar(&s.headCmd, "head-cmd", "", "with --base-cmd, the `command` of the subject after the change")
	return &s
}

// benchFlags are the flags that mean something for Go benchmarks.
var benchFlags = []string{
	"base", "head", "base-env", "head-env", "setup", "bench", "shard",
	"rounds", "budget", "strict", "threshold", "format", "seed", "timeout", "out",
}

// read takes the command's arguments, and refuses flags that do not go together.
func (s *gateSides) read(cmd *cobra.Command, args []string) (err error) {
	s.bench.Packages = args
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		s.bench.Packages, s.bench.Flags = args[:dash], args[dash:]
	}
	for _, setting := range slices.Concat(s.Base.Env, s.Head.Env) {
		if strings.Index(setting, "=") < 1 {
			return errors.New("--base-env and --head-env take K=V, such as GOTOOLCHAIN=go1.27.0")
		}
	}

	flags := cmd.Flags()
	var given []string
	for _, name := range []string{"bench", "build", "cmd", "base", "head", "setup"} {
		if flags.Changed(name) {
			given = append(given, name)
			if flags.Lookup(name).Value.String() == "" {
				return fmt.Errorf("--%s is empty; see %q", name, cmd.CommandPath()+" --help")
			}
		}
	}
	twoCommands := s.baseCmd != "" || s.headCmd != ""
	switch {
	case twoCommands && given != nil:
		return fmt.Errorf("--%s is for revisions, and cannot be used with --base-cmd and --head-cmd", given[0])
	case twoCommands && (s.baseCmd == "" || s.headCmd == ""), !twoCommands && s.Base.Rev == "":
		return errors.New("gate takes either --base REV, or both --base-cmd CMD and --head-cmd CMD")
	case slices.Index(given, "base") > 1:
		return fmt.Errorf("--%s and --%s each say what to time; give one of them", given[0], given[1])
	case s.bench.Pattern == "" && len(args) > 0:
		return fmt.Errorf("unexpected argument %q; packages, and flags for go test after --, go with --bench REGEXP", args[0])
	case s.bench.Pattern == "" && flags.Changed("shard"):
		return errors.New("--shard goes with --bench REGEXP")
	case s.bench.Pattern == "":
		return nil
	case len(s.bench.Packages) == 0:
		s.bench.Packages = []string{"./..."}
	}
	if flags.Changed("shard") {
		shard, err := measure.ParseShard(s.shard)
		if err != nil {
			return err
		}
		s.bench.Shard, s.bench.Shards = shard.Index, shard.Count
	}
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains(benchFlags, f.Name) {
			err = fmt.Errorf("--%s is for subjects, and cannot be used with --bench", f.Name)
		}
	})
	return err
}
