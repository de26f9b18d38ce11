package calibrate

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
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
	result, err := Run(t.Context(), opts, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, matrix.Stdio, result.Cell.Path)
	assert.Equal(t, [][2]int{{0, 1}, {1, 0}}, lists.Map(result.Experiments, func(e Experiment) [2]int { return [2]int{e.Alarms, e.Cleared} }))

	opts.Subject = append(opts.Subject, "--strategy", "unchecked")
	_, err = Run(t.Context(), opts, io.Discard)
	assert.ErrorContains(t, err, "subject failed the suite")
}

func TestGarbageIsCaughtBesideABusyProcess(t *testing.T) {
	subjecttest.NeedTiming(t)
	opts := Defaults
	opts.Only, opts.Budget = []string{"garbage"}, 0
	l, err := newLab(t.Context(), opts, t.TempDir(), io.Discard)
	require.NoError(t, err)
	garbage := l.experiments()[0]
	require.NoError(t, l.try(t.Context(), garbage, 1))
	assert.Equal(t, 1, garbage.BusyAlarms)
	assert.Equal(t, 1, garbage.Units["B/op"])
	assert.Zero(t, garbage.Cleared)

	_, err = l.sequentialTrial(t.Context(), contract.Handicap{}, 20*time.Millisecond)
	assert.NoError(t, err)
}

func TestWrite(t *testing.T) {
	e := Experiment{Name: "3% more work", Method: "gate", Slowed: true, Threshold: 0.01, Trials: 3}
	e.count(outcome{alarms: []string{"sec/op"}}, false, time.Second)
	e.count(outcome{cleared: true}, true, 4*time.Second)
	e.count(outcome{alarms: []string{"sec/op", "cpu-sec/op"}}, false, time.Second)

	var out strings.Builder
	require.NoError(t, render.Write(&out, "markdown", (&Result{Threshold: 0.02, Cells: []Resolution{{}}, Experiments: []Experiment{e}})))
	assert.Contains(t, out.String(), "| 3% more work | gate | 1% | 3 (1) | 2 (0) | 1 (1) | 2.0 s | 4.0 s |")
	assert.Contains(t, out.String(), "cpu-sec/op 1, sec/op 2")
	assert.Contains(t, out.String(), "Set --threshold 2% or more")
}
