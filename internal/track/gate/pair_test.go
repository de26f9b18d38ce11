package gate

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// scripted gates a head against a base on file and list, with result/nan as a known failure.
func scripted(ctx context.Context, t *testing.T, base, head subjecttest.Role) (*compare.Outcome, error) {
	list := filepath.Join(t.TempDir(), "known.txt")
	require.NoError(t, os.WriteFile(list, []byte("result/nan subject=another\n"), 0o666))
	g := Gate{
		Rounds: 4, Budget: time.Hour, Stderr: io.Discard,
		Runner: &subjecttest.Script{Roles: map[string]subjecttest.Role{"base": base, "head": head}},
		Tasks:  []*measure.Task{subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB), subjecttest.Task(t, matrix.Stdio, matrix.List, matrix.KB)},
	}
	var err error
	g.Known, err = check.ReadKnown(list)
	require.NoError(t, err)
	g.Threshold, g.Commands = stats.DefaultThreshold, [2][]string{{"base"}, {"head"}}
	outcome := &g.Outcome
	return outcome, g.judge(ctx, g.Specs())
}

func TestFaults(t *testing.T) {
	var sound subjecttest.Role
	known, broken := subjecttest.Role{Fails: []string{"result/nan"}}, subjecttest.Role{Fails: []string{"result/opaque"}}
	wrong := subjecttest.Role{Time: subjecttest.WrongAt(matrix.List, 3)}
	for name, test := range map[string]struct {
		base, head    subjecttest.Role
		usual, strict compare.Status
		compared      int
	}{
		"both are sound":         {sound, sound, compare.Passed, compare.Passed, 2},
		"both are known to fail": {known, known, compare.Passed, compare.Passed, 2},
		"the head fails":         {known, broken, compare.Failed, compare.Failed, 0},
		"the head is wrong":      {sound, wrong, compare.Failed, compare.Failed, 0},
		"the head mends":         {broken, sound, compare.Passed, compare.Failed, 0},
		"the base is wrong":      {wrong, sound, compare.NothingCompared, compare.Failed, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			outcome, err := scripted(t.Context(), t, test.base, test.head)
			require.NoError(t, err)
			assert.Len(t, outcome.Comparisons, test.compared, name)
			assert.Equal(t, test.usual, status(outcome), name)
			outcome.Strict = true
			assert.Equal(t, test.strict, status(outcome), name)
		})
	}
}

func TestAKnownFailureExcusesNoCaseThatTheHeadLoses(t *testing.T) {
	const absent = record.Status("")
	subject := func(status record.Status) *measure.Subject {
		found := []record.Finding{{Transport: "stdio", Case: "result/plain", Status: record.Pass}}
		if status != absent {
			found = append(found, record.Finding{Transport: "stdio", Case: "own/cycle", Status: status, Required: true})
		}
		s := &measure.Subject{Findings: check.Judge(found, nil)}
		for i := range s.Findings {
			s.Findings[i].Expected = true
		}
		return s
	}
	for sides, failures := range map[[2]record.Status]int{
		{record.Pass, record.Fail}: 1, {record.Pass, record.Skip}: 1, {record.Pass, absent}: 1, {record.Fail, record.Skip}: 1,
		{record.Fail, record.Fail}: 0, {record.Fail, record.Pass}: 0, {record.Skip, record.Fail}: 0, {absent, record.Fail}: 0,
		{record.Skip, absent}: 0,
	} {
		var g Gate
		g.accountForFaults(subject(sides[base]), subject(sides[head]))
		assert.Len(t, g.Failures, failures, sides)
	}
}

func TestAnInterruptedGateHasNoVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*subjecttest.GroupTime)
		defer cancel()
		outcome, err := scripted(ctx, t, subjecttest.Role{}, subjecttest.Role{})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Empty(t, outcome.Comparisons)
	})
}

func TestRecordedTrafficStaysOutOfTheOutcome(t *testing.T) {
	quotes := subjecttest.Role{Time: func(matrix.Cell, int) (float64, error) { return 0, errors.New("exited: cannot parse private") }}
	task := subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB)
	task.Recorded = true
	var stderr, page strings.Builder
	g := Gate{
		Rounds: 2, Stderr: &stderr, Tasks: []*measure.Task{task},
		Runner: &subjecttest.Script{Roles: map[string]subjecttest.Role{"base": {}, "head": quotes}},
	}
	g.Threshold, g.Commands = stats.DefaultThreshold, [2][]string{{"base"}, {"head"}}
	outcome := &g.Outcome
	require.NoError(t, g.judge(t.Context(), g.Specs()))
	require.NoError(t, outcome.Write(&page, "json"))
	assert.Len(t, outcome.Failures, 1)
	assert.NotContains(t, page.String(), "private")
	assert.Contains(t, stderr.String(), "private")
}
