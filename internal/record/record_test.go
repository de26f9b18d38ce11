package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

var gate = matrix.Contender{Strategy: "gate", Codec: "std"}

func example(size matrix.Size) *Run {
	samples := []Sample{
		{200, map[Unit]float64{NsPerOp: 2100.25, MBPerSec: 487.56, BytesPerOp: 0, AllocsPerOp: 0, CPUNsPerOp: 2200}},
		{300, map[Unit]float64{NsPerOp: 1900, MBPerSec: 538.95, BytesPerOp: 16, AllocsPerOp: 1, CPUNsPerOp: 2000}},
	}
	cell := matrix.Cell{Path: matrix.Encode, Shape: matrix.File, Size: size}
	return &Run{
		Started: time.Date(2031, 4, 5, 6, 7, 8, 0, time.UTC), Seed: 1<<63 + 1, Rounds: 2,
		Machine: Machine{OS: "linux", Arch: "arm64", CPU: "Test CPU", Cores: 2, Procs: 2},
		Suite:   []Finding{{Subject: "gate/std", Transport: "stdio", Case: "result/plain", Status: Pass, Required: true}},
		Series: []Series{
			{Contender: gate, Cell: cell, Samples: samples},
			{Contender: matrix.Contender{Strategy: "sdk-2", Codec: matrix.OwnCodec}, Cell: cell, Reference: true, Samples: samples},
		},
	}
}

func TestRoundTrip(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "a", "b")} {
		run := example(matrix.KB)
		require.NoError(t, Write(dir, run, func(stage string) error {
			return os.WriteFile(filepath.Join(stage, "id"), []byte(run.ID), 0o666)
		}))
		got, err := Read(dir)
		require.NoError(t, err)
		assert.Equal(t, run, got)
		id, _ := os.ReadFile(filepath.Join(dir, "id"))
		assert.Equal(t, got.ID, string(id))
		entries, _ := os.ReadDir(dir)
		assert.Len(t, entries, 4)
	}
}

// Each folder was written by the commit that it is named for.
func TestOldRunsOpenWhole(t *testing.T) {
	for _, dir := range []string{"testdata/4e011bb", "testdata/6dccf49"} {
		run, err := Read(dir)
		require.NoError(t, err)
		assert.Empty(t, run.Warnings, "the id matches, and no round is missing")
		assert.NotEmpty(t, run.Suite)
		assert.NotEmpty(t, run.Traffic.Mix)
		for file, references := range map[string]bool{BenchFile: false, ReferenceFile: true} {
			stored, err := os.ReadFile(filepath.Join(dir, file))
			require.NoError(t, err)
			again, err := benchText(run, references)
			require.NoError(t, err)
			assert.Equal(t, string(stored), string(again))
		}
	}
}

func TestFailedReportCostsNoSamples(t *testing.T) {
	dir, run := t.TempDir(), example(matrix.KB)
	err := Write(dir, run, func(string) error { return syscall.ENOSPC })
	require.ErrorIs(t, err, syscall.ENOSPC)
	got, err := Read(dir)
	require.NoError(t, err)
	assert.Equal(t, run, got)
}

func TestLostFolderCostsNoSamples(t *testing.T) {
	temp, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	require.NoError(t, os.WriteFile(file, nil, 0o666))
	require.ErrorContains(t, Write(filepath.Join(file, "run"), example(matrix.KB), nil), temp)
	dirs, _, _ := Find(temp)
	assert.Len(t, dirs, 1)
}

func TestSecretsAreMaskedOnWritingAndOnReading(t *testing.T) {
	leaky := func() *Run {
		run := example(matrix.KB)
		run.Command = []string{"acp-bench", "run", "--subject", "x=env A=hunter2 prog"}
		run.Subjects = []Subject{{Contender: gate, Command: []string{"env", "A=hunter2", "prog"}}}
		run.Suite[0].Detail = "it said hunter2"
		run.Excluded = []Exclusion{{Contender: gate, Reason: "it said hunter2"}}
		return run
	}
	dir := t.TempDir()
	require.NoError(t, Write(dir, leaky(), nil))
	stored, _ := os.ReadFile(filepath.Join(dir, RunFile))
	assert.NotContains(t, string(stored), "hunter2")

	old, unmasked := t.TempDir(), leaky()
	files, err := encode(unmasked)
	require.NoError(t, errors.Join(err, store(old, files)))
	run, err := Read(old)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%+v", *run), "hunter2")
	assert.Equal(t, unmasked.ID, run.ID)
	assert.Empty(t, run.Warnings)
}

