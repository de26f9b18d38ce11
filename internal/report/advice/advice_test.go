package advice

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/runtest"
	"github.com/acp-bench/acp-bench/internal/stats"
)

var (
	files     = []matrix.Shape{matrix.File}
	twoSizes  = runtest.Cells(matrix.Encode, files, matrix.KB, matrix.MB)
	fourOnStd = runtest.Under("std", catalog.Builtin.Axes().Strategies...)
)

// line is a fixed cost and a cost a byte.
type line [2]float64

func lines(costs map[string]line) runtest.Cost {
	return func(cell matrix.Cell, c matrix.Contender) float64 {
		return costs[c.Strategy][0] + costs[c.Strategy][1]*float64(cell.Size)
	}
}

func perByte(gate, persite, single, typed float64) runtest.Cost {
	return lines(map[string]line{"gate": {0, gate}, "persite": {0, persite}, "single": {0, single}, "typed": {0, typed}})
}

func advise(t *testing.T, run *record.Run, opts Options) *Advice {
	t.Helper()
	a, err := New(run, opts)
	require.NoError(t, err)
	return a
}

func winners(a Answer) (names []string) {
	for _, c := range a.Winners {
		names = append(names, c.Strategy)
	}
	return names
}

func scale(s record.Series, unit record.Unit, factor float64) {
	for _, sample := range s.Samples {
		sample.Values[unit] *= factor
	}
}

func TestWinners(t *testing.T) {
	without := func(strategy string, size matrix.Size) func(*record.Run) {
		return func(run *record.Run) {
			run.Series = slices.DeleteFunc(run.Series, func(s record.Series) bool { return s.Strategy == strategy && s.Cell.Size == size })
		}
	}
	failing := func(transport string, required bool) func(*record.Run) {
		return func(run *record.Run) {
			run.Suite = []record.Finding{{Subject: "single/std", Transport: transport, Status: record.Fail, Required: required}}
		}
	}
	for _, tt := range []struct {
		name          string
		cost          runtest.Cost
		edit          func(*record.Run)
		bytes, values []string
	}{
		{"single wins", perByte(4, 3, 2, 2.5), nil, []string{"single"}, []string{"typed"}},
		{"gate wins", perByte(1, 3, 2, 2.5), nil, []string{"gate"}, []string{"gate"}},
		{"persite wins", perByte(4, 1.9, 2, 2.5), nil, []string{"persite"}, []string{"persite"}},
		{"a tie", perByte(4, 2, 2, 2.5), nil, []string{"persite", "single"}, []string{"persite"}},
		{"all tie", perByte(2, 2, 2, 2), nil, catalog.Builtin.Axes().Strategies, []string{"gate", "persite", "typed"}},
		{"the fastest failed the suite", perByte(4, 3, 2, 2.5), failing("stdio", true), []string{"typed"}, []string{"typed"}},
		{"it failed on another transport", perByte(4, 3, 2, 2.5), failing("ws", true), []string{"single"}, []string{"typed"}},
		{"it lacks a guarantee", perByte(4, 3, 2, 2.5), failing("stdio", false), []string{"single"}, []string{"typed"}},
		{"the fastest is excluded", perByte(4, 3, 2, 2.5), func(run *record.Run) {
			run.Excluded = []record.Exclusion{{Contender: fourOnStd[2], Failed: true}}
		}, []string{"typed"}, []string{"typed"}},
		{"the fastest is a reference", perByte(4, 3, 2, 2.5), func(run *record.Run) {
			for i, s := range run.Series {
				run.Series[i].Reference = s.Strategy == "single"
			}
		}, []string{"typed"}, []string{"typed"}},
		{"the slowest lacks the costly cell", perByte(3, 2.8, 2, 2.5), without("gate", matrix.MB), []string{"single"}, []string{"typed"}},
		{"the fastest lacks the costly cell", perByte(4, 3, 2, 2.5), without("single", matrix.MB), []string{"typed"}, []string{"typed"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			run := runtest.Run(10, twoSizes, fourOnStd, tt.cost)
			if tt.edit != nil {
				tt.edit(run)
			}
			a := advise(t, run, Options{})
			assert.ElementsMatch(t, tt.bytes, winners(a.Answers[0]))
			assert.ElementsMatch(t, tt.values, winners(a.Answers[1]))
			assert.Nil(t, a.Answers[2].Ranking, "memory was not timed")
		})
	}
}

