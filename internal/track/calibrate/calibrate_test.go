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
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func TestRecommendCoversTheNoisiestInProcessCell(t *testing.T) {
	encode, stdio := matrix.Cell{Path: matrix.Encode}, matrix.Cell{Path: matrix.Stdio}
	assert.Equal(t, stats.Threshold(0.03), recommend([]Resolution{{Cell: encode, Time: 0.004}, {Cell: encode, Time: 0.021}, {Cell: stdio, Time: 0.3}}))
	assert.Equal(t, stats.Threshold(0.01), recommend([]Resolution{{Cell: encode, Time: 0.001}}))
}

func TestGarbageIsCaughtBesideABusyProcess(t *testing.T) {
	subjecttest.NeedTiming(t)
	l, err := newLab(t.Context(), Options{}, t.TempDir(), io.Discard)
	require.NoError(t, err)
	garbage := l.experiments(Options{Trials: 1})[4]
	require.NoError(t, l.try(t.Context(), garbage, 1))
	assert.Equal(t, 1, garbage.BusyAlarms)
	assert.Equal(t, 1, garbage.Units["B/op"])

	_, err = l.sequentialTrial(t.Context(), contract.Handicap{}, 20*time.Millisecond)
	assert.NoError(t, err)
}

func TestWrite(t *testing.T) {
	e := Experiment{Name: "3% more work", Method: "gate", Slowed: true, Threshold: 0.01, Trials: 3}
	e.count([]string{"sec/op"}, false, time.Second)
	e.count(nil, true, 4*time.Second)
	e.count([]string{"sec/op", "cpu-sec/op"}, false, time.Second)

	var out strings.Builder
	require.NoError(t, render.Write(&out, "markdown", (&Result{Threshold: 0.02, Experiments: []Experiment{e}})))
	assert.Contains(t, out.String(), "| 3% more work | gate | 1% | 2/2 | 0/1 | all | 2.0 s | 4.0 s |")
	assert.Contains(t, out.String(), "cpu-sec/op 1, sec/op 2")
	assert.Contains(t, out.String(), "Set --threshold 2% or more")
}
