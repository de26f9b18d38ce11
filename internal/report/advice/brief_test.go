package advice

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/runtest"
)

func TestWrapSpeaksForTransportsThatEncode(t *testing.T) {
	wrap := runtest.Cells(matrix.Wrap, files, matrix.KB)
	a := advise(t, runtest.Run(10, slices.Concat(twoSizes, wrap), fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Path == matrix.Wrap {
			return perByte(4, 3, 1, 2)(cell, c)
		}
		return perByte(4, 1, 3, 2)(cell, c)
	}), Options{})
	assert.Equal(t, []string{"persite", "single"}, lists.Map(a.Brief.Picks, func(p Pick) string { return p.Use.Strategy }))
	assert.Equal(t, []string{"single"}, winners(a.Answers[1]))
	assert.Empty(t, slices.Concat(a.Answers[0].Upsets, a.Answers[1].Upsets), "neither path says anything of the other's transport")
}

// Only std was timed on hooked, which is dear.
func TestCodecsMeetOnTheCellsThatAllShare(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.Hooked}, matrix.KB)
	run := runtest.Run(10, cells, slices.Concat(runtest.Under("std", "gate", "single"), runtest.Under("sonic", "gate", "single")), func(cell matrix.Cell, c matrix.Contender) float64 {
		if cell.Shape == matrix.Hooked {
			return map[string]float64{"gate/std": 40000, "single/std": 20000}[c.String()]
		}
		return map[string]float64{"gate/std": 4000, "single/std": 2000, "gate/sonic": 3000, "single/sonic": 1500}[c.String()]
	})
	a := advise(t, run, Options{})
	all, pick := a.Answers[0].Ranking, a.Brief.Picks[0]
	assert.Equal(t, []Share{{cells[0], 1}}, all.Shares)
	assert.Len(t, all.Standings, 4)
	assert.Len(t, pick.Ranking.Shares, 2, "the strategy is chosen on all that its codec has")
	require.Len(t, pick.Codecs, 1)
	assert.InDelta(t, -0.25, pick.Codecs[0].Change.Delta, 0.01)

	a = advise(t, run, Options{Mix: Mix{{Shape: matrix.Hooked, Weight: 1}}})
	assert.Equal(t, runtest.Under("std", "single"), a.Answers[0].Winners)
	assert.Empty(t, a.Brief.Picks[0].Codecs)
	assert.Len(t, a.Brief.Picks[0].Parts, 2, "a kind that the mix lacks still has its answer")
}

func TestTieGoesToTheSimplestButNoiseDoesNot(t *testing.T) {
	run := runtest.Run(10, twoSizes[:1], fourOnStd, perByte(2.6, 2.01, 0, 2))
	run.Sources = []record.Source{{Strategy: "gate", Lines: 11}, {Strategy: "persite", Lines: 278}, {Strategy: "typed", Lines: 810}}
	run.Series[0].Samples[0].Values[record.NsPerOp] *= 100
	pick := advise(t, run, Options{}).Brief.Picks[0]
	assert.Equal(t, runtest.Under("std", "persite", "typed", "gate"), pick.Winners())
	assert.Equal(t, runtest.Under("std", "gate"), pick.Unsure)
}

func TestSlightUpsetDoesNotMakeTheMixMatter(t *testing.T) {
	for persite, upsets := range map[float64]int{0.97: 0, 0.9: 1} {
		a := advise(t, runtest.Run(10, twoSizes, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
			if cell.Size == matrix.KB {
				return perByte(0, persite, 0, 1)(cell, c)
			}
			return perByte(0, 2, 0, 1)(cell, c)
		}), Options{})
		assert.Len(t, a.Answers[0].Upsets, 1)
		assert.Len(t, a.Brief.Picks[0].Upsets, upsets)
	}
}
