package advice

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
)

// exact returns a run whose wall times have no noise.
func exact(cells []matrix.Cell, contenders []matrix.Contender, cost runtest.Cost) *record.Run {
	run := runtest.Run(6, cells, contenders, cost)
	for _, s := range run.Series {
		for _, sample := range s.Samples {
			sample.Values[record.NsPerOp] = cost(s.Cell, s.Contender)
		}
	}
	return run
}

var fourSizes = runtest.Cells(matrix.Encode, files, matrix.KB, 10*matrix.KB, 100*matrix.KB, matrix.MB)

func TestFitsAndCrossings(t *testing.T) {
	a := advise(t, exact(fourSizes, fourOnStd, crossing), Options{})
	require.Len(t, a.Fits, 2)
	assert.InDeltaSlice(t, []float64{1000, 2, 21000, 1, 0},
		[]float64{a.Fits[0].FixedNs, a.Fits[0].PerByteNs, a.Fits[1].FixedNs, a.Fits[1].PerByteNs, a.Fits[1].Misfit}, 1e-6)
	assert.Equal(t, []Crossing{{matrix.Encode, matrix.File, "std", "persite", "typed", 20000, 10 * matrix.KB, 100 * matrix.KB}}, a.Crossings)

	assert.Empty(t, advise(t, exact(fourSizes[:2], fourOnStd, crossing), Options{}).Crossings, "none beyond the sizes measured")
	assert.Empty(t, advise(t, runtest.Run(10, fourSizes, fourOnStd, perByte(2, 2, 2, 2)), Options{}).Crossings, "none by noise")
}

func TestFitLine(t *testing.T) {
	sizes := []float64{1e2, 1e4, 1e6}
	fixed, _ := fitLine(sizes, []float64{600, 10500, 1.1e6})
	assert.InDelta(t, 500, fixed, 20, "10%% more at 1 MB must not swamp the fixed cost")
	fixed, _ = fitLine(sizes, []float64{50, 1e4, 2e6})
	assert.Zero(t, fixed)
	fixed, slope := fitLine(sizes, []float64{1000, 990, 980})
	assert.InDeltaSlice(t, []float64{990, 0}, []float64{fixed, slope}, 1)
}

func TestOverhead(t *testing.T) {
	a := advise(t, exact(twoSizes, runtest.Under("std", "gate", matrix.Unchecked), lines(map[string]line{"gate": {0, 3}, matrix.Unchecked: {0, 2}})), Options{})
	require.Len(t, a.Overheads, 2)
	assert.InDeltaSlice(t, []float64{1024, 0.5}, []float64{a.Overheads[0].Ns, a.Overheads[0].Change.Delta}, 1e-9)
	assert.Equal(t, []string{"gate"}, winners(a.Picks[0]), "unchecked is never ranked")
}

func TestSealing(t *testing.T) {
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.List, matrix.Sealed}, matrix.KB)
	payback := func(cells []matrix.Cell, sealed, drift float64) Payback {
		run := exact(cells, fourOnStd, func(cell matrix.Cell, c matrix.Contender) float64 {
			costs := map[string]float64{"gate": 2000, "persite": 1500, "typed": 1100}
			if cell.Shape == matrix.List {
				return costs[c.Strategy] * drift
			}
			costs["typed"] = sealed
			return costs[c.Strategy]
		})
		run.Seals = []record.Once{{Contender: fourOnStd[3], Cell: cells[len(cells)-1], Ns: []float64{2050}}}
		return advise(t, run, Options{}).Seals[0]
	}
	assert.Equal(t, 21, payback(cells, 1000, 1).Reuses)
	assert.Equal(t, 21, payback(cells, 1000, 2).Reuses, "the machine was slower while it timed list")
	assert.Zero(t, payback(cells, 1100, 2).Reuses, "sealing saves nothing")

	alone := payback(cells[1:], 1000, 1)
	assert.Equal(t, "persite", alone.Against.Strategy)
	assert.Equal(t, 5, alone.Reuses)
}

