package gate

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func serve(args ...string) []string { return append([]string{os.Args[0], "serve"}, args...) }

func judge(t *testing.T, g Gate, base, head []string) (*compare.Outcome, error) {
	subjecttest.NeedTiming(t)
	var err error
	g.Runner, err = measure.NewTimer(measure.Timing{Effort: Effort, Seed: 1})
	require.NoError(t, err)
	g.Stderr, g.Rounds = io.Discard, max(g.Rounds, 2)
	g.Tasks = []*measure.Task{
		// Not 1KB, which can fill the pooled buffer of Go 1.27's encoder exactly. That then
		// allocates for its newline, in some processes and not in others.
		subjecttest.Task(t, matrix.Encode, matrix.File, 10*matrix.KB),
		subjecttest.Task(t, matrix.Encode, matrix.List, 10*matrix.KB),
	}
	g.Commands = [2][]string{base, head}
	return &g.Outcome, g.judge(t.Context(), g.Specs())
}

// Allocations are exact, so the verdicts on them do not depend on the machine.
func allocations(r *compare.Outcome) (verdicts []stats.Verdict) {
	for _, c := range r.Comparisons {
		if c.Unit == "allocs/op" {
			verdicts = append(verdicts, c.Verdict)
		}
	}
	return verdicts
}

func TestOnlyTheChangedCellChanges(t *testing.T) {
	g := Gate{Outcome: compare.Outcome{Threshold: stats.DefaultThreshold}, Rounds: 4}
	wasteful := subjecttest.Spec(subjecttest.Wasteful).Command
	result, err := judge(t, g, serve(), wasteful)
	require.NoError(t, err)
	assert.Equal(t, []stats.Verdict{stats.Same, stats.Worse}, allocations(result))
	assert.Equal(t, compare.Failed, status(result))

	result, err = judge(t, g, wasteful, serve())
	require.NoError(t, err)
	assert.Equal(t, []stats.Verdict{stats.Same, stats.Better}, allocations(result))
}

func TestASideThatIsWrongHasNoNumbers(t *testing.T) {
	for fault, command := range map[string][]string{
		"failed the suite": serve("--strategy", "unchecked"),
		"wrong reply":      subjecttest.Spec(subjecttest.Wrong).Command,
	} {
		result, err := judge(t, Gate{}, serve(), command)
		require.NoError(t, err)
		assert.Empty(t, result.Comparisons)
		assert.Contains(t, result.Failures[0], fault)
		assert.Len(t, result.Failures, 1, "a contender fails once, however many cases it fails")

		result, err = judge(t, Gate{}, command, serve())
		require.NoError(t, err)
		assert.Empty(t, result.Comparisons)
		assert.Empty(t, result.Failures)
		assert.Contains(t, result.Warnings[0], fault)
	}
	_, err := judge(t, Gate{}, serve("--codec", "sonik"), serve())
	assert.ErrorContains(t, err, "the base cannot start")
	_, err = judge(t, Gate{}, serve("--codec", "sonik"), serve("--codec", "sonik"))
	assert.ErrorIs(t, err, errNeitherStarts)
}
