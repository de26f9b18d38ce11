package cli

import (
	"errors"
	"flag"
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
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status},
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

// shareGoCache spares a script that runs Go the building of the standard library.
func shareGoCache(env *testscript.Env) error {
	out, err := goEnv()
	cache, flags, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	env.Setenv("GOCACHE", cache)
	env.Setenv("GOFLAGS", flags)
	return err
}

var goEnv = sync.OnceValues(exec.Command("go", "env", "GOCACHE", "GOFLAGS").Output)