func TestNoFolderOfTheMachineIsStored(t *testing.T) {
	for said, want := range map[string]string{
		`stderr:   File "/srv/acme/venv/acp/connection.py", line 2`: `stderr:   File "…/acp/connection.py", line 2`,
		`stderr: at run (file:///srv/acme/dist/main.js:3:9)`:        `stderr: at run (file://…/dist/main.js:3:9)`,
		`stderr: "panic\n\t/acme/main.go:12 +0x1d"`:                 `stderr: "panic\n\t…/main.go:12 +0x1d"`,
		`stderr: D:\acme\src\app\main.py failed`:                    `stderr: …\app\main.py failed`,
		`session/new to http://127.0.0.1/a/b or /acp, in ~/a/b/c`:   `session/new to http://127.0.0.1/a/b or /acp, in ~/a/b/c`,
	} {
		dir, run := t.TempDir(), example(matrix.KB)
		run.Suite[0].Detail, run.Excluded, run.Notes = said, []Exclusion{{Reason: said}}, []string{said}
		require.NoError(t, Write(dir, run, nil))
		stored, err := ReadHeader(dir)
		require.NoError(t, err)
		assert.Equal(t, []string{want, want, want}, []string{stored.Suite[0].Detail, stored.Excluded[0].Reason, stored.Notes[0]})
	}
}

func TestReserve(t *testing.T) {
	t.Chdir(t.TempDir())
	now := time.Date(2031, 4, 5, 6, 7, 8, 0, time.UTC)
	a, err := Reserve("", now)
	require.NoError(t, err)
	b, _ := Reserve("", now)
	assert.Regexp(t, `^results.2031-04-05-060708-`, a)
	assert.NotEqual(t, a, b)
	assert.NoDirExists(t, ResultsDir)
	require.NoError(t, Write(a, example(matrix.KB), nil))
	assert.FileExists(t, filepath.Join(ResultsDir, ".gitignore"))

	require.NoError(t, os.WriteFile("file", nil, 0o666))
	for _, out := range []string{".", "file", "file/run"} {
		_, err := Reserve(out, now)
		assert.ErrorContains(t, err, "cannot write a run to", out)
	}
}

func TestRivalWritersBothSurvive(t *testing.T) {
	for _, exists := range []bool{false, true} {
		root := t.TempDir()
		dir := filepath.Join(root, "run")
		if exists {
			require.NoError(t, os.Mkdir(dir, 0o777))
		}
		var errs [2]error
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = Write(dir, example(matrix.KB<<i), nil) })
		}
		wg.Wait()
		assert.True(t, (errs[0] == nil) != (errs[1] == nil), "%v", errs)
		dirs, _, _ := Find(root)
		require.Len(t, dirs, 2)
		for _, dir := range dirs {
			run, err := Read(dir)
			require.NoError(t, err)
			assert.Empty(t, run.Warnings)
		}
	}
}

func TestEdits(t *testing.T) {
	tests := []struct{ file, from, to, want string }{
		{BenchFile, "\n", "\r\n", ""},
		{RunFile, "\n", "\r\n", ""},
		{BenchFile, "1900", "1800", "does not match its id"},
		{ReferenceFile, "1900", "1800", "does not match its id"},
		{RunFile, "Test CPU", "Fast CPU", "does not match its id"},
		{BenchFile, "1900", "oops", "bench.txt:6"},
		{RunFile, `"format": 1,`, `"format": 2, "seed": "new",`, "use a newer acp-bench"},
		{RunFile, "}", "", "is damaged"},
	}
	for _, test := range tests {
		dir := t.TempDir()
		require.NoError(t, Write(dir, example(matrix.KB), nil))
		path := filepath.Join(dir, test.file)
		text, _ := os.ReadFile(path)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), test.from, test.to)), 0o666))
		require.NoError(t, os.Mkdir(filepath.Join(dir, "profiles"), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, ProfilesFile), []byte(`{"profiles":[{"name":"x"}]}`), 0o666))

		switch run, err := Read(dir); {
		case test.want == "":
			require.NoError(t, err)
			assert.Empty(t, run.Warnings)
			assert.Len(t, run.Profiles, 1)
		case err != nil:
			assert.ErrorContains(t, err, test.want)
		default:
			assert.Contains(t, strings.Join(run.Warnings, "\n"), test.want)
		}
	}
}

