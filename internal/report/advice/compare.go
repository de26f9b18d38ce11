package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Baseline is what contenders are compared with: one contender, or, if Codec
// is empty, a strategy under each contender's own codec.
type Baseline struct {
	Strategy string `json:"strategy"`
	Codec    string `json:"codec,omitempty"`
}

func (b Baseline) String() string {
	if b.Codec == "" {
		return b.Strategy
	}
	return matrix.Contender(b).String()
}

func (r *Results) baseline(name string) (Baseline, error) {
	choices := lists.Keys(r.Contenders, func(c matrix.Contender) Baseline { return Baseline{Strategy: c.Strategy} })
	if name == "" {
		field := lists.Map(r.rankedIn(anyone, r.Cells...), func(c matrix.Contender) Baseline { return Baseline{Strategy: c.Strategy} })
		for _, s := range axes.Strategies {
			if b := (Baseline{Strategy: s}); !r.OnlySubjects && slices.Contains(field, b) {
				return b, nil
			}
		}
		return slices.Concat(field, choices, []Baseline{{Strategy: gate}})[0], nil
	}
	names := lists.Map(choices, Baseline.String)
	for _, c := range r.Contenders {
		choices = append(choices, Baseline(c))
	}
	if i := slices.IndexFunc(choices, func(b Baseline) bool { return strings.EqualFold(b.String(), name) }); i >= 0 {
		return choices[i], nil
	}
	return Baseline{}, fmt.Errorf("baseline %q was not timed in this run; choose from %q, alone or as STRATEGY/CODEC", name, names)
}

// SharesCodec reports whether c runs under a codec that others use too.
func SharesCodec(c matrix.Contender) bool {
	return !c.Outside() && c.Codec != matrix.NoCodec
}

// BaselineFor returns the contender that c is compared with. An outside subject
// and the floor share a codec with nobody, and meet the baseline's first.
func (r *Results) BaselineFor(b Baseline, c matrix.Contender) matrix.Contender {
	if b.Codec != "" {
		return matrix.Contender(b)
	}
	i := slices.IndexFunc(r.Contenders, func(o matrix.Contender) bool { return o.Strategy == b.Strategy })
	if i >= 0 && (!SharesCodec(c) || !SharesCodec(r.Contenders[i])) {
		return r.Contenders[i]
	}
	return matrix.Contender{Strategy: b.Strategy, Codec: c.Codec}
}

// A Row is one contender in one cell. Its figures are medians over rounds.
type Row struct {
	matrix.Cell
	matrix.Contender
	Reference bool            `json:"reference"`
	Rounds    int             `json:"rounds"`
	Ns        stats.Estimate  `json:"ns"`
	CPUNs     *stats.Estimate `json:"cpu_ns,omitempty"`
	Bytes     *stats.Estimate `json:"bytes,omitempty"`
	Allocs    *stats.Estimate `json:"allocs,omitempty"`
	// Versus is nil for the baseline itself, and where the baseline was not timed.
	Versus *Comparison `json:"versus,omitempty"`
}

// A Comparison sets a row against its baseline.
type Comparison struct {
	Baseline matrix.Contender `json:"baseline"`
	Time     *Difference      `json:"time"`
	CPU      *Difference      `json:"cpu,omitempty"`
	// The cross-check, as benchstat prints it: the change in the median, and
	// the p-value of an unpaired test, uncorrected.
	MedianDelta float64 `json:"median_delta"`
	UnpairedP   float64 `json:"unpaired_p"`
}

// Disagrees reports whether wall time and CPU time reach opposite verdicts.
func (c *Comparison) Disagrees() bool {
	return c != nil && c.CPU != nil && c.Time.Verdict.Decided() && c.CPU.Verdict.Decided() && c.Time.Verdict != c.CPU.Verdict
}

// Against returns every row of the run, compared with b.
func (r *Results) Against(b Baseline) []Row {
	var rows []Row
	var tests comparisons
	for _, cell := range r.Cells {
		for _, c := range r.Contenders {
			s, ok := r.series[entry{cell, c}]
			if !ok {
				continue
			}
			ns, cpuNs := r.wall(cell, c), r.times(cell, c, record.CPUNsPerOp)
			row := Row{
				Cell: cell, Contender: c, Reference: s.Reference, Rounds: len(ns),
				Ns: *stats.Summarize(ns), CPUNs: stats.Summarize(cpuNs),
				Bytes: stats.Summarize(s.Values(record.BytesPerOp)), Allocs: stats.Summarize(s.Values(record.AllocsPerOp)),
			}
			row.Versus = r.compare(&tests, row, r.BaselineFor(b, c))
			rows = append(rows, row)
		}
	}
	tests.settle()
	return rows
}

// Under narrows rows, which are against b, to one codec's, the floor's and the
// outside subjects'. It sets those last against b under that codec too, so that
// every change shown side by side has the same baseline.
func (r *Results) Under(codec string, b Baseline, rows []Row) []Row {
	rows = lists.Filter(rows, func(row Row) bool { return row.Codec == codec || !SharesCodec(row.Contender) })
	base := r.BaselineFor(b, matrix.Contender{Codec: codec})
	var tests comparisons
	for i, row := range rows {
		if !SharesCodec(row.Contender) && base != r.BaselineFor(b, row.Contender) {
			rows[i].Versus = r.compare(&tests, row, base)
		}
	}
	tests.settle()
	return rows
}

// comparisons are corrected together, each clock apart.
type comparisons struct{ wall, cpu family }

func (c *comparisons) settle() {
	c.wall.settle()
	c.cpu.settle()
}

// compare returns nil if row is base's own, or base was not timed in its cell.
func (r *Results) compare(tests *comparisons, row Row, base matrix.Contender) *Comparison {
	baseNs, ns := r.wall(row.Cell, base), r.wall(row.Cell, row.Contender)
	if base == row.Contender || baseNs == nil {
		return nil
	}
	check := stats.Unpaired(baseNs, ns, stats.Confidence)
	return &Comparison{
		Baseline:    base,
		Time:        tests.wall.test(baseNs, ns),
		CPU:         tests.cpu.test(r.times(row.Cell, base, record.CPUNsPerOp), r.times(row.Cell, row.Contender, record.CPUNsPerOp)),
		MedianDelta: check.Delta,
		UnpairedP:   check.P,
	}
}

// An Overhead is what gate adds to a reply that is not checked at all.
type Overhead struct {
	matrix.Cell
	Codec  string         `json:"codec"`
	Ns     float64        `json:"ns"`
	Added  stats.Estimate `json:"added_ns"` // Ns with its interval
	Change *Difference    `json:"change"`
}

func (r *Results) overheads() []Overhead {
	var all []Overhead
	var tests family
	for _, cell := range r.Cells {
		for _, c := range r.Contenders {
			if c.Strategy != gate {
				continue
			}
			bare, checked := r.wall(cell, matrix.Contender{Strategy: matrix.Unchecked, Codec: c.Codec}), r.wall(cell, c)
			if d := tests.test(bare, checked); d != nil {
				added := excess(bare, checked)
				all = append(all, Overhead{cell, c.Codec, added.Value, added, d})
			}
		}
	}
	tests.settle()
	return all
}

// excess returns the median over rounds of what other takes beyond base.
func excess(base, other []float64) stats.Estimate {
	gaps := make([]float64, min(len(base), len(other)))
	for i := range gaps {
		gaps[i] = other[i] - base[i]
	}
	return *stats.Summarize(gaps)
}
