package history

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A world is the true times in one run.
type world struct {
	cpu                    string
	gate, unchecked, floor float64
}

func run(i int, size matrix.Size, w world) *record.Run {
	rng := rand.New(rand.NewPCG(uint64(i), uint64(size)))
	r := &record.Run{
		Started: time.Date(2031, 1, 1+i, 0, 0, 0, 0, time.UTC),
		Commit:  record.Commit{Hash: fmt.Sprint("c", i)}, Machine: record.Machine{CPU: w.cpu},
	}
	for j, c := range []matrix.Contender{{Strategy: "gate", Codec: "std"}, {Strategy: matrix.Unchecked, Codec: "std"}, {Strategy: matrix.Floor, Codec: matrix.NoCodec}} {
		s := record.Series{Contender: c, Cell: matrix.Cell{Path: matrix.Encode, Shape: matrix.File, Size: size}, Reference: j > 0}
		for range 10 {
			ns := []float64{w.gate, w.unchecked, w.floor}[j] * math.Exp(0.01*rng.NormFloat64())
			s.Samples = append(s.Samples, record.Sample{Iterations: 1, Values: map[record.Unit]float64{record.NsPerOp: ns}})
		}
		r.Series = append(r.Series, s)
	}
	return r
}

var usual = world{"A", 200, 100, 10}

func TestStories(t *testing.T) {
	from := func(at int, w world) func(int) world {
		return func(i int) world {
			if i < at {
				return usual
			}
			return w
		}
	}
	// Each series is given as its verdict, the runs at which it steps, and any drift.
	for name, test := range map[string]struct {
		world func(i int) world
		want  string
	}{
		"step":             {from(7, world{"A", 220, 100, 10}), "worse@7 same"},
		"shared slowdown":  {from(7, world{"A", 240, 120, 10}), "same worse@7"},
		"busy machine":     {from(7, world{"A", 400, 200, 20}), "same same"},
		"new machine":      {from(7, world{"B", 600, 300, 15}), "same same same"},
		"unlike machine":   {from(7, world{"B", 660, 300, 15}), "unsure@7 same same"},
		"gain":             {from(7, world{"A", 160, 100, 10}), "better@7 same"},
		"drift":            {func(i int) world { return world{"A", 200 + 2*float64(i), 100, 10} }, "worse,0-11 same"},
		"gain, then loss":  {func(i int) world { return world{"A", []float64{200, 120, 150}[i/4], 100, 10} }, "worse@4@8 same"},
		"loss, then fixed": {func(i int) world { return world{"A", []float64{200, 240, 200}[i/4], 100, 10} }, "same@4@8 same"},
	} {
		h, _ := load(t, 12, func(i int) *record.Run { return run(i, matrix.KB, test.world(i)) })
		var got []string
		for _, s := range h.Series {
			story := string(s.Verdict)
			for _, step := range s.Steps {
				story += fmt.Sprint("@", step.Run)
			}
			if s.Drift != nil {
				story += fmt.Sprintf(",%d-%d", s.Drift.From, s.Drift.To)
			}
			got = append(got, story)
		}
		assert.Equal(t, test.want, strings.Join(got, " "), name)
		assert.Equal(t, strings.Contains(test.want, "worse"), h.Fault() != "", name)
		assert.NoError(t, render.Write(io.Discard, "json", h), name)
	}
}

func TestAFailureCountsOnlyInTheNewestRun(t *testing.T) {
	for failing, want := range []string{"", "typed/std failed in the newest run"} {
		h, _ := load(t, 2, func(i int) *record.Run {
			r := run(i, matrix.KB, usual)
			if i == failing {
				r.Suite = []record.Finding{{Subject: "typed/std", Case: "result/nan", Status: record.Fail, Required: true}}
			}
			return r
		})
		assert.Equal(t, want, h.Fault())
	}
}

func TestLastReadsNoEarlierSamples(t *testing.T) {
	dir := t.TempDir()
	for i := range 6 {
		folder := filepath.Join(dir, fmt.Sprint(i))
		require.NoError(t, record.Write(folder, run(i, matrix.KB, usual), nil))
		if i == 0 || i == 4 { // whoever reads these has to skip them
			require.NoError(t, os.Remove(filepath.Join(folder, record.BenchFile)))
		}
	}
	h, err := Load(dir, stats.DefaultThreshold, 2)
	require.NoError(t, err)
	assert.Equal(t, []string{"c3", "c5"}, []string{h.Runs[0].Commit, h.Runs[1].Commit})
	require.Len(t, h.Skipped, 2)
	assert.Equal(t, "3 runs before the last 2", h.Skipped[0])
	assert.Contains(t, h.Skipped[1], filepath.Join(dir, "4"))
}

