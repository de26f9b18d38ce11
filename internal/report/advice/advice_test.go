package advice

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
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

func firstPick(t *testing.T, run *record.Run, opts Options) Pick {
	t.Helper()
	picks := advise(t, run, opts).Picks
	require.NotEmpty(t, picks)
	return picks[0]
}

func winners(p Pick) (names []string) {
	for _, c := range p.Winners() {
		names = append(names, c.Strategy)
	}
	return names
}

// derive sets a unit of every sample to a multiple of its time.
func derive(run *record.Run, unit record.Unit, factor func(s record.Series, round int) float64) {
	for _, s := range run.Series {
		for round, sample := range s.Samples {
			sample.Values[unit] = factor(s, round) * sample.Values[record.NsPerOp]
		}
	}
}

func TestWinners(t *testing.T) {
	failing := func(transport string, required bool) func(*record.Run) {
		return func(run *record.Run) {
			run.Suite = []record.Finding{{Subject: "single/std", Transport: transport, Status: record.Fail, Required: required}}
		}
	}
	for _, tt := range []struct {
		name string
		cost runtest.Cost
		edit func(*record.Run)
		want []string
	}{
		{"single wins", perByte(4, 3, 2, 2.5), nil, []string{"single"}},
		{"gate wins", perByte(1, 3, 2, 2.5), nil, []string{"gate"}},
		{"persite wins", perByte(4, 1.9, 2, 2.5), nil, []string{"persite"}},
		{"a tie", perByte(4, 2, 2, 2.5), nil, []string{"persite", "single"}},
		{"all tie", perByte(2, 2, 2, 2), nil, catalog.Builtin.Axes().Strategies},
		{"the fastest failed the suite", perByte(4, 3, 2, 2.5), failing("stdio", true), []string{"typed"}},
		{"it failed on another transport", perByte(4, 3, 2, 2.5), failing("ws", true), []string{"single"}},
		{"it lacks a guarantee", perByte(4, 3, 2, 2.5), failing("stdio", false), []string{"single"}},
		{"the fastest is excluded", perByte(4, 3, 2, 2.5), func(run *record.Run) {
			run.Excluded = []record.Exclusion{{Contender: fourOnStd[2], Failed: true}}
		}, []string{"typed"}},
		{"the fastest is a reference", perByte(4, 3, 2, 2.5), func(run *record.Run) {
			for i, s := range run.Series {
				run.Series[i].Reference = s.Strategy == "single"
			}
		}, []string{"typed"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			run := runtest.Run(10, twoSizes, fourOnStd, tt.cost)
			if tt.edit != nil {
				tt.edit(run)
			}
			picks := advise(t, run, Options{}).Picks
			require.Len(t, picks, 1, "encode answers for nobody but whoever writes the frame")
			assert.ElementsMatch(t, tt.want, winners(picks[0]))
		})
	}
}

// persite and typed cross at 20,000 bytes.
var crossing = lines(map[string]line{"persite": {1000, 2}, "typed": {21000, 1}})

func TestParseMix(t *testing.T) {
	mix, err := ParseMix(" file:1kb = 70%, list=2.5,1MiB,:37B=1,raw=0,")
	require.NoError(t, err)
	assert.Equal(t, Mix{{"file", matrix.KB, 70}, {"list", 0, 2.5}, {"", matrix.MB, 1}, {"", 37, 1}}, mix)
	for _, text := range []string{"", "=1", ":", "file=", "file=-1", "file=NaN", "file=Inf", "file=0", "file:big", "file:", "0B", "a=1e308,b=1e308"} {
		_, err := ParseMix(text)
		assert.Error(t, err, text)
	}
}

func TestCommaInANumberIsNamed(t *testing.T) {
	for text, number := range map[string]string{"file=1,200,list=3": "1,200", "file=0,5": "0,5", "file:1,024=3": "1,024"} {
		_, err := ParseMix(text)
		assert.ErrorContains(t, err, `"`+number+`"`)
	}
	_, err := ParseMix("list=19,1024=1,raw=2,100B")
	assert.NoError(t, err)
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
	contenders := slices.Concat(runtest.Under("std", "gate"), runtest.Under("sonic", "gate", "single"), runtest.Under(matrix.OwnCodec, "mine"))
	run := runtest.Run(6, twoSizes[:1], contenders, func(matrix.Cell, matrix.Contender) float64 { return 1000 })
	for baseline, want := range map[string][]string{
		"":         {"single/sonic to gate/sonic", "mine to gate/std"},
		"gate/std": {"gate/sonic to gate/std", "single/sonic to gate/std", "mine to gate/std"},
		"mine":     {"gate/std to mine", "gate/sonic to mine", "single/sonic to mine"},
	} {
		var got []string
		for _, row := range advise(t, run, Options{Baseline: baseline}).Rows {
			if row.Versus.Time != nil {
				got = append(got, fmt.Sprintf("%s to %s", row.Contender, row.Versus.Baseline))
			}
		}
		assert.Equal(t, want, got, baseline)
	}
}
