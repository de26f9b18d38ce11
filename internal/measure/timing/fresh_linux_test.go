package timing_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
)

// overheard returns a subject, and a way to read all that it was sent. An old one
// does not announce fresh payloads.
func overheard(t *testing.T, old bool) (spec *driver.Spec, sent func() string) {
	log := filepath.Join(t.TempDir(), "sent")
	script := `tee -a "$1" | "$0" serve`
	if old {
		script += ` | sed -u 's/,"fresh":true//'`
	}
	spec = &driver.Spec{Contender: matrix.Contender{Strategy: "heard", Codec: matrix.OwnCodec}, Command: []string{"sh", "-c", script, os.Args[0], log}}
	return spec, func() string {
		text, err := os.ReadFile(log)
		require.NoError(t, err)
		return string(text)
	}
}

func distinct(pattern, text string) []string {
	return lists.Keys(regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] })
}

func TestAnOldSubjectIsAskedForEachPayloadOverAWire(t *testing.T) {
	old, sent := overheard(t, true)
	results := round(t, timing.Heat{Task: subjecttest.Task(t, matrix.Stdio, matrix.List, matrix.KB), Specs: []*driver.Spec{old}})
	require.NoError(t, results[0][0].Err)

	keys := []string{"payload", "payload#1", "payload#2"}
	assert.Equal(t, keys, distinct(`_bench/load".*?"key":"([^"]*)"`, sent()))
	_, timed, _ := strings.Cut(sent(), "_bench/begin")
	assert.ElementsMatch(t, keys, distinct(`_bench/get".*?"key":"([^"]*)"`, timed))
	assert.NotContains(t, sent(), `"more"`)
}

func TestRivalsInProcessAreTimedByAMethodThatAllOffer(t *testing.T) {
	subjecttest.NeedTiming(t)
	for _, rivalIsOld := range []bool{false, true} {
		spec, sent := overheard(t, false)
		rival, _ := overheard(t, rivalIsOld)
		task := subjecttest.Task(t, matrix.Encode, matrix.List, 100*matrix.KB)
		timer := timing.NewTimer(timing.Options{Seed: 1})
		results, err := timer.Round(t.Context(), []timing.Heat{{Task: task, Specs: []*driver.Spec{spec, rival}}}, func(timing.Heat) {})
		require.NoError(t, err)
		require.NoError(t, results[0][0].Err)
		require.NoError(t, results[0][1].Err)

		assert.Equal(t, !rivalIsOld, strings.Contains(sent(), `"more":`))
		assert.Equal(t, !rivalIsOld, strings.Contains(sent(), `"fresh":true`))
		assert.Equal(t, rivalIsOld, len(timer.Conditions().Repeated) > 0, "a run says where a payload could be learned")
	}
}
