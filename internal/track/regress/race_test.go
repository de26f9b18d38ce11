package regress

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// scripted gates a head against a base on file and list.
func scripted(ctx context.Context, t *testing.T, budget time.Duration, base, head subjecttest.Role) (*compare.Result, *subjecttest.Script, error) {
	script := &subjecttest.Script{Roles: map[string]subjecttest.Role{"base": base, "head": head}}
	g := Gate{
		Race: Race{Rounds: 4, Budget: budget}, Rig: script, Threshold: stats.DefaultThreshold, Stderr: io.Discard,
		Tasks: []*timing.Task{subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB), subjecttest.Task(t, matrix.Stdio, matrix.List, matrix.KB)},
	}
	result, err := g.judge(ctx, CommandPair([]string{"base"}, []string{"head"}), "base", "head")
	return result, script, err
}

// unsteady takes the time given on file, and swings too widely on list to be judged.
func unsteady(file float64) subjecttest.Role {
	return subjecttest.Role{Time: func(cell matrix.Cell, round int) (float64, error) {
		if cell.Shape == matrix.File {
			return file, nil
		}
		return []float64{500, 2000}[round%2], nil
	}}
}

func TestTheBudgetGoesToWhatIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, script, err := scripted(t.Context(), t, 20*subjecttest.HeatTime, subjecttest.Role{}, unsteady(1000))
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"base file": 4, "head file": 4, "base list": 17, "head list": 17}, script.Turns)
		assert.Equal(t, []stats.Verdict{stats.Same, stats.Unsure}, lists.Map(result.Comparisons, func(c compare.Comparison) stats.Verdict { return c.Verdict }))
		assert.Contains(t, result.Notes[0], "the budget of 20s was spent")
	})
}

func TestAGateThatHasFailedStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, script, err := scripted(t.Context(), t, time.Hour, subjecttest.Role{}, unsteady(1500))
		require.NoError(t, err)
		assert.Equal(t, 4, script.Rounds)
		assert.Contains(t, result.Fault(false), "shape=file/size=1KB/codec=own/strategy=subject is worse")
	})
}

func TestAFaultFailsTheHeadAndOnlyWarnsOfTheBase(t *testing.T) {
	for reason, role := range map[string]subjecttest.Role{
		"failed the suite: result/nan":                          {Fails: []string{"result/nan"}},
		"failed in path=stdio/shape=list/size=1KB: wrong reply": {Time: subjecttest.WrongAt(matrix.List, 3)},
	} {
		synctest.Test(t, func(t *testing.T) {
			result, _, err := scripted(t.Context(), t, time.Hour, subjecttest.Role{}, role)
			require.NoError(t, err)
			assert.Empty(t, result.Comparisons)
			assert.Equal(t, []string{"the head of subject " + reason}, result.Failures)

			result, _, err = scripted(t.Context(), t, time.Hour, role, subjecttest.Role{})
			require.NoError(t, err)
			assert.Empty(t, result.Comparisons)
			assert.Empty(t, result.Fault(false))
			assert.Equal(t, []string{"subject is not compared, since its base " + reason}, result.Warnings)
		})
	}
}

func TestAnInterruptedGateHasNoVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*subjecttest.HeatTime)
		defer cancel()
		result, _, err := scripted(ctx, t, time.Hour, subjecttest.Role{}, subjecttest.Role{})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Nil(t, result)
	})
}
