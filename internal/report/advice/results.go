package advice

import (
	"cmp"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// The strategies that the advice has to tell from the rest.
const (
	gate   = "gate"
	single = "single"
)

// axes give the order of what the catalog knows.
var axes = catalog.Builtin.Axes()

// Results are a run's series, indexed and in the order that reports use.
type Results struct {
	Cells      []matrix.Cell
	Contenders []matrix.Contender // references too
	// OnlySubjects says that the run set outside subjects against each other alone.
	OnlySubjects bool

	run    *record.Run
	series map[entry]record.Series
}

type entry struct {
	cell matrix.Cell
	who  matrix.Contender
}

// index leaves out the series of a contender that failed on their path. A run
// should hold none, but such a contender must never be recommended.
func index(run *record.Run) *Results {
	r := &Results{run: run, OnlySubjects: onlySubjects(run), series: map[entry]record.Series{}}
	barred := run.Bars()
	for _, s := range run.Series {
		s.Reference = s.Reference || s.IsReference()
		if positive(s.Values(record.NsPerOp)) == nil || !s.Reference && barred(s.Contender, s.Cell.Path) {
			continue
		}
		r.series[entry{s.Cell, s.Contender}] = s
		r.Cells = append(r.Cells, s.Cell)
		r.Contenders = append(r.Contenders, s.Contender)
	}
	slices.SortFunc(r.Cells, compareCells)
	slices.SortFunc(r.Contenders, CompareContenders)
	r.Cells, r.Contenders = slices.Compact(r.Cells), slices.Compact(r.Contenders)
	if r.OnlySubjects {
		given := lists.Map(run.Subjects, record.Subject.String)
		slices.SortStableFunc(r.Contenders, func(a, b matrix.Contender) int { return byAxis(given, a.String(), b.String()) })
	}
	return r
}

func onlySubjects(run *record.Run) bool {
	entered := slices.Concat(
		lists.Map(run.Series, func(s record.Series) matrix.Contender { return s.Contender }),
		lists.Map(run.Excluded, func(e record.Exclusion) matrix.Contender { return e.Contender }))
	return slices.ContainsFunc(entered, matrix.Contender.Outside) && !slices.ContainsFunc(entered, SharesCodec)
}

// Codecs returns those that the run's own strategies were timed under.
func (r *Results) Codecs() []string { return codecsOf(r.Contenders) }

func codecsOf(field []matrix.Contender) []string {
	return lists.Keys(lists.Filter(field, SharesCodec), func(c matrix.Contender) string { return c.Codec })
}

// rankedIn returns the admitted contenders that may be ranked in any of cells.
func (r *Results) rankedIn(admit func(matrix.Contender) bool, cells ...matrix.Cell) []matrix.Contender {
	return lists.Filter(r.Contenders, func(c matrix.Contender) bool {
		return admit(c) && slices.ContainsFunc(cells, func(cell matrix.Cell) bool { return r.ranked(cell, c) })
	})
}

func anyone(matrix.Contender) bool { return true }

// times returns a contender's figures in a unit of time, one a round, or nil.
func (r *Results) times(cell matrix.Cell, c matrix.Contender, unit record.Unit) []float64 {
	return positive(r.series[entry{cell, c}].Values(unit))
}

func (r *Results) wall(cell matrix.Cell, c matrix.Contender) []float64 {
	return r.times(cell, c, record.NsPerOp)
}

// ranked reports whether c has a series in cell that may be ranked.
func (r *Results) ranked(cell matrix.Cell, c matrix.Contender) bool {
	s, ok := r.series[entry{cell, c}]
	return ok && !s.Reference
}

func (r *Results) cellsOn(path matrix.Path) []matrix.Cell {
	return lists.Filter(r.Cells, func(c matrix.Cell) bool { return c.Path == path })
}

// Sweeps groups the cells by path and shape, each group in order of size.
func (r *Results) Sweeps() [][]matrix.Cell {
	return lists.Group(r.Cells, func(c matrix.Cell) matrix.Cell { return matrix.Cell{Path: c.Path, Shape: c.Shape} })
}

// positive returns values if they all have a logarithm, and otherwise nil. A
// coarse CPU clock can read zero.
func positive(values []float64) []float64 {
	if slices.ContainsFunc(values, func(v float64) bool { return !(v > 0) || math.IsInf(v, 1) }) {
		return nil
	}
	return values
}

func compareCells(a, b matrix.Cell) int {
	return cmp.Or(byAxis(matrix.Paths, a.Path, b.Path), byAxis(axes.Shapes, a.Shape, b.Shape), cmp.Compare(a.Size, b.Size))
}

// CompareContenders orders contenders by codec and then by strategy.
func CompareContenders(a, b matrix.Contender) int {
	return cmp.Or(byAxis(axes.Codecs, a.Codec, b.Codec), byAxis(axes.Strategies, a.Strategy, b.Strategy))
}

// byAxis orders an axis's own values first, and any others by name.
func byAxis[T ~string](axis []T, a, b T) int {
	position := func(v T) int {
		if i := slices.Index(axis, v); i >= 0 {
			return i
		}
		return len(axis)
	}
	return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b))
}
