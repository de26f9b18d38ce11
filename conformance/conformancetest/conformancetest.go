// Package conformancetest runs the conformance suite on a strategy from a Go test.
package conformancetest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/subject"
)

// subjectVar names the test in which a copy of the test binary is to be a subject.
const subjectVar = "ACP_BENCH_TEST_SUBJECT"

// Run checks strategy on every transport, in a subtest for each of codecs, or for
// each built-in codec if none is given. A failed required case fails the test,
// and a guarantee that the strategy does not give is logged.
//
// The subject is a copy of the test binary that runs only the calling test, as
// far as this call. So whatever comes before the call, in the test and in
// TestMain, runs again in each copy, and must print nothing to standard output.
func Run(t *testing.T, strategy peer.Strategy, codecs ...codec.Codec) {
	t.Helper()
	if len(codecs) == 0 {
		codecs = catalog.Builtin.Usable()
	}
	for _, c := range codecs {
		t.Run(c.Name(), func(t *testing.T) {
			switch os.Getenv(subjectVar) {
			case "":
				check(t)
			case t.Name():
				subject.Main(subject.Config{Name: t.Name(), Strategy: strategy, Codec: c})
			}
		})
	}
}

func check(t *testing.T) {
	t.Helper()
	exe, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	var transports []string
	for _, path := range matrix.Transports() {
		transports = append(transports, string(path))
	}
	findings, err := conformance.Check(t.Context(), conformance.Subject{
		Name:    t.Name(),
		Command: []string{exe, "-test.run=" + strings.Join(levels, "/")},
		// A race ends the subject at once, so that it is charged to its case.
		Env: []string{subjectVar + "=" + t.Name(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"},
	}, transports...)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		switch {
		case f.Status == conformance.Fail && f.Required:
			t.Errorf("%s on %s\nwhy: %s\n%s", f.Case, f.Transport, f.Why, f.Detail)
		case f.Status == conformance.Fail:
			t.Logf("%s on %s: %s No.", f.Case, f.Transport, f.Why)
		}
	}
}
