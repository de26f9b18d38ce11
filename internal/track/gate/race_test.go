package gate

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

var scriptedPair = CommandPair([]string{"base"}, []string{"head"})

// scriptedGate gates a head against a base on file and list.
func scriptedGate(t *testing.T, budget time.Duration, base, head subjecttest.Role) Gate {
	return Gate{
		Race: Race{Rounds: 4, Budget: budget}, Threshold: stats.DefaultThreshold, Stderr: io.Discard,
		Rig:   &subjecttest.Script{Roles: map[string]subjecttest.Role{"base": base, "head": head}},
		Tasks: []*timing.Task{subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB), subjecttest.Task(t, matrix.Stdio, matrix.List, matrix.KB)},
	}
}

func scripted(ctx context.Context, t *testing.T, budget time.Duration, base, head subjecttest.Role) (*compare.Result, *subjecttest.Script, error) {
	g := scriptedGate(t, budget, base, head)
	result := &compare.Result{Threshold: g.Threshold}
	return result, g.Rig.(*subjecttest.Script), g.judge(ctx, scriptedPair, result)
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
		assert.Equal(t, map[string]int{"base file": 4, "head file": 4, "base list": 16, "head list": 16}, script.Turns)
		assert.Equal(t, []stats.Verdict{stats.Same, stats.Unsure}, lists.Map(result.Comparisons, func(c compare.Comparison) stats.Verdict { return c.Verdict }))
		assert.Contains(t, result.Notes[0], "the budget of 20s was spent")
		assert.Contains(t, result.Fault(true), "shape=list/size=1KB/codec=own/strategy=subject is unsure")
		assert.Equal(t, fmt.Sprintf("Not cleared at 5%%: %s in sec/op remains open, and would have met a threshold of %.1f%%. Nothing was shown to be worse, so only --strict fails.",
			result.Comparisons[1].Name, math.Ceil(1000*result.Comparisons[1].High)/10), lastLine(t, result))
	})
}

func TestTimingGoesOnAfterOneIsWorse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, script, err := scripted(t.Context(), t, 20*subjecttest.HeatTime, subjecttest.Role{}, unsteady(1500))
		require.NoError(t, err)
		assert.Equal(t, 4, script.Turns["head file"])
		assert.Equal(t, 16, script.Turns["head list"])
		assert.Regexp(t, `^Failed: \S*shape=file/size=1KB/codec=own/strategy=subject is worse in sec/op\.$`, lastLine(t, result))
	})
}

// A swing is a contest whose head takes a time, give or take too much to judge.
type swing struct {
	mean    float64
	samples []float64
}

func (*swing) Counts() bool { return true }

func (s *swing) Measures() []compare.Measure {
	test := compare.PairedTest("sec/op", nil, slices.Repeat([]float64{1}, len(s.samples)), s.samples)
	return []compare.Measure{{Unit: "sec/op", Test: test}}
}

func TestWhatLooksWorseGetsMoreRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		swings := []*swing{{mean: 1}, {mean: 1.2}, {mean: 1}, {mean: 1}}
		round := func(_ context.Context, open []*swing) error {
			for _, s := range open {
				time.Sleep(time.Second)
				s.samples = append(s.samples, s.mean*[]float64{0.5, 2}[len(s.samples)%2])
			}
			return nil
		}
		result := &compare.Result{Threshold: stats.DefaultThreshold}
		require.NoError(t, race(t.Context(), Race{Rounds: 4, Budget: (4*4 + 2*6) * time.Second}, swings, round, result, io.Discard))
		assert.Equal(t, []int{6, 10, 6, 6}, lists.Map(result.Comparisons, func(c compare.Comparison) int { return c.N }))
	})
}

func lastLine(t *testing.T, result *compare.Result) string {
	var out strings.Builder
	require.NoError(t, render.Write(&out, "text", result))
	text := strings.TrimSpace(out.String())
	return text[strings.LastIndex(text, "\n")+1:]
}

func TestWhatIsClearedPassesAStrictGateThoughUnsure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		perhapsFaster := subjecttest.Role{Time: func(_ matrix.Cell, round int) (float64, error) { return []float64{900, 960}[round%2], nil }}
		result, script, err := scripted(t.Context(), t, time.Hour, subjecttest.Role{}, perhapsFaster)
		require.NoError(t, err)
		assert.Equal(t, 4, script.Rounds)
		assert.Equal(t, stats.Unsure, result.Comparisons[0].Verdict)
		assert.Empty(t, result.Fault(true))
		assert.Equal(t, "Cleared at 5%: nothing that was compared is worse by that much.", lastLine(t, result))

		result.Gate = false
		assert.Contains(t, result.Fault(true), "is unsure", "compare is as strict as ever")
	})
}

func TestKnownFailures(t *testing.T) {
	list := filepath.Join(t.TempDir(), "known.txt")
	require.NoError(t, os.WriteFile(list, []byte("result/nan subject=another\n"), 0o666))
	known, err := check.ReadKnown(list)
	require.NoError(t, err)
	listed, unlisted := []string{"result/nan"}, []string{"result/nan", "result/opaque"}

	synctest.Test(t, func(t *testing.T) {
		gate := func(strict bool, base, head []string) *compare.Result {
			g := scriptedGate(t, time.Hour, subjecttest.Role{Fails: base}, subjecttest.Role{Fails: head})
			g.Known, g.Strict = known, strict
			result := &compare.Result{Threshold: g.Threshold}
			require.NoError(t, g.judge(t.Context(), scriptedPair, result))
			return result
		}
		result := gate(true, listed, listed)
		assert.Empty(t, result.Fault(true))
		assert.Equal(t, []string{"the base is known to fail result/nan", "the head is known to fail result/nan"}, result.Provisional)
		assert.Contains(t, lastLine(t, result), "provisional")

		assert.Equal(t, "the head of subject failed the suite: result/opaque", gate(false, listed, unlisted).Fault(false))
		assert.Empty(t, gate(false, unlisted, listed).Fault(false))
		assert.Contains(t, gate(true, unlisted, listed).Fault(true), "subject is not compared")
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
		assert.Empty(t, result.Comparisons)
	})
}
