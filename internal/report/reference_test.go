package report

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

func TestReferenceRunStaysReadable(t *testing.T) {
	dir := filepath.Join("..", "..", record.ResultsDir, "reference")
	run, err := record.Read(dir)
	require.NoError(t, err)
	assert.Empty(t, run.Warnings, "its id must still match its data")
	assert.Equal(t, "full", run.Preset)
	for _, e := range run.Excluded {
		assert.False(t, e.Failed, e)
	}
	require.NotEmpty(t, run.Series)
	for _, s := range run.Series {
		assert.Len(t, s.Samples, run.Rounds)
	}
	require.NotEmpty(t, run.Profiles)
	for _, p := range run.Profiles {
		for _, name := range p.Files {
			assert.FileExists(t, filepath.Join(dir, filepath.Dir(record.ProfilesFile), name))
		}
	}
}

// The first reference run is a sample of what the released program stored.
func TestRunOfTheFirstMethod(t *testing.T) {
	t.Parallel()
	run, err := record.Read(filepath.Join("testdata", "first-method"))
	require.NoError(t, err)
	require.Empty(t, run.Warnings, "its id must still match its data")
	golden(t, filepath.Join("testdata", "answers", "first-method.txt"), rendered(t, "text", run, Options{Baseline: "gate/std"}))
}

// The README's picture is drawn from the reference run, so that it cannot go stale.
func TestPictureOfTheReferenceRun(t *testing.T) {
	t.Parallel()
	r, err := newReport(storedRun(t, "reference"), Options{})
	require.NoError(t, err)
	var panels []chart.Drawing
	for _, shape := range []matrix.Shape{matrix.File, matrix.List} {
		var bars []chart.Bar
		for _, a := range filter(r.BySize, func(a advice.Added) bool { return a.Path == matrix.Encode && a.Shape == shape }) {
			bar := chart.Bar{Group: fmt.Sprint(shape, " ", a.Size), Name: a.Strategy, Class: r.class(matrix.Contender{Strategy: a.Strategy}), Label: a.Change.Finding()}
			if bar.Value = a.Change.Delta; a.Change.Verdict.Decided() {
				bar.Label = fmt.Sprintf("%s (%s)", signedDuration(a.Ns), change(a.Change.Delta))
			}
			bars = append(bars, bar)
		}
		panels = append(panels, chart.Bars("", 420, bars))
	}
	golden(t, filepath.Join("..", "..", "docs", "added.svg"), chart.File("The time that each strategy adds to a reply, over no check at all",
		"On the path encode, with "+r.setting()+". A bar's length is the share added; a tie is with no check.\n"+r.origin(), 2, panels...))
}

func storedRun(t *testing.T, name string) *record.Run {
	run, err := record.Read(filepath.Join("..", "..", record.ResultsDir, name))
	require.NoError(t, err)
	return run
}