func TestMarginIsPaired(t *testing.T) {
	a := advise(t, runtest.Run(10, twoSizes, fourOnStd, perByte(4, 3, 2, 2.06)), Options{})
	margins := a.Answers[0].Margins
	require.Len(t, margins, 2)
	for i, want := range []float64{2.0/4 - 1, 2/2.06 - 1} {
		lead := margins[i].Lead
		assert.Equal(t, stats.Better, lead.Verdict, "3%% is found under 20%% of drift")
		assert.InDelta(t, want, lead.Delta, 0.005)
		assert.InDelta(t, lead.Low, lead.High, 0.02)
	}
}

func TestOneRoundDecidesNothing(t *testing.T) {
	a := advise(t, runtest.Run(1, twoSizes, fourOnStd, perByte(9, 5, 1, 3)), Options{})
	assert.Len(t, a.Answers[0].Winners, 4)
	assert.Equal(t, "untested", a.Answers[0].Margins[0].Lead.Finding())
}

func TestSteadyDifferenceUnderResolutionIsATie(t *testing.T) {
	var tests family
	slight := tests.test([]float64{1000, 2000, 3000}, []float64{1008, 2016, 3024})
	plain := tests.test([]float64{1000, 2000, 3000}, []float64{1012, 2024, 3036})
	tests.settle()
	assert.Equal(t, []stats.Verdict{stats.Same, stats.Worse}, []stats.Verdict{slight.Verdict, plain.Verdict})
}

// Without the correction, most of these runs would put someone behind the leader.
func TestEqualContendersAreSeldomToldApart(t *testing.T) {
	var field []matrix.Contender
	for _, codec := range catalog.Builtin.Axes().Codecs {
		field = append(field, runtest.Under(codec, catalog.Builtin.Axes().Strategies...)...)
	}
	run, random, wrong := runtest.Run(10, twoSizes[:1], field, perByte(1, 1, 1, 1)), rand.New(rand.NewPCG(3, 4)), 0
	for range 100 {
		for _, s := range run.Series {
			for _, sample := range s.Samples {
				sample.Values[record.NsPerOp] = 1000 + 100*random.NormFloat64()
			}
		}
		ranking := index(run).rank(matrix.Encode, evenMix, anyone)
		if len(ranking.Winners()) < len(field) {
			wrong++
		}
	}
	assert.LessOrEqual(t, wrong, 8)
}

func TestMissingCellsAreNamed(t *testing.T) {
	cost := func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Strategy == "single" && cell.Size == matrix.MB {
			return 0
		}
		return perByte(4, 0, 2, 0)(cell, c)
	}
	ranking := advise(t, runtest.Run(10, twoSizes, fourOnStd, cost), Options{}).Answers[0].Ranking
	require.Len(t, ranking.Partial, 1)
	assert.Equal(t, twoSizes[1:], ranking.Partial[0].Missing)
	assert.InDelta(t, -0.5, ranking.Partial[0].Shared.Delta, 0.01)
}