// The machine was three times slower while it timed encode, which must not show.
func TestStakeIsFromOneCell(t *testing.T) {
	wire := runtest.Cells(matrix.Stdio, files, matrix.KB, matrix.MB)
	cells := slices.Concat(runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File, matrix.List}, matrix.KB, matrix.MB), wire)
	a := advise(t, exact(cells, runtest.Under("std", "gate", "single"), func(cell matrix.Cell, c matrix.Contender) float64 {
		switch {
		case cell.Path == matrix.Encode:
			return map[string]float64{"gate": 9000, "single": 3000}[c.Strategy]
		case cell.Size == matrix.KB:
			return map[string]float64{"gate": 4000, "single": 5000}[c.Strategy]
		}
		return map[string]float64{"gate": 4000, "single": 2000}[c.Strategy]
	}), Options{})
	stakes := a.Picks[0].Stakes
	require.Len(t, stakes, 2, "nothing is estimated for list")
	for i, saved := range []float64{-1000, 2000} {
		assert.Equal(t, wire[i], stakes[i].Cell)
		assert.InDelta(t, saved, stakes[i].SavedNs, 1e-6, "a loss is not clamped")
		assert.InDelta(t, 4000, stakes[i].RoundTripNs, 1e-6)
	}
}

func TestBySize(t *testing.T) {
	cost := lines(map[string]line{"gate": {100, 3}, "single": {10, 2}, matrix.Unchecked: {0, 2}})
	added := func(contenders ...string) (ns []float64) {
		for _, a := range advise(t, exact(twoSizes, runtest.Under("std", contenders...), cost), Options{}).BySize {
			ns = append(ns, a.Ns)
		}
		return ns
	}
	assert.InDeltaSlice(t, []float64{100 + 1<<10, 10, 100 + 1<<20, 10}, added("gate", "single", matrix.Unchecked), 1e-6)
	assert.InDeltaSlice(t, []float64{0, -90 - 1<<10, 0, -90 - 1<<20}, added("gate", "single"), 1e-6, "over the baseline")
}

// The machine's speed changed, and the middle round of one is not that of the other.
func TestAddedTimeIsTheChangeOfTheTimeShown(t *testing.T) {
	run := exact(twoSizes[:1], runtest.Under("std", "gate", matrix.Unchecked), func(matrix.Cell, matrix.Contender) float64 { return 1024 })
	derive(run, record.NsPerOp, func(s record.Series, round int) float64 {
		return map[string][]float64{"gate": {2, 2, 3, 4, 4, 3}, matrix.Unchecked: {1, 1, 1, 2, 2, 1}}[s.Strategy][round]
	})
	a := advise(t, run, Options{})
	assert.InDelta(t, 1024*(math.Pow(2*2*3*2*2*3, 1.0/6)-1), a.BySize[0].Ns, 1e-6)
	assert.Equal(t, a.BySize[0].Ns, a.Overheads[0].Ns)
}

func TestPrices(t *testing.T) {
	run := exact(twoSizes, fourOnStd, lines(map[string]line{"gate": {0, 2}, "single": {0, 1}}))
	derive(run, record.CPUNsPerOp, func(record.Series, int) float64 { return 2 })
	assert.Equal(t, []Price{{twoSizes[0], 2048e-3, 4096e-3, false}, {twoSizes[1], 2097.152, 4194.304, false}},
		firstPick(t, run, Options{Rate: 1e6}).Prices, "with no mix, by size only")
	mixed := firstPick(t, run, Options{Rate: 1e6, Mix: Mix{{Size: matrix.KB, Weight: 3}, {Size: matrix.MB, Weight: 1}}}).Prices
	require.Len(t, mixed, 1)
	assert.InDelta(t, 0.75*2.048+0.25*2097.152, mixed[0].Cores, 1e-6)
}
