package profile

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func TestStageOf(t *testing.T) {
	const body = "peer.(*buffer).appendBody"
	for _, test := range []struct {
		want, label string
		stack       []string
	}{
		{"check", "check", []string{respond, body, "_quote"}},
		{"check", "check", []string{"runtime._ExternalCode"}},
		{"encode", "encode", []string{respond, body, "_quote"}},
		{"encode", "encode", []string{"encode_map[string]interface {}", "_quote"}},
		{"frame", "encode", []string{respond, "sync.(*Pool).Get"}},
		{"write", "encode", []string{respond, "peer.(*outlet).Write", "runtime.memmove"}},
		{"gc", "check", []string{respond, body, "runtime.mallocgc", "runtime.gcAssistAlloc"}},
		{"gc", "", []string{"runtime.gcBgMarkWorker"}},
		{"other", "encode", []string{"peer.(*Conn).work", "runtime.selectgo"}},
		{"other", "", []string{"runtime.schedule"}},
	} {
		assert.Equal(t, test.want, stageOf(test.stack, test.label), test.stack)
	}
}

func TestDigestGivesTheTimeOfAReply(t *testing.T) {
	cpu := &pprof.Profile{Period: int64(10 * time.Millisecond), Sample: []*pprof.Sample{{Value: []int64{200}}, {Value: []int64{100}}}}
	assert.EqualValues(t, 2*time.Millisecond, digest("", cpu, 1500).CPUNs)
	assert.Zero(t, digest("", cpu, 0).CPUNs)
}

func take(t *testing.T, strategy, codec string, task *measure.Task, concurrency int) (record.Profile, *Taken) {
	t.Helper()
	subjecttest.NeedTiming(t)
	if err := catalog.Unavailable(codec); err != nil {
		t.Skip(err)
	}
	spec := driver.Builtin(os.Args[0], matrix.Contender{Strategy: strategy, Codec: codec})
	taken, err := Take(t.Context(), &spec, task, Options{Duration: 400 * time.Millisecond, Concurrency: concurrency})
	require.NoError(t, err)
	cpu, replies := taken.Raw("cpu")
	p, sum := digest("", cpu, replies), 0.0
	for _, stage := range record.Stages {
		sum += p.Stages[stage]
	}
	require.InDelta(t, 1, sum, 1e-9)
	require.Positive(t, p.CPUNs)
	return p, taken
}

func TestALimitEndsAProfileThatGetsNoCPU(t *testing.T) {
	var asked []time.Duration
	idle := load(func(d time.Duration) (float64, error) { asked = append(asked, d); return 0, nil })
	_, err := idle.inCPUTime(os.Getpid(), time.Second)(time.Hour)
	require.NoError(t, err)
	assert.Len(t, asked, 1)
}

// This ties the names that stageOf looks for to the real code, generated code included.
func TestStagesOfRealProfiles(t *testing.T) {
	file := subjecttest.Task(t, matrix.Encode, matrix.File, matrix.MB)
	gate, _ := take(t, "gate", "sonic", file, 0)
	assert.Positive(t, gate.Stages["check"])
	assert.Positive(t, gate.Stages["encode"])
	assert.Greater(t, gate.Stages["check"]+gate.Stages["encode"], 0.5)

	single, _ := take(t, "single", "sonic", file, 0)
	assert.Zero(t, single.Stages["check"])
	assert.Greater(t, single.Stages["encode"], 0.5)
}

func TestProfilesUnderLoadAreSavedForPprof(t *testing.T) {
	task := subjecttest.Task(t, matrix.Stdio, matrix.Blob, matrix.MB)
	saved, taken := take(t, "single", "direct", task, 4)
	assert.Positive(t, saved.Stages["write"])

	dir := t.TempDir()
	for range 2 {
		folder, err := OpenFolder(dir, func(p record.Profile) []byte { return []byte(p.Name) })
		require.NoError(t, err)
		saved, err = folder.add(measure.Entry{Subject: new(measure.Subject), Task: task}, taken)
		require.NoError(t, err)
		assert.Len(t, folder.Profiles, 1, "a profile replaces its earlier self")
	}
	for kind, sampleType := range map[string]string{"cpu": "samples", "allocs": "alloc_objects", "mutex": "contentions", "block": "contentions"} {
		data, err := os.ReadFile(filepath.Join(dir, saved.Files[kind]))
		require.NoError(t, err, kind)
		p, err := pprof.ParseData(data)
		require.NoError(t, err, kind)
		assert.Equal(t, sampleType, p.SampleType[0].Type)
		assert.NotContains(t, p.String(), "internal/payloads.", "loading is left out of %s", kind)
	}
}

func TestAnotherProgramsIndexIsLeftAlone(t *testing.T) {
	for _, text := range []string{`{"dev":{"region":"eu"}}`, `{"profiles":[{"name":"dev"}]}`} {
		path := filepath.Join(t.TempDir(), indexName)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		_, err := OpenFolder(filepath.Dir(path), nil)
		assert.ErrorContains(t, err, "not an index of profiles")
		left, _ := os.ReadFile(path)
		assert.Equal(t, text, string(left))
	}
}