func TestNobodyHasEveryCell(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, files, matrix.KB, 10*matrix.KB, matrix.MB)
	cost := func(cell matrix.Cell, c matrix.Contender) float64 {
		if (c.Strategy == "gate") == (cell.Size == matrix.MB) {
			return 0
		}
		return perByte(4, 3, 2, 0)(cell, c)
	}
	a := advise(t, runtest.Run(10, cells, fourOnStd, cost), Options{Mix: Mix{{Size: matrix.KB, Weight: 3}, {Size: matrix.MB, Weight: 1}}})
	assert.Equal(t, []string{"single"}, winners(a.Answers[0]))
	assert.InDelta(t, 0.25, a.Answers[0].Ranking.Covered, 1e-9)
	assert.Nil(t, a.Answers[0].Ranking.Partial[0].Shared, "gate shares no cell with the leader")
}

func TestMemoryHasItsOwnAnswer(t *testing.T) {
	cells := slices.Concat(twoSizes, runtest.Cells(matrix.Memory, files, matrix.KB))
	a := advise(t, runtest.Run(10, cells, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Path == matrix.Memory {
			return perByte(4, 1, 8, 2)(cell, c)
		}
		return perByte(4, 3, 2, 2.5)(cell, c)
	}), Options{})
	assert.Equal(t, []string{"single"}, winners(a.Answers[0]))
	assert.Equal(t, []string{"persite"}, winners(a.Answers[2]))
	assert.Empty(t, a.Answers[0].Upsets, "memory says nothing of a byte transport")
}

// persite and typed cross at 20,000 bytes.
var crossing = lines(map[string]line{"persite": {1000, 2}, "typed": {21000, 1}})

func TestMixDecides(t *testing.T) {
	run := runtest.Run(10, twoSizes, fourOnStd, crossing)
	for text, want := range map[string]string{"1KB": "persite", "file:1MB": "typed", "1KB=99,1MB=1": "persite", "1KB=97%,1MB=3%": "typed"} {
		mix, err := ParseMix(text)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, winners(advise(t, run, Options{Mix: mix}).Answers[0]), text)
	}

	a := advise(t, run, Options{})
	assert.Equal(t, DefaultMix, a.MixSource)
	assert.InDelta(t, 1024.0/1025, a.Answers[0].Ranking.Shares[0].Share, 1e-9)
	require.Len(t, a.Answers[0].Upsets, 1)
	assert.Equal(t, twoSizes[1], *a.Answers[0].Upsets[0].Cell)
	assert.Equal(t, "typed", a.Answers[0].Upsets[0].Rival.Strategy)

	run.Traffic = &record.Traffic{Mix: []record.Weight{{Shape: matrix.File, Size: matrix.KB, Share: 0.5}, {Shape: matrix.File, Size: matrix.MB, Share: 0.5}}}
	a = advise(t, run, Options{})
	assert.Equal(t, RecordedMix, a.MixSource)
	assert.Equal(t, []string{"typed"}, winners(a.Answers[0]))
	assert.Equal(t, []string{"persite"}, winners(advise(t, run, Options{Mix: Mix{{Size: matrix.KB, Weight: 1}}}).Answers[0]))
}

func TestDefaultMixLeavesOutFailuresAndSealing(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.FailLate, matrix.Sealed}, matrix.KB)
	a := advise(t, runtest.Run(6, cells, fourOnStd, perByte(4, 3, 2, 1)), Options{})
	assert.Equal(t, []Share{{cells[0], 1}}, a.Answers[0].Ranking.Shares)
}

func TestParseMix(t *testing.T) {
	mix, err := ParseMix(" file:1kb = 70%, list=2.5,1MiB,:37B=1,raw=0,")
	require.NoError(t, err)
	assert.Equal(t, Mix{{"file", matrix.KB, 70}, {"list", 0, 2.5}, {"", matrix.MB, 1}, {"", 37, 1}}, mix)
	for _, text := range []string{"", "=1", ":", "file=", "file=-1", "file=NaN", "file=Inf", "file=0", "file:big", "file:", "0B", "a=1e308,b=1e308"} {
		_, err := ParseMix(text)
		assert.Error(t, err, text)
	}
}

