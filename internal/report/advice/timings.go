package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// axes give the order of what the catalog knows.
var axes = catalog.Builtin.Axes()

// Timings are a run's series, indexed and in the order that reports use.
type Timings struct {
	Cells      []matrix.Cell
	Contenders []matrix.Contender // references too
	Codecs     []string           // of the strategies; matrix.OwnCodec alone if only outside subjects were timed
	Baselines  []Baseline         // one for each strategy, the default first

	run     *record.Run
	traffic *record.Traffic // empty if the run has none
	paths   []matrix.Path
	rows    []Row
	ranked  map[entry]bool
	clocks  map[clock][]float64 // one time a round
	judged  map[pair]*Difference
}

type entry struct {
	cell matrix.Cell
	who  matrix.Contender
}

type clock struct {
	entry
	unit record.Unit
}

// index leaves out the series of a contender that failed on their path. A run
// should hold none, but such a contender must never be recommended.
func index(run *record.Run) *Timings {
	r := &Timings{
		run: run, traffic: cmp.Or(run.Traffic, new(record.Traffic)),
		ranked: map[entry]bool{}, clocks: map[clock][]float64{}, judged: map[pair]*Difference{},
	}
	barred := run.Bars()
	for _, s := range run.Series {
		if positive(s.Values(record.NsPerOp)) != nil && (s.Reference || !barred(s.Contender, s.Cell.Path)) {
			r.add(s)
		}
	}
	slices.SortFunc(r.Cells, compareCells)
	for _, c := range r.Cells {
		r.paths = addOnce(r.paths, c.Path)
	}
	slices.SortFunc(r.Contenders, CompareContenders)
	for _, c := range r.Contenders {
		if SharesCodec(c) {
			r.Codecs = addOnce(r.Codecs, c.Codec)
		}
	}
	if r.Codecs == nil {
		// Outside subjects alone keep the order in which they were given.
		r.Codecs = []string{matrix.OwnCodec}
		var given []string
		for _, s := range run.Subjects {
			given = append(given, s.String())
		}
		slices.SortStableFunc(r.Contenders, func(a, b matrix.Contender) int { return byAxis(given, a.String(), b.String()) })
	}
	slices.SortFunc(r.rows, func(a, b Row) int {
		return cmp.Or(compareCells(a.Cell, b.Cell), slices.Index(r.Contenders, a.Contender)-slices.Index(r.Contenders, b.Contender))
	})
	for _, c := range slices.Concat(r.rankable(r.Cells), r.Contenders) {
		r.Baselines = addOnce(r.Baselines, Baseline{Strategy: c.Strategy})
	}
	if r.Baselines == nil {
		r.Baselines = []Baseline{{Strategy: axes.Strategies[0]}} // a run with no times still has a report
	}
	r.judgeCells()
	return r
}

func addOnce[T comparable](all []T, v T) []T {
	if slices.Contains(all, v) {
		return all
	}
	return append(all, v)
}

// rankable returns those who may be ranked in any of cells: all of them, or those
// under the codecs given.
func (r *Timings) rankable(cells []matrix.Cell, codecs ...string) (contenders []matrix.Contender) {
	for _, c := range r.Contenders {
		ranked := func(cell matrix.Cell) bool { return r.Ranked(cell, c) }
		if (codecs == nil || slices.Contains(codecs, c.Codec)) && slices.ContainsFunc(cells, ranked) {
			contenders = append(contenders, c)
		}
	}
	return contenders
}

// Ranked reports whether c was timed in cell, and not as a reference.
func (r *Timings) Ranked(cell matrix.Cell, c matrix.Contender) bool { return r.ranked[entry{cell, c}] }

// times returns a contender's figures in a unit of time, one a round, or nil.
func (r *Timings) times(cell matrix.Cell, c matrix.Contender, unit record.Unit) []float64 {
	return r.clocks[clock{entry{cell, c}, unit}]
}

func (r *Timings) wall(cell matrix.Cell, c matrix.Contender) []float64 {
	return r.times(cell, c, record.NsPerOp)
}

