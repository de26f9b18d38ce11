package advice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func TestEachReaderHasTheirOwnPath(t *testing.T) {
	cells := slices.Concat(twoSizes, runtest.Cells(matrix.Wrap, files, matrix.KB), runtest.Cells(matrix.Memory, files, matrix.KB))
	contenders := append(runtest.Under("std", matrix.Unchecked, matrix.Spliced), fourOnStd...)
	b := advise(t, exact(cells, contenders, func(cell matrix.Cell, c matrix.Contender) float64 {
		return map[matrix.Path]map[string]float64{
			matrix.Encode: {"gate": 40, "single": 20, "typed": 25},
			matrix.Wrap:   {"gate": 60, "single": 55, "typed": 50, matrix.Unchecked: 40, matrix.Spliced: 30},
			matrix.Memory: {"gate": 10, "single": 80, "typed": 20},
		}[cell.Path][c.Strategy]
	}), Options{}).Brief
	require.Len(t, b.Picks, 3)
	for i, use := range []string{"single", "typed", "gate"} {
		assert.Equal(t, Situations[i], b.Picks[i].Situation)
		assert.Equal(t, []string{use}, winners(b.Picks[i]))
		assert.Empty(t, b.Picks[i].Upsets, "no path says anything of another's reader")
	}
	assert.InDeltaSlice(t, []float64{40.0/60 - 1, -0.25}, []float64{b.Inside.Change.Delta, b.Spliced.Change.Delta}, 1e-9)
	assert.Equal(t, "typed", b.Picks[2].Worth.Against.Strategy, "the runner-up, as the baseline won")
}

func TestLeadIsPaired(t *testing.T) {
	p := firstPick(t, runtest.Run(10, twoSizes, fourOnStd, perByte(2.06, 0, 2, 0)), Options{})
	assert.Equal(t, stats.Better, p.Worth.Change.Verdict, "3%% is found under 20%% of drift")
	assert.InDelta(t, 2/2.06-1, p.Worth.Change.Delta, 0.005)
}

func TestOneRoundDecidesNothing(t *testing.T) {
	p := firstPick(t, runtest.Run(1, twoSizes, fourOnStd, perByte(9, 5, 1, 3)), Options{})
	assert.Len(t, p.Winners(), 4)
	assert.Equal(t, "untested", p.Worth.Change.Finding())
}

func TestSteadyDifferenceUnderResolutionIsATie(t *testing.T) {
	for gate, want := range map[float64]stats.Verdict{1.008: stats.Same, 1.012: stats.Better} {
		assert.Equal(t, want, firstPick(t, exact(twoSizes, fourOnStd, perByte(gate, 0, 1, 0)), Options{}).Worth.Change.Verdict)
	}
}

// Without the correction, about a quarter of these runs would put someone behind the leader.
func TestEqualContendersAreSeldomToldApart(t *testing.T) {
	run, random, wrong := runtest.Run(10, twoSizes, fourOnStd, perByte(1, 1, 1, 1)), rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		for _, s := range run.Series {
			for _, sample := range s.Samples {
				sample.Values[record.NsPerOp] = 1000 + 100*random.NormFloat64()
			}
		}
		if len(firstPick(t, run, Options{}).Winners()) < len(fourOnStd) {
			wrong++
		}
	}
	assert.LessOrEqual(t, wrong, 14)
}

// By equal bytes, the small replies and their noise would be nearly all of the score.
func TestWithNoMixEveryCellCountsEqually(t *testing.T) {
	cells := runtest.Cells(matrix.Stdio, files, 100, matrix.MB)
	run := runtest.Run(10, cells, runtest.Under(matrix.OwnCodec, "gate", "single"), lines(map[string]line{"gate": {150000, 9.6}, "single": {150000, 6}}))
	p := firstPick(t, run, Options{})
	assert.Equal(t, []string{"single"}, winners(p))
	assert.InDelta(t, math.Sqrt(150600.0/150960*(150000+6<<20)/(150000+9.6*(1<<20)))-1, p.Worth.Change.Delta, 0.005)
	assert.Zero(t, p.Worth.Ns, "such a mean is no reply's time")
}

func TestMixDecides(t *testing.T) {
	run := runtest.Run(10, twoSizes, fourOnStd, crossing)
	for text, want := range map[string]string{"1KB": "persite", "file:1MB": "typed", "1KB=99,1MB=1": "persite", "1KB=97%,1MB=3%": "typed"} {
		mix, err := ParseMix(text)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, winners(firstPick(t, run, Options{Mix: mix})), text)
	}

	upsets := firstPick(t, run, Options{}).Upsets
	require.Len(t, upsets, 1)
	assert.Equal(t, twoSizes[1], upsets[0].Cell)
	assert.Equal(t, "typed", upsets[0].Rival.Strategy)

	run.Traffic = &record.Traffic{Mix: []record.Weight{{Shape: matrix.File, Size: matrix.KB, Share: 0.5}, {Shape: matrix.File, Size: matrix.MB, Share: 0.5}}}
	assert.Equal(t, RecordedMix, advise(t, run, Options{}).MixSource)
	assert.Equal(t, []string{"typed"}, winners(firstPick(t, run, Options{})))
	assert.Equal(t, []string{"persite"}, winners(firstPick(t, run, Options{Mix: Mix{{Size: matrix.KB, Weight: 1}}})))
}

