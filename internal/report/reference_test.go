package report

import (
	"io"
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
	for _, format := range []string{"text", "markdown", "html", "csv", "json"} {
		assert.NoError(t, Write(io.Discard, format, run, Options{}), format)
	}
}
