package advice

import (
	"fmt"
	"slices"
	"strings"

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
	var choices []Baseline
	for _, c := range r.Contenders {
		if b := (Baseline{Strategy: c.Strategy}); !slices.Contains(choices, b) {
			choices = append(choices, b)
		}
	}
	if name == "" {
		for _, s := range matrix.Strategies {
			if b := (Baseline{Strategy: s}); slices.Contains(choices, b) {
				return b, nil
			}
		}
		return append(choices, Baseline{Strategy: gate})[0], nil
	}
	names := make([]string, len(choices))
	for i, b := range choices {
		names[i] = b.String()
	}
	for _, c := range r.Contenders {
		choices = append(choices, Baseline(c))
	}
	if i := slices.IndexFunc(choices, func(b Baseline) bool { return strings.EqualFold(b.String(), name) }); i >= 0 {
		return choices[i], nil
	}
	return Baseline{}, fmt.Errorf("baseline %q was not timed in this run; choose from %q, alone or as STRATEGY/CODEC", name, names)
}

// baselineFor returns the contender that c is compared with. An outside subject
// and the floor share a codec with nobody, and meet the baseline's first.
func (r *Results) baselineFor(b Baseline, c matrix.Contender) matrix.Contender {
	if b.Codec != "" {
		return matrix.Contender(b)
	}
	ownCodec := func(c matrix.Contender) bool { return c.Codec == matrix.OwnCodec || c.Codec == matrix.NoCodec }
	i := slices.IndexFunc(r.Contenders, func(o matrix.Contender) bool { return o.Strategy == b.Strategy })
	if i >= 0 && (ownCodec(c) || ownCodec(r.Contenders[i])) {
		return r.Contenders[i]
	}
	return matrix.Contender{Strategy: b.Strategy, Codec: c.Codec}
}

// A Row is one contender in one cell. Its figures are medians over rounds.
type Row struct {
	matrix.Cell
	matrix.Contender
	Reference bool      `json:"reference"`
	Rounds    int       `json:"rounds"`
	Ns        Estimate  `json:"ns"`
	CPUNs     *Estimate `json:"cpu_ns,omitempty"`
	Bytes     *Estimate `json:"bytes,omitempty"`
	Allocs    *Estimate `json:"allocs,omitempty"`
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
	var wall, cpu family
	for _, cell := range r.Cells {
		for _, c := range r.Contenders {
			s, ok := r.series[entry{cell, c}]
			if !ok {
				continue
			}
			ns, cpuNs := r.wall(cell, c), r.times(cell, c, record.CPUNsPerOp)
			row := Row{
				Cell: cell, Contender: c, Reference: s.Reference, Rounds: len(ns),
				Ns: *Median(ns), CPUNs: Median(cpuNs),
				Bytes: Median(s.Values(record.BytesPerOp)), Allocs: Median(s.Values(record.AllocsPerOp)),
			}
			base := r.baselineFor(b, c)
			if baseNs := r.wall(cell, base); base != c && baseNs != nil {
				check := stats.Unpaired(baseNs, ns, Confidence)
				row.Versus = &Comparison{
					Baseline:    base,
					Time:        wall.test(baseNs, ns),
					CPU:         cpu.test(r.times(cell, base, record.CPUNsPerOp), cpuNs),
					MedianDelta: check.Delta,
					UnpairedP:   check.P,
				}
			}
			rows = append(rows, row)
		}
	}
	wall.settle()
	cpu.settle()
	return rows
}

// An Overhead is what gate adds to a reply that is not checked at all.
type Overhead struct {
	matrix.Cell
	Codec  string      `json:"codec"`
	Ns     float64     `json:"ns"`
	Change *Difference `json:"change"`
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
				all = append(all, Overhead{cell, c.Codec, excess(bare, checked), d})
			}
		}
	}
	tests.settle()
	return all
}

// excess returns the median over rounds of what other takes beyond base.
func excess(base, other []float64) float64 {
	gaps := make([]float64, min(len(base), len(other)))
	for i := range gaps {
		gaps[i] = other[i] - base[i]
	}
	return Median(gaps).Value
}
