package measure_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	goleak.VerifyTestMain(m)
}

func newTimer(t *testing.T) *measure.Timer {
	subjecttest.NeedTiming(t)
	timer, err := measure.NewTimer(measure.Timing{Seed: 1})
	require.NoError(t, err)
	return timer
}

// greeted returns a subject that has been spared the suite.
func greeted(t *testing.T, spec driver.Spec) *measure.Subject {
	hello, err := newTimer(t).Greet(t.Context(), spec)
	require.NoError(t, err)
	return &measure.Subject{Spec: spec, Hello: hello}
}

func builtin(t *testing.T, strategy, codec string) *measure.Subject {
	return greeted(t, driver.Builtin(os.Args[0], matrix.Contender{Strategy: strategy, Codec: codec}))
}

func faulty(t *testing.T, fault subjecttest.Fault) *measure.Subject {
	return greeted(t, *subjecttest.Spec(fault))
}

func group(task *measure.Task, subjects ...*measure.Subject) measure.Group {
	return measure.Group{Task: task, Subjects: subjects}
}

// round returns the measurements of each group's subjects, in their order.
func round(t *testing.T, groups ...measure.Group) (all [][]measure.Measurement) {
	t.Helper()
	measured, err := newTimer(t).Round(t.Context(), groups, nil)
	require.NoError(t, err)
	for _, g := range groups {
		var row []measure.Measurement
		for _, s := range g.Subjects {
			row = append(row, measured[measure.Entry{Subject: s, Task: g.Task}])
		}
		all = append(all, row)
	}
	return all
}

func fault(s *measure.Subject) error {
	if s.Faults == nil {
		return nil
	}
	return s.Faults[0].Err
}

func timed(s record.Sample) time.Duration {
	return time.Duration(s.Values[record.MeanNsPerOp] * float64(s.Iterations))
}

func TestEveryShapeOnEveryPath(t *testing.T) {
	subjects := []*measure.Subject{builtin(t, "typed", "direct"), builtin(t, "single", "goccy")}
	var groups []measure.Group
	for _, path := range matrix.Paths {
		for _, shape := range payloads.Names(payloads.Shapes) {
			groups = append(groups, group(subjecttest.Task(t, path, shape, matrix.KB), subjects...))
		}
	}
	for i, row := range round(t, groups...) {
		task := groups[i].Task
		for j, m := range row {
			name := fmt.Sprint(task.Cell, " ", subjects[j].Contender)
			require.Empty(t, subjects[j].Faults, name)
			ns := m.Sample.Values[record.NsPerOp]
			assert.Positive(t, ns, name)
			assert.Positive(t, m.Sample.Values[record.MeanNsPerOp], name)
			assert.InEpsilon(t, task.MeanBytes()*1e3/ns, m.Sample.Values[record.MBPerSec], 0.01, name)
			assert.Contains(t, m.Sample.Values, record.AllocsPerOp, name)
			assert.Equal(t, i == 0, m.ColdNs > 0, "only a process's first reply is cold: %s", name)
			assert.Equal(t, task.Cell.Shape == matrix.Sealed && j == 0, m.SealNs > 0, "only typed seals: %s", name)
		}
	}
}

func TestTheFloorGivesTheSameReplies(t *testing.T) {
	var groups []measure.Group
	floor := builtin(t, matrix.Floor, matrix.NoCodec)
	for _, shape := range []matrix.Shape{matrix.Raw, matrix.Preencoded, matrix.Error, matrix.Stamped} {
		groups = append(groups, group(subjecttest.Task(t, matrix.Encode, shape, matrix.KB), floor))
	}
	for _, row := range round(t, groups...) {
		require.Empty(t, floor.Faults)
		assert.Zero(t, row[0].Sample.Values[record.AllocsPerOp])
	}
}

func TestAllocationsAreCountedExactly(t *testing.T) {
	clean, dirty := builtin(t, "single", "direct"), builtin(t, "single", "direct")
	g := group(subjecttest.Task(t, matrix.Encode, matrix.File, matrix.MB), clean, dirty)
	g.Handicaps = map[*measure.Subject]contract.Handicap{dirty: {Garbage: 8 << 20}}
	// On a busy machine, other goroutines can get a turn in most of a sample's few bursts.
	var cleanBytes, dirtyBytes, dirtyAllocs []float64
	for range 3 {
		row := round(t, g)[0]
		cleanBytes = append(cleanBytes, row[0].Sample.Values[record.BytesPerOp])
		dirtyBytes = append(dirtyBytes, row[1].Sample.Values[record.BytesPerOp])
		dirtyAllocs = append(dirtyAllocs, row[1].Sample.Values[record.AllocsPerOp])
	}
	assert.Zero(t, slices.Min(cleanBytes))
	assert.InDelta(t, 8<<20, slices.Min(dirtyBytes), 64, "the runtime may add a few bytes")
	assert.EqualValues(t, 1, slices.Min(dirtyAllocs))
}

