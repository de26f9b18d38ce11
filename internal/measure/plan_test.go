package measure_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/record"
)

func plan(t *testing.T, opts measure.Options) *measure.Plan {
	t.Helper()
	var err error
	opts.Preset, err = matrix.PresetNamed("quick", catalog.Builtin.Axes())
	require.NoError(t, err)
	p, err := measure.NewPlan(t.Context(), opts)
	require.NoError(t, err)
	return p
}

func small(path matrix.Path, shapes ...matrix.Shape) matrix.Selection {
	return matrix.Selection{
		Strategies: []string{"single"}, Codecs: []string{"direct"},
		Paths: []matrix.Path{path}, Shapes: shapes, Sizes: []matrix.Size{matrix.KB},
	}
}

func TestOnlyWhatIsRightIsTimed(t *testing.T) {
	lax := *subjecttest.Spec("")
	lax.Strategy, lax.Command = "lax", append(lax.Command, "--strategy", "unchecked")
	laxReference, wrongReference := lax, *subjecttest.Spec(subjecttest.Wrong)
	laxReference.Strategy, laxReference.Reference = "lax-reference", true
	wrongReference.Strategy, wrongReference.Reference = "wrong-reference", true

	run, err := plan(t, measure.Options{
		Selection: small(matrix.Stdio, matrix.File, matrix.List), Rounds: 2,
		Outside: []driver.Spec{lax, *subjecttest.Spec(subjecttest.Wrong), laxReference, wrongReference},
	}).Run(t.Context(), newTimer(t), io.Discard)
	require.NoError(t, err)

	cells, ranked := map[string]int{}, map[string]bool{}
	for _, s := range run.Series {
		cells[s.Strategy]++
		if !s.Reference {
			ranked[s.Strategy] = true
		}
		assert.Len(t, s.Samples, 2)
	}
	assert.Equal(t, map[string]int{"single": 2, "unchecked": 2, "floor": 2, "lax-reference": 2, "wrong-reference": 1}, cells,
		"wrong has no numbers even for file, which it got right")
	assert.Equal(t, map[string]bool{"single": true}, ranked)

	reasons := map[string]string{}
	for _, e := range run.Excluded {
		reasons[e.Strategy] = e.Reason
	}
	assert.Len(t, run.Excluded, 3)
	assert.Contains(t, reasons["lax"], "failed the suite: result/")
	assert.Contains(t, reasons["wrong"], "shape=list/size=1KB: wrong reply")
	assert.Contains(t, reasons["wrong-reference"], "wrong reply")
}

func TestLoad(t *testing.T) {
	for _, path := range []matrix.Path{matrix.HTTP, matrix.Memory} {
		t.Run(string(path), func(t *testing.T) {
			t.Parallel()
			p := plan(t, measure.Options{Selection: small(path, matrix.File), Rounds: 1, Concurrency: 4})
			p.Specs = p.Specs[:1]
			run, err := p.Run(t.Context(), newTimer(t), io.Discard)
			require.NoError(t, err)
			require.Empty(t, run.Excluded)
			require.Len(t, run.Loads, 1)
			l := run.Loads[0]
			assert.Positive(t, l.PerSecond[0])
			assert.Positive(t, l.P50Ns[0])
			assert.LessOrEqual(t, l.P50Ns[0], l.P99Ns[0])
			assert.Positive(t, l.BehindP50Ns[0])
			for _, f := range run.Suite {
				assert.Equal(t, string(path), f.Transport, "the suite runs where the timing does")
			}
		})
	}
}

func TestShardsSplitTheCells(t *testing.T) {
	sel := matrix.Selection{Sizes: []matrix.Size{matrix.KB, 100 * matrix.KB}}
	shard := func(index int, seed uint64) *measure.Plan {
		return plan(t, measure.Options{Selection: sel, Seed: seed, Shard: &record.Shard{Index: index, Count: 3}})
	}
	whole := plan(t, measure.Options{Selection: sel})
	var cells []matrix.Cell
	for index := 1; index <= 3; index++ {
		p := shard(index, 1)
		assert.Equal(t, shard(1, 1).Shard.Plan, p.Shard.Plan)
		assert.NotEmpty(t, p.Tasks)
		assert.Len(t, p.Specs, len(whole.Specs))
		for _, task := range p.Tasks {
			cells = append(cells, task.Cell)
		}
	}
	assert.ElementsMatch(t, whole.Preset.Cells(sel), cells)
	assert.NotEqual(t, shard(1, 1).Shard.Plan, shard(1, 2).Shard.Plan)
}

func TestASubjectCannotTakeABuiltInName(t *testing.T) {
	preset, err := matrix.PresetNamed("ci", catalog.Builtin.Axes())
	require.NoError(t, err)
	_, err = measure.NewPlan(t.Context(), measure.Options{Preset: preset, Selection: small(matrix.Stdio), Outside: []driver.Spec{subjecttest.Cast("gate")}})
	assert.ErrorContains(t, err, `"gate" is the name of a built-in contender`)
}

func TestAnInstrumentedBuildIsRefused(t *testing.T) {
	if host.Instrumented() == "" {
		t.Skip("needs -race or -cover")
	}
	_, err := measure.NewTimer(measure.Timing{Seed: 1})
	assert.ErrorContains(t, err, "refusing to time a "+host.Instrumented()+" build")
}
