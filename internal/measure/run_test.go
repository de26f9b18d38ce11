package measure_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

type roles = map[string]subjecttest.Role

// scripted runs three rounds on file and list. A role named ref… is a reference.
func scripted(ctx context.Context, t *testing.T, script *subjecttest.Script, paths ...matrix.Path) (*record.Run, error) {
	p := &measure.Plan{Options: measure.Options{Rounds: 3}}
	for _, path := range append(paths, matrix.Stdio) {
		p.Tasks = append(p.Tasks, subjecttest.Task(t, path, matrix.File, matrix.KB), subjecttest.Task(t, path, matrix.List, matrix.KB))
	}
	for _, name := range slices.Sorted(maps.Keys(script.Roles)) {
		spec := subjecttest.Cast(name)
		spec.Reference = strings.HasPrefix(name, "ref")
		p.Specs = append(p.Specs, spec)
	}
	return p.Run(ctx, script, io.Discard)
}

func counted(run *record.Run) (lines []string) {
	for _, s := range run.Series {
		lines = append(lines, fmt.Sprint(s.Strategy, " ", s.Cell.Path, " ", s.Cell.Shape, " ", len(s.Samples)))
	}
	return lines
}

func reasons(run *record.Run) (lines []string) {
	for _, e := range run.Excluded {
		lines = append(lines, fmt.Sprintf("%s (%s, %t) %s", e.Strategy, e.Path, e.Failed, e.Reason))
	}
	return lines
}

func TestAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := &subjecttest.Script{Roles: roles{
			"sound":  {},
			"absent": {Start: errors.New("cannot start")},
			"lax":    {Fails: []string{"result/nan", "result/opaque"}},
			"ref":    {Fails: []string{"result/nan"}},
		}}
		run, err := scripted(t.Context(), t, script)
		require.NoError(t, err)
		assert.Equal(t, []string{"ref stdio file 3", "sound stdio file 3", "ref stdio list 3", "sound stdio list 3"}, counted(run))
		assert.Equal(t, []string{"absent (, true) cannot start", "lax (, true) failed the suite: result/nan and result/opaque"}, reasons(run))
		assert.Zero(t, script.Turns["lax file"], "who fails the suite is never timed")
		assert.Len(t, run.Suite, 2, "a reference is spared the suite")
	})
}

func TestALateFaultTakesBackEarlierNumbers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := subjecttest.Role{Time: subjecttest.WrongAt(matrix.List, 2)}
		script := &subjecttest.Script{Roles: roles{"late": late, "ref": late}}
		run, err := scripted(t.Context(), t, script)
		require.NoError(t, err)
		assert.Equal(t, []string{"ref stdio file 3"}, counted(run))
		assert.Equal(t, []string{
			"late (, true) path=stdio/shape=list/size=1KB: wrong reply", "ref (stdio, true) path=stdio/shape=list/size=1KB: wrong reply",
		}, reasons(run))
		assert.Equal(t, 2, script.Turns["late file"], "nor is it timed again")
	})
}

func TestWhatIsNotOfferedIsNoFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, err := scripted(t.Context(), t, &subjecttest.Script{Roles: roles{"plain": {}}}, matrix.WS)
		require.NoError(t, err)
		assert.Equal(t, []string{"plain stdio file 3", "plain stdio list 3"}, counted(run))
		assert.Equal(t, []string{"plain (ws, false) path ws is not offered by the subject"}, reasons(run))
	})
}

func TestAnInstrumentedSubjectStopsTheRun(t *testing.T) {
	_, err := scripted(t.Context(), t, &subjecttest.Script{Roles: roles{"racy": {Hello: contract.Hello{Instrumented: "race"}}}})
	assert.ErrorContains(t, err, "racy: refusing to time a race build")
}

func TestAnInterruptedRunHasNoRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*subjecttest.GroupTime/2)
		defer cancel()
		script := &subjecttest.Script{Roles: roles{"sound": {}}}
		run, err := scripted(ctx, t, script)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Nil(t, run)
		assert.Equal(t, 2, script.Rounds)
	})
}

func TestKnownFailures(t *testing.T) {
	file := filepath.Join(t.TempDir(), "known.txt")
	require.NoError(t, os.WriteFile(file, []byte("result/nan\nresult/opaque subject=named\nerror/plain path=ws\n"), 0o666))
	known, err := check.ReadKnown(file)
	require.NoError(t, err)

	synctest.Test(t, func(t *testing.T) {
		script := &subjecttest.Script{Roles: roles{
			"listed":    {Fails: []string{"result/nan"}},
			"named":     {Fails: []string{"result/nan", "result/opaque"}},
			"unnamed":   {Fails: []string{"result/nan", "result/opaque"}},
			"elsewhere": {Fails: []string{"error/plain"}},
			"late":      {Fails: []string{"result/nan"}, Time: subjecttest.WrongAt(matrix.File, 2)},
		}}
		p := &measure.Plan{Options: measure.Options{Rounds: 2, Admission: measure.Admission{Known: known}}}
		p.Tasks = []*measure.Task{subjecttest.Task(t, matrix.Stdio, matrix.File, matrix.KB)}
		for _, role := range []string{"listed", "sound", "named", "unnamed", "elsewhere", "late", "listed"} {
			p.Specs = append(p.Specs, subjecttest.Cast(role))
		}
		p.Specs[6].Contender = matrix.Contender{Strategy: "gate", Codec: "std"}
		run, err := p.Run(t.Context(), script, io.Discard)
		require.NoError(t, err)

		ranked, forgiven := map[string]bool{}, map[string][]string{}
		for _, s := range run.Series {
			ranked[s.Strategy] = s.Provisional
		}
		for _, s := range run.Subjects {
			if s.Provisional {
				forgiven[s.Strategy] = s.Known
			}
		}
		assert.Equal(t, map[string]bool{"listed": true, "sound": false, "named": true}, ranked)
		assert.Equal(t, map[string][]string{"listed": {"result/nan"}, "named": {"result/nan", "result/opaque"}}, forgiven)
		assert.Equal(t, []string{
			"unnamed (, true) failed the suite: result/opaque",
			"elsewhere (, true) failed the suite: error/plain",
			"late (, true) path=stdio/shape=file/size=1KB: wrong reply",
			"gate (, true) failed the suite: result/nan",
		}, reasons(run))
	})
}