// positive returns values if they all have a logarithm, and otherwise nil. A
// coarse CPU clock can read zero.
func positive(values []float64) []float64 {
	if len(values) == 0 || slices.Min(values) <= 0 {
		return nil
	}
	return values
}

// Sweeps divides cells, which are in order, by path and shape.
func Sweeps(cells []matrix.Cell) (sweeps [][]matrix.Cell) {
	for i, c := range cells {
		if i == 0 || c.Path != cells[i-1].Path || c.Shape != cells[i-1].Shape {
			sweeps = append(sweeps, nil)
		}
		sweeps[len(sweeps)-1] = append(sweeps[len(sweeps)-1], c)
	}
	return sweeps
}

func compareCells(a, b matrix.Cell) int {
	return cmp.Or(byAxis(axes.Paths, a.Path, b.Path), byAxis(axes.Shapes, a.Shape, b.Shape), cmp.Compare(a.Size, b.Size))
}

// CompareContenders orders contenders by codec and then by strategy.
func CompareContenders(a, b matrix.Contender) int {
	return cmp.Or(byAxis(axes.Codecs, a.Codec, b.Codec), byAxis(axes.Strategies, a.Strategy, b.Strategy))
}

// byAxis orders an axis's own values first, and any others by name.
func byAxis[T ~string](axis []T, a, b T) int {
	// As an unsigned number, the -1 of a value that is not there is the largest.
	return cmp.Or(cmp.Compare(uint(slices.Index(axis, a)), uint(slices.Index(axis, b))), cmp.Compare(a, b))
}

// SharesCodec reports whether c runs under a codec that others use too.
func SharesCodec(c matrix.Contender) bool { return !c.Outside() && c.Codec != matrix.NoCodec }

func unchecked(codec string) matrix.Contender {
	return matrix.Contender{Strategy: matrix.Unchecked, Codec: codec}
}

// A Baseline is what contenders are compared with: one contender, or, if Codec
// is empty, a strategy under each contender's own codec.
type Baseline struct {
	Strategy string `json:"strategy"`
	Codec    string `json:"codec,omitempty"`
}

func (b Baseline) String() string { return strings.TrimSuffix(matrix.Contender(b).String(), "/") }

// BaselineUnder returns the contender that those under a codec are compared with.
// An outside subject and the floor share a codec with nobody, and meet the
// baseline under the first.
func (r *Timings) BaselineUnder(b Baseline, codec string) matrix.Contender {
	base := matrix.Contender{Strategy: b.Strategy, Codec: cmp.Or(b.Codec, codec)}
	i := slices.IndexFunc(r.Contenders, func(c matrix.Contender) bool { return c.Strategy == b.Strategy })
	if i < 0 || b.Codec != "" || SharesCodec(base) && SharesCodec(r.Contenders[i]) {
		return base
	}
	return r.Contenders[i]
}

func (r *Timings) baseline(name string) (Baseline, error) {
	if name == "" {
		return r.Baselines[0], nil
	}
	for _, c := range r.Contenders {
		for _, b := range []Baseline{{Strategy: c.Strategy}, Baseline(c)} {
			if strings.EqualFold(b.String(), name) {
				return b, nil
			}
		}
	}
	return Baseline{}, fmt.Errorf("baseline %q was not timed in this run; choose from %q, alone or as STRATEGY/CODEC", name, r.Baselines)
}

// codec returns the one that the answer is for.
func (r *Timings) codec(name string, b Baseline) (string, error) {
	for _, codec := range r.Codecs {
		if strings.EqualFold(codec, cmp.Or(name, b.Codec)) {
			return codec, nil
		}
	}
	if name != "" {
		return "", fmt.Errorf("codec %q was not timed in this run, which has %q", name, r.Codecs)
	}
	if contenders := r.rankable(r.Cells); contenders != nil {
		return contenders[0].Codec, nil
	}
	return r.Codecs[0], nil
}
