package timing_test

import (
	"context"
	"fmt"
	"os"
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
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestMain(m *testing.M) {
	subjecttest.ServeIfAsked()
	goleak.VerifyTestMain(m)
}

func builtin(strategy, codec string) *driver.Spec {
	return new(driver.Builtin(os.Args[0], matrix.Contender{Strategy: strategy, Codec: codec}))
}

func round(t *testing.T, heats ...timing.Heat) [][]timing.Result {
	t.Helper()
	subjecttest.NeedTiming(t)
	timer := timing.NewTimer(timing.Options{Seed: 1})
	results, err := timer.Round(t.Context(), heats, func(timing.Heat) {})
	require.NoError(t, err)
	return results
}

func TestEveryShapeOnEveryPath(t *testing.T) {
	specs := []*driver.Spec{builtin("typed", "direct"), builtin("single", "goccy")}
	var heats []timing.Heat
	for _, path := range matrix.Paths {
		for _, shape := range payloads.Names(payloads.Shapes) {
			heats = append(heats, timing.Heat{Task: subjecttest.Task(t, path, shape, matrix.KB), Specs: specs})
		}
	}
	for i, results := range round(t, heats...) {
		cell := heats[i].Task.Cell
		for j, r := range results {
			name := fmt.Sprint(cell, " ", specs[j].Contender)
			require.NoError(t, r.Err, name)
			ns := r.Sample.Values[record.NsPerOp]
			assert.Positive(t, ns, name)
			assert.InEpsilon(t, timing.MeanBytes(heats[i].Task.Payloads)*1e3/ns, r.Sample.Values[record.MBPerSec], 0.01, name)
			assert.Contains(t, r.Sample.Values, record.AllocsPerOp, name)
			assert.Equal(t, i == 0, r.ColdNs > 0, "only a process's first reply is cold: %s", name)
			assert.Equal(t, cell.Shape == matrix.Sealed && j == 0, r.SealNs > 0, "only typed seals: %s", name)
		}
	}
}

func TestTheFloorGivesTheSameReplies(t *testing.T) {
	var heats []timing.Heat
	floor := []*driver.Spec{builtin(matrix.Floor, matrix.NoCodec)}
	for _, shape := range []matrix.Shape{matrix.Raw, matrix.Preencoded, matrix.Error, matrix.Stamped} {
		heats = append(heats, timing.Heat{Task: subjecttest.Task(t, matrix.Encode, shape, matrix.KB), Specs: floor})
	}
	for _, results := range round(t, heats...) {
		require.NoError(t, results[0].Err)
		assert.Zero(t, results[0].Sample.Values[record.AllocsPerOp])
	}
}

func TestAllocationsAreCountedExactly(t *testing.T) {
	clean, dirty := builtin("single", "direct"), builtin("single", "direct")
	results := round(t, timing.Heat{
		Task: subjecttest.Task(t, matrix.Encode, matrix.File, matrix.MB), Specs: []*driver.Spec{clean, dirty},
		Handicaps: map[*driver.Spec]contract.Handicap{dirty: {Garbage: 8 << 20}},
	})[0]
	assert.Zero(t, results[0].Sample.Values[record.BytesPerOp])
	assert.Zero(t, results[0].Sample.Values[record.AllocsPerOp])
	assert.InDelta(t, 8<<20, results[1].Sample.Values[record.BytesPerOp], 64, "the runtime may add a few bytes")
	assert.EqualValues(t, 1, results[1].Sample.Values[record.AllocsPerOp])
}

func TestAFaultCostsOnlyItsOwnSample(t *testing.T) {
	for _, path := range []matrix.Path{matrix.Encode, matrix.Stdio, matrix.Memory} {
		specs := []*driver.Spec{
			subjecttest.Spec(""), subjecttest.Spec(subjecttest.Wrong), subjecttest.Spec(subjecttest.TurnsWrong), subjecttest.Spec(subjecttest.Crashes),
		}
		results := round(t,
			timing.Heat{Task: subjecttest.Task(t, path, matrix.List, matrix.KB), Specs: specs},
			timing.Heat{Task: subjecttest.Task(t, path, matrix.File, matrix.KB), Specs: specs})
		require.NoError(t, results[0][0].Err)
		assert.ErrorContains(t, results[0][1].Err, "wrong reply", path)
		assert.ErrorContains(t, results[0][2].Err, "wrong reply", path)
		assert.ErrorIs(t, results[0][3].Err, driver.ErrExited, path)
		assert.ErrorContains(t, results[0][3].Err, "last words", path)
		for _, r := range results[1] {
			assert.NoError(t, r.Err, "a fresh process takes the next heat")
		}
	}
}

func TestCancellingEndsARound(t *testing.T) {
	subjecttest.NeedTiming(t)
	ctx, cancel := context.WithCancel(t.Context())
	timer := timing.NewTimer(timing.Options{Seed: 1})
	heat := timing.Heat{Task: subjecttest.Task(t, matrix.Encode, matrix.File, matrix.KB), Specs: []*driver.Spec{builtin("gate", "std")}}
	_, err := timer.Round(ctx, []timing.Heat{heat, heat}, func(timing.Heat) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
}

func TestBurstsDwarfACoarseClocksStep(t *testing.T) {
	now, step := host.Now, host.ClockStep
	defer func() { host.Now, host.ClockStep = now, step }()
	subjecttest.CoarsenClock()

	for _, path := range []matrix.Path{matrix.Encode, matrix.Stdio} {
		heat := timing.Heat{Task: subjecttest.Task(t, path, matrix.File, matrix.KB), Specs: []*driver.Spec{subjecttest.Spec(subjecttest.CoarseClock)}}
		r := round(t, heat)[0][0]
		require.NoError(t, r.Err)
		timed := time.Duration(r.Sample.Values[record.NsPerOp] * float64(r.Sample.Iterations))
		assert.Greater(t, timed, 10*host.ClockStep(), path)
	}
}
