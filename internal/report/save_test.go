package report

import (
	"compress/gzip"
	"encoding/base64"
	"html"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
)

func smallRun() *record.Run {
	return runtest.Run(6, twoCells, runtest.Under("std", "gate", "single"), plausible)
}

var packedView = regexp.MustCompile(`data-packed="([^"]*)">`)

// unpacked returns a page as it is once every view has been shown.
func unpacked(t *testing.T, page string) string {
	return packedView.ReplaceAllStringFunc(page, func(tag string) string {
		data := html.UnescapeString(packedView.FindStringSubmatch(tag)[1])
		r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		require.NoError(t, err)
		markup, err := io.ReadAll(r)
		require.NoError(t, err)
		return ">" + string(markup)
	})
}

func TestAProfilesTime(t *testing.T) {
	r, err := newReport(smallRun(), Options{})
	require.NoError(t, err)
	row := r.Rows[0]
	old := madeProfile(matrix.Name(row.Cell, row.Contender), 1)
	assert.Equal(t, row.CPUNs.Value, profileOf(old, r.Rows).CPUNs, "the run's")

	loaded := old
	loaded.Files, loaded.CPUNs = map[string]string{"mutex": "m.pprof"}, 7
	assert.Equal(t, 7.0, profileOf(loaded, r.Rows).CPUNs, "its own, since the run timed other work")
	assert.NotEqual(t, profileOf(old, r.Rows).work, profileOf(loaded, r.Rows).work)

	untimed := madeProfile(matrix.Name(row.Cell, matrix.Contender{Strategy: "typed", Codec: "std"}), 1)
	assert.Contains(t, stageBars([]profile{profileOf(old, r.Rows), profileOf(untimed, r.Rows)}).Parts[0], "not to scale")
}

func TestAddProfiles(t *testing.T) {
	run, profiled, other := smallRun(), smallRun(), smallRun()
	profiled.Profiles = []record.Profile{madeProfile(matrix.Name(twoCells[0], run.Series[0].Contender), 1)}
	other.ID = "another"
	opts := Options{Baseline: "single/std", Rate: 5, Mix: advice.Mix{{Shape: matrix.File, Size: matrix.KB, Weight: 0.3}, {Size: matrix.MB, Weight: 2}}}
	filesFor := func(run *record.Run, opts Options) map[string]string {
		dir := t.TempDir()
		require.NoError(t, Save(dir, run, opts))
		return filesIn(t, dir)
	}
	with := func(files map[string]string, name, text string) map[string]string {
		files[name] = text
		return files
	}
	for name, tt := range map[string]struct {
		before, after map[string]string
		kept          []string
	}{
		"no report":   {nil, filesFor(profiled, Options{}), nil},
		"the default": {filesFor(run, Options{}), filesFor(profiled, Options{}), nil},
		"options":     {filesFor(run, opts), filesFor(profiled, opts), nil},
		"another run": {filesFor(other, opts), filesFor(other, opts), []string{MarkdownFile, HTMLFile}},
		"their page":  {with(filesFor(run, opts), HTMLFile, "old"), with(filesFor(profiled, opts), HTMLFile, "old"), []string{HTMLFile}},
		"edited":      {with(filesFor(run, opts), MarkdownFile, "mine"), with(filesFor(profiled, opts), MarkdownFile, "mine"), []string{MarkdownFile}},
	} {
		dir := t.TempDir()
		for file, text := range tt.before {
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o666))
		}
		kept, err := AddProfiles(dir, run, profiled.Profiles)
		require.NoError(t, err, name)
		assert.Equal(t, tt.kept, kept, name)
		assert.True(t, maps.Equal(tt.after, filesIn(t, dir)), name)
	}
}

func TestSaveReplacesOnlyWhatItWrote(t *testing.T) {
	for name, tt := range map[string]struct {
		edit     func(string) string
		replaced bool
	}{
		"as written":     {strings.Clone, true},
		"checked out":    {func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }, true},
		"someone else's": {func(string) string { return "# Minutes\n" }, false},
		"edited":         {func(s string) string { return "My notes.\n" + s }, false},
		"added to":       {func(s string) string { return s + "My notes.\n" }, false},
	} {
		for _, file := range []string{MarkdownFile, HTMLFile, "ranking.svg", "time.svg"} {
			dir, files := saved(t, smallRun())
			files[file] = tt.edit(files[file])
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(files[file]), 0o666))
			err := Save(dir, smallRun(), Options{Baseline: "single"})
			if tt.replaced {
				assert.NoError(t, err, name)
			} else {
				assert.ErrorContains(t, err, file, name)
			}
			assert.Equal(t, tt.replaced, !maps.Equal(files, filesIn(t, dir)), "%s: all of the files or none", name)
		}
	}
}
