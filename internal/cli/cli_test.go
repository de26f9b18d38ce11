package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
)

var update = flag.Bool("update", false, "rewrite the golden files in scripts, and the manual's sample output")

// The test binary doubles as acp-bench, and so as the subjects that it starts.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"acp-bench": func() { Main(catalog.Builtin) }, "any-program": anyProgram})
}

func TestScripts(t *testing.T) {
	project, err := filepath.Abs("../..")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { env.Setenv("PROJECT", project); return shareGoCache(env) },
		UpdateScripts:       *update,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status, "refused": refused},
		Condition: func(cond string) (bool, error) {
			if cond != "instrumented" {
				return false, errors.New("unknown condition " + cond)
			}
			return host.Instrumented() != "", nil
		},
	})
}

// status is the script command "status N program args...": exec, with the exit
// status asserted.
func status(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// refused is the script command "refused program args...", which must exit 2 with
// nothing on stdout. It adds the command and its stderr to the file refusals, for one cmp.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	status(ts, false, append([]string{"2"}, args...))
	if out := ts.ReadFile("stdout"); out != "" {
		ts.Fatalf("unexpected stdout: %s", out)
	}
	earlier, _ := os.ReadFile(ts.MkAbs("refusals")) // there is none at first
	entry := "$ " + strings.Join(args, " ") + "\n" + ts.ReadFile("stderr")
	ts.Check(os.WriteFile(ts.MkAbs("refusals"), append(earlier, entry...), 0o666))
}

// shareGoCache spares a script that runs Go the building of the standard library.
func shareGoCache(env *testscript.Env) error {
	out, err := goEnv()
	cache, flags, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	env.Setenv("GOCACHE", cache)
	env.Setenv("GOFLAGS", flags)
	return err
}

var goEnv = sync.OnceValues(exec.Command("go", "env", "GOCACHE", "GOFLAGS").Output)