func TestPathWithoutAFloorSkipsNothing(t *testing.T) {
	dir, r := t.TempDir(), run(0, matrix.KB, usual)
	r.Series = r.Series[:2]
	require.NoError(t, record.Write(dir, r, nil))
	h, err := Load(dir, stats.DefaultThreshold, 0)
	require.NoError(t, err)
	assert.Empty(t, h.Skipped)
}

func TestShardsAndSkips(t *testing.T) {
	dir := t.TempDir()
	for i := range 5 { // two whole runs of one commit, and half of a third
		r := run(i, matrix.KB<<(i%2), usual)
		r.Commit.Hash, r.Shard = "c", &record.Shard{Index: 1 + i%2, Count: 2}
		require.NoError(t, record.Write(filepath.Join(dir, fmt.Sprint(i)), r, nil))
	}
	require.NoError(t, os.CopyFS(filepath.Join(dir, "copy"), os.DirFS(filepath.Join(dir, "0"))))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "torn"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "torn", record.RunFile), []byte("{"), 0o666))

	h, err := Load(dir, stats.DefaultThreshold, 0)
	require.NoError(t, err)
	assert.Len(t, h.Runs, 2)
	assert.Len(t, h.Series, 4)
	require.Len(t, h.Skipped, 3)
	for i, folder := range []string{"copy", "torn", "4"} {
		assert.Contains(t, h.Skipped[i], filepath.Join(dir, folder))
	}
}

func load(t *testing.T, runs int, build func(i int) *record.Run) (*History, string) {
	t.Helper()
	dir := t.TempDir()
	for i := range runs {
		require.NoError(t, record.Write(filepath.Join(dir, fmt.Sprint(i)), build(i), nil))
	}
	h, err := Load(dir, stats.DefaultThreshold, 0)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, render.Write(&text, "markdown", h))
	return h, text.String()
}

func TestAChangeOfMethodIsNoStep(t *testing.T) {
	cell := matrix.Cell{Path: matrix.Encode, Shape: matrix.File, Size: matrix.KB}
	fresh := record.Method{Fresh: true}
	for name, test := range map[string]struct {
		before, after record.Method
		worse         bool
	}{
		"fresh":                 {record.Method{}, fresh, false},
		"repeated":              {fresh, record.Method{Fresh: true, Repeated: []matrix.Cell{cell}}, false},
		"repeated elsewhere":    {fresh, record.Method{Fresh: true, Repeated: []matrix.Cell{{Path: matrix.WS}}}, true},
		"placement, in process": {fresh, record.Method{Fresh: true, OneCPU: true, ClockStepNs: 30}, true},
	} {
		h, text := load(t, 12, func(i int) *record.Run {
			r := run(i, matrix.KB, []world{usual, {"A", 260, 100, 10}}[i/6])
			r.Method = []record.Method{test.before, test.after}[i/6]
			return r
		})
		assert.Equal(t, test.worse, h.Fault() != "", name)
		assert.Equal(t, test.worse, strings.Contains(text, "Steps that began"), name)
		assert.Equal(t, !test.worse, strings.Contains(text, "method of timing changed"), name)
	}
}

func TestVariantsAreFollowedOverTheirBaseline(t *testing.T) {
	h, text := load(t, 12, func(i int) *record.Run {
		r := run(i, matrix.KB, []world{usual, {"A", 200, 130, 10}}[i/6])
		r.Series = r.Series[:2]
		for j, name := range []string{"old", "new"} {
			s := &r.Series[j]
			s.Contender, s.Reference, s.Provisional = matrix.Contender{Strategy: name, Codec: matrix.OwnCodec}, false, j == 0
			r.Subjects = append(r.Subjects, record.Subject{Contender: s.Contender})
		}
		r.Project.Hash = fmt.Sprint("theirs", i)
		r.Subjects[0].Provisional, r.Subjects[0].Known = true, []string{"result/nan"}
		return r
	})
	require.Len(t, h.Series, 1)
	assert.Equal(t, "new over old", h.Series[0].ratio())
	assert.Equal(t, "theirs6", h.Series[0].Steps[0].Commit)
	assert.True(t, h.Series[0].Provisional)
	assert.Contains(t, h.Fault(), "strategy=new has become worse")
	assert.Contains(t, text, "old is known to fail result/nan")
	assert.Empty(t, h.Skipped)
}
