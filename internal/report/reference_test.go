package report

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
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
	r, err := newReport(run, Options{Baseline: "gate/std"})
	require.NoError(t, err)

	// Its encode cells were timed while the machine was slow. A saving from there
	// came to 106% of a round trip.
	stakes := r.Answers[0].Margins[0].Stakes
	require.Len(t, stakes, 6)
	for _, s := range stakes {
		assert.Less(t, s.Share(), 1.0, s.Cell)
		assert.InDelta(t, -s.Change.Delta, s.Share(), 1e-9, s.Cell)
	}
	assert.Equal(t, "single/direct", r.conclusions()[0].Choice, "as released")
	assert.Equal(t, "With encoding/json, use single if your transport takes bytes (48% less time than gate), "+
		"typed if it encodes internally (35% less) and typed if it hands on values (71% less).", r.answer(r.Brief).Headline.Text)
	assert.Contains(t, r.details().Markdown(), "Each cell repeated one payload")
}
