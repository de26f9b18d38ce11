package measure_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

// piped returns a subject in a shell pipeline, where $0 is the subject's program.
func piped(t *testing.T, pipeline string, args ...string) *measure.Subject {
	return greeted(t, driver.Spec{
		Contender: matrix.Contender{Strategy: "piped", Codec: matrix.OwnCodec},
		Command:   append([]string{"sh", "-c", pipeline, os.Args[0]}, args...),
	})
}

func keysOf(method, sent string) (keys []string) {
	for _, m := range regexp.MustCompile(method+`".*?"key":"([^"]*)"`).FindAllStringSubmatch(sent, -1) {
		keys = append(keys, m[1])
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func TestASubjectWithoutSetsIsTimedOnlyOverAWire(t *testing.T) {
	log := filepath.Join(t.TempDir(), "sent")
	old := piped(t, `tee -a "$1" | ACP_BENCH_PAYLOADS= "$0" serve | sed -u 's/,"fresh":true//'`, log)
	assert.ErrorContains(t, old.Offers(subjecttest.Task(t, matrix.Encode, matrix.List, matrix.KB)), "rebuild")

	round(t, group(subjecttest.Task(t, matrix.Stdio, matrix.List, matrix.KB), old))
	require.Empty(t, old.Faults)
	sent, err := os.ReadFile(log)
	require.NoError(t, err)
	keys := []string{"payload", "payload#1", "payload#2"}
	assert.Equal(t, keys, keysOf("_bench/load", string(sent)))
	_, timed, _ := strings.Cut(string(sent), "_bench/begin")
	assert.Equal(t, keys, keysOf("_bench/get", timed))
	assert.NotContains(t, string(sent), `"more"`)
}

func TestARejectedPayloadCostsOnlyItsCell(t *testing.T) {
	timeShapes := func(shapes ...matrix.Shape) *record.Run {
		picky := piped(t, `sed -u 's/"sessions":\[/"sessions":[7,/' | ACP_BENCH_PAYLOADS= "$0" serve`)
		p := &measure.Plan{Options: measure.Options{Rounds: 2}}
		for _, shape := range shapes {
			p.Tasks = append(p.Tasks, subjecttest.Task(t, matrix.Stdio, shape, matrix.KB))
		}
		run, err := p.Time(t.Context(), newTimer(t), []*measure.Subject{picky}, io.Discard)
		require.NoError(t, err)
		require.Len(t, run.Excluded, 1)
		return run
	}
	run := timeShapes(matrix.File, matrix.List, matrix.Raw)
	assert.Equal(t, []string{"piped stdio file 2", "piped stdio raw 2"}, counted(run))
	x := run.Excluded[0]
	assert.Equal(t, matrix.Cell{Path: matrix.Stdio, Shape: matrix.List, Size: matrix.KB}, matrix.Cell{Path: x.Path, Shape: x.Shape, Size: x.Size})
	assert.Contains(t, x.Reason, "session/list", "the subject's own words")
	assert.Empty(t, run.Failures())

	assert.NotEmpty(t, timeShapes(matrix.List).Failures(), "one that takes nothing has failed")
}
