package conformance_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/conformance"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

var transports = []string{"stdio", "ws", "http", "memory"}

// By default each pair takes one transport, such that every strategy and every
// codec meets all four; the race detector is so slow that it gets four pairs.
// ACP_BENCH_FULL=1 runs all 64.
func TestBuiltinsPass(t *testing.T) {
	for i, strategy := range catalog.Builtin.Axes().Strategies {
		for j, codec := range catalog.Builtin.Axes().Codecs {
			on := transports
			if os.Getenv("ACP_BENCH_FULL") != "1" {
				on = []string{transports[(i+j)%4]}
				if host.Instrumented() == "race" {
					if on = transports[i : i+1]; i != j {
						continue
					}
				}
			}
			t.Run(strategy+"/"+codec, func(t *testing.T) {
				t.Parallel()
				if err := catalog.Unavailable(codec); err != nil {
					t.Skip(err)
				}
				findings, err := conformance.Check(t.Context(), child(t, "builtin", strategy+"/"+codec), on...)
				require.NoError(t, err)
				for _, f := range findings {
					if f.Required || f.Status == conformance.Skip {
						assert.Equal(t, conformance.Pass, f.Status, "%s on %s\n%s", f.Case, f.Transport, f.Detail)
					}
				}
				for _, transport := range on {
					find(t, findings, transport, "wire/interleaved")
				}
			})
		}
	}
}

func TestGuaranteesTellDesignsApart(t *testing.T) {
	t.Parallel()
	extras := []string{"extra/hook-flaky", "extra/hook-once", "extra/changed-after-check", "extra/private-copy", "extra/separators"}
	for name, want := range map[string][]string{
		"single/std": extras,
		"gate/std":   {"extra/separators"},
		"gate/sonic": nil,
	} {
		if name == "gate/sonic" && catalog.Unavailable("sonic") != nil {
			continue
		}
		for _, transport := range []matrix.Path{matrix.Stdio, matrix.Memory} {
			findings := conformance.CheckOnly(t.Context(), child(t, "builtin", name), transport, 0, extras...)
			for _, extra := range extras {
				f := find(t, findings, string(transport), extra)
				assert.False(t, f.Required, "%s: %+v", name, f)
				assert.Equal(t, slices.Contains(want, extra), f.Status == conformance.Pass, "%s: %+v", name, f)
			}
		}
	}
}

func TestCheckErrors(t *testing.T) {
	_, err := conformance.Check(t.Context(), child(t, "builtin", "single/std"), "pigeon")
	require.EqualError(t, err, `unknown transport "pigeon"; choose from stdio, ws, http, memory`)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = conformance.Check(ctx, child(t, "builtin", "single/std"))
	require.ErrorIs(t, err, context.Canceled)
}

func TestDocsListTheCases(t *testing.T) {
	page, err := os.ReadFile("../docs/suite.md")
	require.NoError(t, err)
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`[a-z]+/[^|]+).*").FindAllStringSubmatch(string(page), -1) {
		for _, name := range regexp.MustCompile("[a-z]+/[a-z0-9-]+").FindAllString(row[1], -1) {
			if listed = append(listed, name); !strings.HasPrefix(name, "extra/") {
				assert.Contains(t, row[0], "| "+conformance.GroundOf(name)+" |", name)
			}
		}
	}
	require.ElementsMatch(t, conformance.Cases(), listed)
}