func TestDefaultMixLeavesOutFailuresAndSealing(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.FailLate, matrix.Sealed}, matrix.KB)
	assert.Equal(t, cells[:1], firstPick(t, runtest.Run(6, cells, fourOnStd, perByte(4, 3, 2, 1)), Options{}).Cells())
}

func TestMissingCell(t *testing.T) {
	run := runtest.Run(10, twoSizes, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Strategy == "single" && cell.Size == matrix.MB {
			return 0
		}
		return perByte(4, 0, 2, 0)(cell, c)
	})
	p := firstPick(t, run, Options{})
	assert.Equal(t, twoSizes[:1], p.Cells(), "with no mix, it is left out for everyone")
	assert.Equal(t, []Lack{{fourOnStd[2], twoSizes[1:], true}}, p.Lacks)

	p = firstPick(t, run, Options{Mix: Mix{{Shape: matrix.File, Weight: 1}}})
	assert.Equal(t, []string{"gate"}, winners(p), "a mix is not narrowed for one contender")
	assert.Equal(t, []Lack{{fourOnStd[2], twoSizes[1:], false}}, p.Lacks)
	assert.InDelta(t, -0.5, p.Others[0].Change.Delta, 0.01)
}

func TestNobodyHasEveryCell(t *testing.T) {
	p := firstPick(t, runtest.Run(10, twoSizes, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
		if (c.Strategy == "gate") == (cell.Size == matrix.MB) {
			return 0
		}
		return perByte(4, 3, 2, 0)(cell, c)
	}), Options{Mix: Mix{{Size: matrix.KB, Weight: 3}, {Size: matrix.MB, Weight: 1}}})
	assert.Equal(t, []string{"single"}, winners(p))
	assert.InDelta(t, 0.25, p.Covered, 1e-9)
}

// Only std was timed on hooked, which is dear.
func TestCodecsMeetOnTheCellsThatTheyShare(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.Hooked}, matrix.KB)
	contenders := slices.Concat(runtest.Under("std", "gate", "single"), runtest.Under("sonic", "gate", "single"))
	run := runtest.Run(10, cells, contenders, func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Shape == matrix.Hooked {
			return map[string]float64{"gate/std": 40000, "single/std": 20000}[c.String()]
		}
		return map[string]float64{"gate/std": 4000, "single/std": 2000, "gate/sonic": 3000, "single/sonic": 1500}[c.String()]
	})
	p := firstPick(t, run, Options{})
	assert.Len(t, p.Shares, 2, "the strategy is chosen on all that its codec has")
	require.Len(t, p.Codecs, 1)
	assert.InDelta(t, -0.25, p.Codecs[0].Change.Delta, 0.01)

	p = firstPick(t, run, Options{Mix: Mix{{Shape: matrix.Hooked, Weight: 1}}})
	assert.Empty(t, p.Codecs)
	assert.Len(t, p.Parts, 2, "a kind that the mix lacks still has its answer")
}

var sources = []record.Source{{Strategy: "gate", Lines: 11}, {Strategy: "persite", Lines: 278}, {Strategy: "typed", Lines: 810}}

func TestTieGoesToTheSimplestButNoiseDoesNot(t *testing.T) {
	run := runtest.Run(10, twoSizes[:1], fourOnStd, perByte(2.6, 2.01, 0, 2))
	run.Sources = sources
	run.Series[0].Samples[0].Values[record.NsPerOp] *= 100
	p := firstPick(t, run, Options{})
	assert.Equal(t, []string{"persite", "typed", "gate"}, winners(p))
	assert.Equal(t, runtest.Under("std", "gate"), p.Unsure)
	assert.True(t, p.Simpler)
}

func TestOwnStrategyKeepsATie(t *testing.T) {
	run := exact(twoSizes, runtest.Under("std", "gate", "mine"), lines(map[string]line{"gate": {0, 2}, "mine": {0, 2.01}}))
	run.Sources = sources
	p := firstPick(t, run, Options{})
	assert.Equal(t, []string{"mine", "gate"}, winners(p))
	assert.False(t, p.Simpler, "its code was not counted")
}

func TestSlightUpsetDoesNotMakeTheMixMatter(t *testing.T) {
	for persite, upsets := range map[float64]int{0.97: 0, 0.9: 1} {
		p := firstPick(t, runtest.Run(10, twoSizes, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
			if cell.Size == matrix.KB {
				return perByte(0, persite, 0, 1)(cell, c)
			}
			return perByte(0, 2, 0, 1)(cell, c)
		}), Options{})
		assert.Len(t, p.Upsets, upsets)
	}
}