func TestMerge(t *testing.T) {
	shard := func(index int, edit func(*Run)) *Run {
		run := example(matrix.KB * matrix.Size(index))
		run.Shard = &Shard{Index: index, Count: 2, Plan: "p"}
		run.Command = []string{"acp-bench", "run", "--shard", run.Shard.String()}
		if edit != nil {
			edit(run)
		}
		return run
	}
	whole, err := Merge([]*Run{shard(2, func(r *Run) { r.Machine.CPU = "Other CPU" }), shard(1, nil)})
	require.NoError(t, err)
	assert.Len(t, whole.Series, 4)
	assert.Len(t, whole.Suite, 1)
	assert.Equal(t, []string{"acp-bench", "run"}, whole.Command)
	assert.Regexp(t, "Test CPU.*Other CPU", whole.Warnings)

	whole, err = Merge([]*Run{shard(1, nil), shard(2, func(r *Run) {
		r.Suite[0].Status, r.Excluded = Fail, []Exclusion{{Contender: gate, Failed: true}}
	})})
	require.NoError(t, err)
	assert.Equal(t, Fail, whole.Suite[0].Status)
	assert.Len(t, whole.Series, 2, "only the reference is left")

	wired := func(oneCPU bool) func(*Run) {
		return func(r *Run) { r.Series[0].Cell.Path, r.Method.OneCPU = matrix.Stdio, oneCPU }
	}
	whole, err = Merge([]*Run{shard(1, nil), shard(2, wired(true))})
	require.NoError(t, err, "placement means nothing in process")
	assert.True(t, whole.Method.OneCPU)
	_, err = Merge([]*Run{shard(1, wired(false)), shard(2, wired(true))})
	assert.ErrorContains(t, err, "methods differ")

	for want, other := range map[string][]*Run{
		"missing shard 2/2": nil,
		"given twice":       {shard(1, nil)},
		"not a shard":       {example(matrix.MB)},
		"plans differ":      {shard(2, func(r *Run) { r.Shard.Plan = "q" })},
		"commits differ":    {shard(2, func(r *Run) { r.Commit.Hash = "f00" })},
		"project commits":   {shard(2, func(r *Run) { r.Project.Hash = "f00" })},
		"revisions differ":  {shard(2, func(r *Run) { r.Subjects = []Subject{{Revision: "main (f00)"}} })},
		"methods differ":    {shard(2, func(r *Run) { r.Method.Fresh = true })},
		"both timed":        {shard(2, func(r *Run) { r.Series = example(matrix.KB).Series })},
	} {
		_, err := Merge(append(other, shard(1, nil)))
		assert.ErrorContains(t, err, want)
	}
}

func TestProvisionalSurvivesDiskAndShards(t *testing.T) {
	sdk := matrix.Contender{Strategy: "sdk", Codec: matrix.OwnCodec}
	root := t.TempDir()
	for i, known := range [][]string{nil, {"result/nan"}, {"wire/garbage", "result/nan"}} {
		run := example(matrix.KB << i)
		run.Shard = &Shard{Index: i + 1, Count: 3}
		run.Subjects = []Subject{{Contender: sdk, Provisional: known != nil, Known: known}, {Contender: gate}}
		run.Series[1] = Series{Contender: sdk, Cell: run.Series[0].Cell, Provisional: known != nil, Samples: run.Series[0].Samples}
		for _, name := range known {
			run.Suite = append(run.Suite, Finding{Subject: "sdk", Transport: "stdio", Case: name, Status: Fail, Required: true})
		}
		dir := filepath.Join(root, strconv.Itoa(i))
		require.NoError(t, Write(dir, run, nil))
		bench, _ := os.ReadFile(filepath.Join(dir, BenchFile))
		assert.Equal(t, known == nil, strings.Contains(string(bench), "strategy=sdk"))
	}
	whole, err := ReadWhole(root)
	require.NoError(t, err)
	assert.Equal(t, []Subject{{Contender: sdk, Provisional: true, Known: []string{"result/nan", "wire/garbage"}}, {Contender: gate}}, whole.Subjects)
	assert.Empty(t, whole.Failed())
	require.Len(t, whole.Series, 6)
	for _, s := range whole.Series {
		assert.Equal(t, s.Contender == sdk, s.Provisional)
		assert.False(t, s.Reference)
	}
}
