package suite_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
	"github.com/acp-bench/acp-bench/subject"
	"github.com/acp-bench/acp-bench/transport"
)

const roleVar = "ACP_BENCH_TEST_ROLE"

// The test binary doubles as each subject that the tests start.
func TestMain(m *testing.M) {
	switch kind, name, _ := strings.Cut(os.Getenv(roleVar), ":"); kind {
	case "builtin":
		exit(serveBuiltin(name))
	case "broken":
		exit(serveBroken(name))
	case "outside":
		exit(serveOutside(name))
	case "program":
		exit(serveProgram(name))
	}
	goleak.VerifyTestMain(m)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serveBuiltin fails if a goroutine outlives the subject, and so fails subject/stop.
func serveBuiltin(name string) (err error) {
	cfg := subject.Config{Name: name}
	strategy, codec, _ := strings.Cut(name, "/")
	if cfg.Strategy, cfg.Codec, err = catalog.Builtin.Lookup(matrix.Contender{Strategy: strategy, Codec: codec}); err != nil {
		return err
	}
	before := goleak.IgnoreCurrent()
	if err := subject.Serve(context.Background(), transport.Stdio(), cfg); err != nil {
		return err
	}
	return goleak.Find(before)
}

func child(t *testing.T, kind, name string) driver.Spec {
	t.Helper()
	exe, err := os.Executable()
	require.NoError(t, err)
	spec := driver.Spec{
		Contender: matrix.Contender{Strategy: name, Codec: matrix.NoCodec},
		Command:   []string{exe},
		Env:       []string{roleVar + "=" + kind + ":" + name, "GORACE=halt_on_error=1 atexit_sleep_ms=0"},
	}
	if kind == "outside" || kind == "program" {
		spec.Codec = matrix.OwnCodec
	}
	if kind == "program" {
		spec.Program = new(driver.Program)
	}
	return spec
}

func checkAll(t *testing.T, spec driver.Spec, paths ...matrix.Path) []record.Finding {
	t.Helper()
	findings, err := suite.Run(t.Context(), spec, paths, suite.All)
	require.NoError(t, err)
	return findings
}

// checkOnly plays the cases named, with a timeout of its own unless that is zero.
func checkOnly(t *testing.T, spec driver.Spec, path matrix.Path, timeout time.Duration, names ...string) []record.Finding {
	t.Helper()
	spec.Timeout = timeout
	findings, err := suite.Run(t.Context(), spec, []matrix.Path{path}, func(name string) bool { return slices.Contains(names, name) })
	require.NoError(t, err)
	return findings
}

// failures returns the details of the required cases that failed, by case.
func failures(findings []record.Finding) map[string]string {
	failed := map[string]string{}
	for _, f := range findings {
		if f.Required && f.Status == record.Fail {
			failed[f.Case] = f.Detail
		}
	}
	return failed
}

// requireFailures asserts that just the cases in want failed, each with a detail
// that matches its pattern.
func requireFailures(t *testing.T, want map[string]string, findings []record.Finding) {
	t.Helper()
	got := failures(findings)
	for name, pattern := range want {
		require.Contains(t, got, name, "it should have failed")
		require.Regexp(t, "(?s)"+pattern, got[name], name)
		delete(got, name)
	}
	require.Empty(t, got, "these should have passed")
}

func find(t *testing.T, findings []record.Finding, transport, name string) record.Finding {
	t.Helper()
	for _, f := range findings {
		if f.Transport == transport && f.Case == name {
			return f
		}
	}
	require.Failf(t, "missing finding", "%s on %s", name, transport)
	return record.Finding{}
}
