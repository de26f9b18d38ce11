package calibrate

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func TestRecommendCoversTheNoisiestFigure(t *testing.T) {
	assert.Equal(t, stats.Threshold(0.03), recommend([]Resolution{{Time: 0.004}, {Time: 0.021}}))
	assert.Equal(t, stats.Threshold(0.05), recommend([]Resolution{{Time: 0.004, CPU: 0.04}}))
	assert.Equal(t, stats.Threshold(0.01), recommend([]Resolution{{Time: 0.001}}))
}

func TestAnOutsideSubjectIsClearedOrCaught(t *testing.T) {
	subjecttest.NeedTiming(t)
	opts := Defaults // with margins so wide that no machine's noise matters
	opts.Subject, opts.Only, opts.Trials = []string{os.Args[0], "serve"}, []string{"identical", "slowed"}, 1
	opts.Size, opts.Threshold, opts.Slowdown, opts.Budget = matrix.KB, 9, 99, time.Minute
	result, err := Run(t.Context(), catalog.Builtin, opts, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, matrix.Stdio, result.Cell.Path)
	assert.Equal(t, Counts{Trials: 1, Cleared: 1}, result.Experiments[0].Counts)
	assert.Equal(t, Counts{Trials: 1, Alarms: 1}, result.Experiments[1].Counts)

	opts.Subject = append(opts.Subject, "--strategy", "unchecked")
	_, err = Run(t.Context(), catalog.Builtin, opts, io.Discard)
	assert.ErrorContains(t, err, "subject failed the suite")
}

func TestGarbageIsCaughtBesideABusyProcess(t *testing.T) {
	subjecttest.NeedTiming(t)
	opts := Defaults
	opts.Only, opts.Budget, opts.Trials = []string{"garbage"}, 0, 2
	result, err := Run(t.Context(), catalog.Builtin, opts, io.Discard)
	require.NoError(t, err)
	garbage := result.Experiments[0]
	assert.Equal(t, Counts{Trials: 2, Alarms: 2}, garbage.Counts)
	assert.Equal(t, Counts{Trials: 1, Alarms: 1}, garbage.Busy)
	assert.Contains(t, result.Doc().Markdown(), "| 10 KB more garbage | 1% | 2 (1) | 2 (1) | 0 (0) | 0 (0) |")
}