func TestCPUTimeMayDisagree(t *testing.T) {
	run := runtest.Run(10, twoSizes, fourOnStd, perByte(3, 0, 2, 0))
	assert.Nil(t, firstPick(t, run, Options{}).CPUWinner)
	derive(run, record.CPUNsPerOp, func(s record.Series, _ int) float64 { return map[string]float64{"gate": 1, "single": 3}[s.Strategy] })
	p := firstPick(t, run, Options{})
	assert.Equal(t, []string{"single"}, winners(p))
	require.NotNil(t, p.CPUWinner)
	assert.InDelta(t, -0.5, p.CPUWinner.Change.Delta, 0.01)
}

func TestNobodyWinsAgainstTheMean(t *testing.T) {
	for name, tt := range map[string]struct {
		typical float64 // of stall, where sound takes 1
		stalls  func(round int) float64
		want    []string
	}{
		"no stalls":           {0.8, func(int) float64 { return 1 }, []string{"stall"}},
		"stalls undo a lead":  {0.8, func(int) float64 { return 6 }, []string{"sound"}},
		"stalls break a tie":  {1, func(int) float64 { return 6 }, []string{"sound"}},
		"stalls make a tie":   {0.8, func(int) float64 { return 1.25 }, []string{"sound", "stall"}},
		"stalls in some":      {0.8, func(round int) float64 { return []float64{9, 1, 1}[round%3] }, []string{"sound", "stall"}},
		"stalls leave a lead": {0.5, func(int) float64 { return 1.3 }, []string{"stall"}},
	} {
		run := runtest.Run(10, twoSizes, runtest.Under(matrix.OwnCodec, "stall", "sound"), lines(map[string]line{"stall": {0, tt.typical}, "sound": {0, 1}}))
		derive(run, record.MeanNsPerOp, func(s record.Series, round int) float64 {
			if s.Strategy == "stall" {
				return tt.stalls(round)
			}
			return 1
		})
		assert.ElementsMatch(t, tt.want, winners(firstPick(t, run, Options{})), name)
	}
}

func TestStallIsNamedThoughItChangesNoWinner(t *testing.T) {
	run := runtest.Run(10, twoSizes, runtest.Under(matrix.OwnCodec, "stall", "sound"), lines(map[string]line{"stall": {0, 1.05}, "sound": {0, 1}}))
	derive(run, record.MeanNsPerOp, func(s record.Series, _ int) float64 {
		if s.Strategy == "stall" && s.Cell.Size == matrix.KB {
			return 8
		}
		return 1
	})
	p := firstPick(t, run, Options{})
	assert.InDelta(t, 1/(1.05*math.Sqrt(8))-1, p.Worth.Change.Delta, 0.01, "what it is worth is by the mean")
	assert.InDelta(t, 1/(8*1.05)-1, advise(t, run, Options{Baseline: "stall"}).BySize[0].Change.Delta, 0.01, "and so is the time by size")
	stalls := p.Stalls
	require.Len(t, stalls, 1)
	assert.Equal(t, twoSizes[0], stalls[0].Cell)
	assert.InDelta(t, 8*1.05-1, stalls[0].Change.Delta, 0.1)
}

// One cell in many moves the score too little to turn the ranking to means.
func TestWinnersOwnStallIsNamed(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.List, matrix.Raw}, 100, matrix.KB, 10*matrix.KB, matrix.MB)
	run := runtest.Run(10, cells, fourOnStd, perByte(2, 0, 1, 0))
	derive(run, record.MeanNsPerOp, func(s record.Series, _ int) float64 {
		if s.Strategy == "single" && s.Cell == cells[0] {
			return 6
		}
		return 1
	})
	p := firstPick(t, run, Options{})
	require.Equal(t, record.NsPerOp, p.Unit)
	require.Len(t, p.Stalls, 1)
	assert.Equal(t, []any{cells[0], p.Use}, []any{p.Stalls[0].Cell, p.Stalls[0].Rival})
	assert.InDelta(t, 2, p.Stalls[0].Change.Delta, 0.1)
}

func TestOutsideSubjectsAreRankedOnTheirPath(t *testing.T) {
	cells := slices.Concat(twoSizes, runtest.Cells(matrix.Stdio, files, matrix.KB))
	a := advise(t, runtest.Run(10, cells, append(runtest.Under(matrix.OwnCodec, "mine"), fourOnStd...), func(cell matrix.Cell, c matrix.Contender) float64 {
		if c.Strategy == "mine" && cell.Path == matrix.Stdio {
			return 500
		}
		return perByte(4, 3, 2, 2.5)(cell, c)
	}), Options{})
	assert.Equal(t, []string{"single"}, winners(a.Picks[0]))
	require.Len(t, a.Outside, 1)
	assert.Equal(t, "mine", a.Outside[0].Use.Strategy)
}