func TestOptionsMustFitTheRun(t *testing.T) {
	run := runtest.Run(2, twoSizes, fourOnStd, crossing)
	for want, opts := range map[string]Options{
		`"list:1KB", which this run did not time`: {Mix: Mix{{matrix.List, matrix.KB, 1}}},
		"use list":                      {Mix: Mix{{Shape: matrix.Sealed, Weight: 1}}},
		`baseline "gate" was not timed`: {Baseline: "gate"},
		"above 0":                       {Rate: -1},
	} {
		_, err := New(run, opts)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, Baseline{Strategy: "persite"}, advise(t, run, Options{}).Baseline, "the first there is stands in for gate")
}

func TestBaselines(t *testing.T) {
	field := slices.Concat(runtest.Under("std", "gate"), runtest.Under("sonic", "gate", "single"), runtest.Under(matrix.OwnCodec, "mine"))
	run := runtest.Run(6, twoSizes[:1], field, func(matrix.Cell, matrix.Contender) float64 { return 1000 })
	for baseline, want := range map[string][]string{
		"":         {"single/sonic to gate/sonic", "mine to gate/std"},
		"gate/std": {"gate/sonic to gate/std", "single/sonic to gate/std", "mine to gate/std"},
		"mine":     {"gate/std to mine", "gate/sonic to mine", "single/sonic to mine"},
	} {
		var got []string
		for _, row := range advise(t, run, Options{Baseline: baseline}).Rows {
			if row.Versus != nil {
				got = append(got, fmt.Sprintf("%s to %s", row.Contender, row.Versus.Baseline))
			}
		}
		assert.Equal(t, want, got, baseline)
	}
}

func TestCPUTimeMayDisagree(t *testing.T) {
	run := runtest.Run(10, twoSizes, fourOnStd, perByte(3, 0, 2, 0))
	assert.Nil(t, advise(t, run, Options{}).Answers[0].CPUWinner)
	for _, s := range lists.Filter(run.Series, func(s record.Series) bool { return s.Strategy == "single" }) {
		scale(s, record.CPUNsPerOp, 3)
	}
	a := advise(t, run, Options{})
	assert.Equal(t, []string{"single"}, winners(a.Answers[0]))
	require.NotNil(t, a.Answers[0].CPUWinner)
	assert.Equal(t, "gate", a.Answers[0].CPUWinner.Rival.Strategy)
	assert.InDelta(t, -0.5, a.Answers[0].CPUWinner.Change.Delta, 0.01)
	assert.True(t, a.Rows[1].Versus.Disagrees())
}

func TestNoiseIsNotATie(t *testing.T) {
	var tests family
	d := tests.test([]float64{1000, 1000, 1000}, []float64{500, 400, 1500})
	tests.settle()
	assert.Equal(t, stats.Unsure, d.Verdict)
}

func TestMemoryIsRankedOnce(t *testing.T) {
	field := append(runtest.Under("std", "gate"), runtest.Under(matrix.OwnCodec, "mine")...)
	cells := append(runtest.Cells(matrix.Memory, []matrix.Shape{matrix.File}, matrix.KB), twoSizes...)
	a := advise(t, runtest.Run(6, cells, field, func(matrix.Cell, matrix.Contender) float64 { return 1000 }), Options{})
	assert.Empty(t, a.Outside)
}

func TestOutsideSubjectsAreRankedOnTheirPath(t *testing.T) {
	cells := slices.Concat(twoSizes, runtest.Cells(matrix.Stdio, files, matrix.KB))
	a := advise(t, runtest.Run(10, cells, append(runtest.Under(matrix.OwnCodec, "mine"), fourOnStd...), func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Strategy == "mine" && cell.Path == matrix.Stdio {
			return 500
		}
		return perByte(4, 3, 2, 2.5)(cell, c)
	}), Options{})
	assert.Equal(t, []string{"single"}, winners(a.Answers[0]))
	require.Len(t, a.Outside, 1)
	assert.Equal(t, "mine", a.Outside[0].Leader().Strategy)
}
