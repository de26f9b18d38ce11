package suite_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/suite"
)

var transports = []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP, matrix.Memory}

// By default each pair takes one transport, such that every strategy and every
// codec meets all four; the race detector is so slow that it gets four pairs.
// ACP_BENCH_FULL=1 runs all 64.
func TestBuiltinsPass(t *testing.T) {
	for i, strategy := range catalog.Builtin.Axes().Strategies {
		for j, codec := range catalog.Builtin.Axes().Codecs {
			on := transports
			if os.Getenv("ACP_BENCH_FULL") != "1" {
				on = []matrix.Path{transports[(i+j)%4]}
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
				findings := checkAll(t, child(t, "builtin", strategy+"/"+codec), on...)
				for _, f := range findings {
					if f.Required || f.Status == record.Skip {
						assert.Equal(t, record.Pass, f.Status, "%s on %s\n%s", f.Case, f.Transport, f.Detail)
					}
				}
				for _, transport := range on {
					find(t, findings, string(transport), "wire/interleaved")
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
			findings := checkOnly(t, child(t, "builtin", name), transport, 0, extras...)
			for _, extra := range extras {
				f := find(t, findings, string(transport), extra)
				assert.False(t, f.Required, "%s: %+v", name, f)
				assert.Equal(t, slices.Contains(want, extra), f.Status == record.Pass, "%s: %+v", name, f)
			}
		}
	}
}

func TestACancelledCheckHasNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := suite.Run(ctx, child(t, "builtin", "single/std"), nil, suite.All)
	require.ErrorIs(t, err, context.Canceled)
}

func TestDocsListTheCases(t *testing.T) {
	page, err := os.ReadFile("../../docs/suite.md")
	require.NoError(t, err)
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^[|-] (`[a-z]+/[^|:]+)").FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, regexp.MustCompile("[a-z]+/[a-z0-9-]+").FindAllString(row[1], -1)...)
	}
	require.ElementsMatch(t, suite.Cases(), listed)
}
