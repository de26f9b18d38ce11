//go:build unix

package profile

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestASubjectsOwnProfileIsKept(t *testing.T) {
	subjecttest.NeedTiming(t)
	t.Chdir(t.TempDir())
	work := &pprof.Function{ID: 1, Name: "work"}
	at := []*pprof.Location{{ID: 1, Line: []pprof.Line{{Function: work}}}}
	file, err := os.Create("real.pprof")
	require.NoError(t, err)
	require.NoError(t, (&pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples"}}, Sample: []*pprof.Sample{{Location: at, Value: []int64{7}}},
		Location: at, Function: []*pprof.Function{work},
	}).Write(file))
	require.NoError(t, file.Close())

	exe, err := os.Executable()
	require.NoError(t, err)
	plan := new(measure.Plan)
	plan.Tasks = []*measure.Task{subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB)}
	for _, profiler := range [][2]string{ // each writes once the subject has exited
		{"python", `printf '\373)' > {profile}`},
		{"node", `: --cpu-prof-name; printf '{"nodes":[]}' > "$PWD/{profile}"`},
		{"suffix", `printf other > {profile}.data`},
		{"pprof", `cp real.pprof {profile}`},
		{"nothing", `: {profile}`},
	} {
		plan.Specs = append(plan.Specs, driver.Spec{
			Contender: matrix.Contender{Strategy: profiler[0], Codec: matrix.OwnCodec},
			Command:   []string{"sh", "-c", `echo a banner; "$0" serve; ` + profiler[1], exe},
		})
	}
	folder, err := OpenFolder("out", func(p record.Profile) []byte { return []byte(p.Top[0].Name) })
	require.NoError(t, err)
	timer, err := measure.NewTimer(measure.Timing{})
	require.NoError(t, err)
	summary, err := Run(t.Context(), plan, timer, Options{Duration: 10 * time.Millisecond}, folder, io.Discard)
	require.NoError(t, err)

	for name, want := range map[string]string{
		"python.pstats": "\373)", "node.cpuprofile": `{"nodes":[]}`, "suffix.profile": "other", "pprof.svg": "work",
	} {
		data, err := os.ReadFile(filepath.Join("out", "stdio_file_1KB_own_"+name))
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}
	assert.Len(t, summary.Own, 3)
	assert.Len(t, folder.Profiles, 1, "only pprof's can be drawn in a report")
	require.Len(t, summary.Failures, 1)
	assert.Contains(t, summary.Failures[0], "wrote nothing")
}