func TestAFaultCostsOnlyItsOwnSample(t *testing.T) {
	for _, path := range []matrix.Path{matrix.Encode, matrix.Stdio, matrix.Memory} {
		sound, crashes := faulty(t, ""), faulty(t, subjecttest.Crashes)
		wrong, turnsWrong := faulty(t, subjecttest.Wrong), faulty(t, subjecttest.TurnsWrong)
		crashes.Reference = true // so that it is tried again
		rows := round(t,
			group(subjecttest.Task(t, path, matrix.List, matrix.KB), sound, wrong, turnsWrong, crashes),
			group(subjecttest.Task(t, path, matrix.File, matrix.KB), crashes))
		assert.NoError(t, fault(sound), path)
		assert.Positive(t, rows[0][0].Sample.Iterations, path)
		assert.ErrorContains(t, fault(wrong), "wrong reply", path)
		assert.ErrorContains(t, fault(turnsWrong), "wrong reply", path)
		assert.ErrorIs(t, fault(crashes), driver.ErrExited, path)
		assert.ErrorContains(t, fault(crashes), "last words", path)
		assert.Positive(t, rows[1][0].Sample.Iterations, "a fresh process takes the next task")
	}
}

// Only a first round checks each payload apart from the timing, so the faulty
// command comes in for the second.
func TestTimedRepliesAreChecked(t *testing.T) {
	for path, f := range map[matrix.Path]subjecttest.Fault{
		matrix.Encode: subjecttest.Garbles, matrix.Wrap: subjecttest.Garbles, matrix.Memory: subjecttest.Garbles,
		matrix.Stdio: subjecttest.Flickers, matrix.WS: subjecttest.Flickers,
	} {
		timer, s := newTimer(t), faulty(t, "")
		groups := []measure.Group{group(subjecttest.Task(t, path, matrix.List, matrix.KB), s)}
		_, err := timer.Round(t.Context(), groups, nil)
		require.NoError(t, err)
		require.NoError(t, fault(s), path)

		s.Command = subjecttest.Spec(f).Command
		_, err = timer.Round(t.Context(), groups, nil)
		require.NoError(t, err)
		assert.ErrorContains(t, fault(s), "result.sessions[0].cwd: the text differs", path)
	}
}

func TestAStallIsReachedAndShowsInTheMean(t *testing.T) {
	for _, path := range []matrix.Path{matrix.Encode, matrix.Stdio} {
		task := subjecttest.Task(t, path, matrix.List, 10*matrix.KB)
		sample := round(t, group(task, faulty(t, subjecttest.Stalls)))[0][0].Sample
		assert.GreaterOrEqual(t, timed(sample), 2*subjecttest.StallTime, path)
	}
}

func TestATaskMayMakeItsOwnRequests(t *testing.T) {
	calls := 0
	task := &measure.Task{Cell: matrix.Cell{Path: matrix.Stdio, Shape: "ping"}, Payloads: make([]payloads.Payload, 1)}
	task.Connect = func(context.Context, *driver.Process) (measure.Caller, error) {
		return func(context.Context, int) (time.Duration, error) {
			if calls++; calls%25 == 0 {
				return 26 * time.Microsecond, nil
			}
			return time.Microsecond, nil
		}, nil
	}
	values := round(t, group(task, faulty(t, "")))[0][0].Sample.Values
	assert.InEpsilon(t, 2000, values[record.MeanNsPerOp], 0.1)
	assert.EqualValues(t, 1000, values[record.P50Ns])
	assert.EqualValues(t, 1000, values[record.P95Ns])
	assert.EqualValues(t, 26_000, values[record.P99Ns])
}

func TestCancellingEndsARound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	g := group(subjecttest.Task(t, matrix.Encode, matrix.File, matrix.KB), builtin(t, "gate", "std"))
	_, err := newTimer(t).Round(ctx, []measure.Group{g, g}, func(measure.Group, time.Duration) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
}

func TestBurstsDwarfACoarseClocksStep(t *testing.T) {
	now, step := host.Now, host.ClockStep
	defer func() { host.Now, host.ClockStep = now, step }()
	subjecttest.CoarsenClock()

	for _, path := range []matrix.Path{matrix.Encode, matrix.Stdio} {
		g := group(subjecttest.Task(t, path, matrix.File, matrix.KB), faulty(t, subjecttest.CoarseClock))
		assert.Greater(t, timed(round(t, g)[0][0].Sample), 10*host.ClockStep(), path)
	}
}
