package advice

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// rule has no threshold to set. Two processes that run the same code can differ
// steadily by nearly 1%, so less is never called a difference; and a tie with an
// interval past 10% would say more about the noise than about the contenders.
var rule = stats.Rule{Least: 0.01, Within: 0.10}

// A Difference is the result of a paired test on times: worse is slower.
type Difference stats.Judgement

// Untested reports whether there was only one round, which allows no test.
func (d Difference) Untested() bool { return d.N < 2 }

// Finding is the verdict as a report words it.
func (d Difference) Finding() string {
	if d.Untested() {
		return "untested"
	}
	return map[stats.Verdict]string{stats.Better: "faster", stats.Worse: "slower", stats.Same: "tie", stats.Unsure: "unsure"}[d.Verdict]
}

// Chance returns the p-value after Holm's correction, or NaN if there was no test.
func (d Difference) Chance() float64 {
	if d.Untested() {
		return math.NaN()
	}
	return d.Adjusted
}

// matters reports whether d shows a saving that is not [Negligible].
func (d Difference) matters() bool { return d.Verdict == stats.Better && -d.Delta > Negligible }

// reversed returns the same finding from the other side.
func (d Difference) reversed() Difference {
	invert := func(delta float64) float64 { return 1/(1+delta) - 1 }
	if d.Delta = invert(d.Delta); !d.Untested() {
		d.Low, d.High = invert(d.High), invert(d.Low)
	}
	switch d.Verdict {
	case stats.Better:
		d.Verdict = stats.Worse
	case stats.Worse:
		d.Verdict = stats.Better
	}
	return d
}

// MarshalJSON writes null for what too few rounds leave unbounded.
func (d Difference) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{
		"delta": stats.Finite(d.Delta), "low": stats.Finite(d.Low), "high": stats.Finite(d.High),
		"p": stats.Finite(d.Chance()), "verdict": d.Finding(),
	})
}

// A Gap is one contender's time against another's, in the same rounds of the same cells.
type Gap struct {
	matrix.Contender
	Against matrix.Contender `json:"against"`
	Change  *Difference      `json:"change"` // nil if the two are one
	Cells   int              `json:"cells"`
	// The mean times of a reply, which only a mix defines.
	Ns        float64 `json:"ns,omitempty"`
	AgainstNs float64 `json:"against_ns,omitempty"`
}

// A pair names a comparison.
type pair struct {
	cell       matrix.Cell
	unit       record.Unit
	basis      string // empty for the one cell alone
	c, against matrix.Contender
}

// A family is a set of tests that are corrected together. A pair is judged once,
// in the first family to ask for it, and keeps that verdict in both directions.
// That is why no two parts of a report can disagree.
type family struct {
	*Timings
	tests stats.Family
	added []pair
}

// gap compares c with another over the cells of a basis that both were timed in,
// or returns nil if there are none. Its Change is ready once f is judged.
func (f *family) gap(over Basis, c, against matrix.Contender) *Gap {
	over = f.narrow(over, c, against)
	ours, theirs := f.score(over, c), f.score(over, against)
	n := min(len(ours), len(theirs))
	if n == 0 {
		return nil
	}
	g := &Gap{Contender: c, Against: against, Cells: len(over.Shares)}
	if !over.Equal {
		g.Ns, g.AgainstNs = geometricMean(ours[:n]), geometricMean(theirs[:n])
	}
	p := pair{over.Shares[0].Cell, over.Unit, "", c, against}
	if g.Cells > 1 {
		p.basis = fmt.Sprintf("%#v", over)
	}
	if c != against && f.judged[p] == nil {
		test := stats.Test{Old: theirs, New: ours, Paired: true, Mean: over.Unit == record.MeanNsPerOp}
		f.judged[p], f.judged[p.reversed()] = (*Difference)(f.tests.Add(test)), new(Difference)
		f.added = append(f.added, p)
	}
	g.Change = f.judged[p]
	return g
}

func (p pair) reversed() pair {
	p.c, p.against = p.against, p.c
	return p
}

// judge gives the verdicts of the tests so far, and begins a new family.
func (f *family) judge() {
	f.tests.Judge(rule)
	for _, p := range f.added {
		*f.judged[p.reversed()] = f.judged[p].reversed()
	}
	*f = family{Timings: f.Timings}
}

// gaps sets contenders against one other, as a family. It leaves out those who
// share no cell with that other.
func (r *Timings) gaps(over Basis, contenders []matrix.Contender, against matrix.Contender) (all []Gap) {
	tests := family{Timings: r}
	for _, c := range contenders {
		if g := tests.gap(over, c, against); g != nil {
			all = append(all, *g)
		}
	}
	tests.judge()
	return all
}

// byChange orders gaps against one contender, whose own has no change.
func byChange(a, b Gap) int {
	none := new(Difference)
	return cmp.Compare(cmp.Or(a.Change, none).Delta, cmp.Or(b.Change, none).Delta)
}

// gap is for a comparison that stands alone, or that has been judged already.
func (r *Timings) gap(over Basis, c, against matrix.Contender) *Gap {
	tests := family{Timings: r}
	defer tests.judge()
	return tests.gap(over, c, against)
}

// change is like gap, but for the Change alone.
func (f *family) change(cell matrix.Cell, unit record.Unit, c, against matrix.Contender) *Difference {
	if g := f.gap(Basis{Shares: []Share{{Cell: cell, Share: 1}}, Unit: unit}, c, against); g != nil {
		return g.Change
	}
	return nil
}

// change is for rivals in a cell, whom [Timings.judgeCells] has judged already.
func (r *Timings) change(cell matrix.Cell, unit record.Unit, c, against matrix.Contender) *Difference {
	tests := family{Timings: r}
	defer tests.judge()
	return tests.change(cell, unit, c, against)
}

func geometricMean(values []float64) float64 { return stat.GeometricMean(values, nil) }
