package history

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Series is one contender's ratio to one reference, in one cell and unit.
type Series struct {
	Ratio
	Points  []Point       `json:"points"`
	Steps   []Step        `json:"steps"`
	Drift   *Drift        `json:"drift,omitempty"`
	Verdict stats.Verdict `json:"verdict"`
	// Provisional says that a side of the newest ratio had known failures.
	Provisional bool `json:"provisional,omitempty"`

	cell      matrix.Cell
	contender matrix.Contender
	place     string // the cell, and whatever else sets the series apart
	logs      []stats.Point
}

func (s *Series) newest() Point { return s.Points[len(s.Points)-1] }

// A Ratio names what a series follows.
type Ratio struct {
	Name      string `json:"name"`
	Unit      string `json:"unit"`
	Reference string `json:"reference"`
	// Machine is set if the ratio means nothing on another kind of machine.
	Machine string `json:"machine,omitempty"`
	// Method is how both were timed. Another gives other ratios for the same code.
	Method string `json:"method"`
}

// A Point is a series' ratio in one run.
type Point struct {
	Run   int     `json:"run"` // an index of Runs
	Ratio float64 `json:"ratio"`
}

// A Step is a sudden change of ratio, past the threshold.
type Step struct {
	Run    int     `json:"run"`    // the first at the new level
	Commit string  `json:"commit"` // that run's
	After  string  `json:"after"`  // the commit last seen at the old level
	Delta  float64 `json:"delta"`
	// NewMachine says that a change of machine could explain the step, which then
	// counts for nothing.
	NewMachine bool `json:"new_machine,omitempty"`

	before int // the run of After
}

// Drift is a change past the threshold that no step accounts for.
type Drift struct {
	From  int     `json:"from"` // indexes of Runs
	To    int     `json:"to"`
	Delta float64 `json:"delta"`
}

// add appends a run's ratios to the series.
func (h *History) add(run wholeRun) {
	commit := cmp.Or(run.Project, run.Commit) // outside subjects change with their own repository
	h.Runs = append(h.Runs, Run{
		ID: run.ID, Commit: commit.Hash, Dirty: commit.Dirty,
		Started: run.Started, Machine: run.Machine.Kind(), Go: run.Go,
	})
	h.Warnings = append(h.Warnings, run.Warnings...)
	byCell := map[matrix.Cell][]record.Series{}
	for _, s := range run.Series {
		byCell[s.Cell] = append(byCell[s.Cell], s)
	}
	orphans := 0
	for _, s := range run.Series {
		reference := slices.MaxFunc(byCell[s.Cell], func(a, b record.Series) int { return run.suits(s, a) - run.suits(s, b) })
		if suits := run.suits(s, reference); suits > unsuitable {
			h.addPoints(run, s, reference, suits == sameWork)
		} else if !s.Reference && !run.isBaseline(s) { // some paths have no floor, and unchecked is nobody's result
			orphans++
		}
	}
	label := h.Runs[len(h.Runs)-1].label()
	if orphans > 0 {
		h.skip("%s of %s had no reference or baseline in the same cell", render.Plural(orphans, "result"), label)
	}
	for _, s := range run.Subjects {
		h.caveats[s.String()] = s.Caveat(s.String())
	}
	h.failures = nil
	for _, f := range run.Failed() {
		h.failures = append(h.failures, f.Subject+" failed in the newest run")
	}
	for _, e := range run.Excluded {
		if e.Failed {
			h.skip("%s failed in %s: %s", e, label, e.Reason)
		}
	}
}

// addPoints appends the newest run's ratios of s to a reference. If portable, they carry
// from one machine to another.
func (h *History) addPoints(run wholeRun, s, reference record.Series, portable bool) {
	ratio := Ratio{Name: matrix.Name(s.Cell, s.Contender), Reference: reference.String(), Method: run.Method.In(s.Cell)}
	if !portable {
		ratio.Machine = run.machines[s.Cell]
	}
	for _, unit := range []record.Unit{record.NsPerOp, record.CPUNsPerOp} {
		point, ok := stats.Ratio(reference.Values(unit), s.Values(unit))
		if !ok {
			continue
		}
		point.Machine = run.machines[s.Cell]
		_, ratio.Unit = benchunit.Tidy(1, string(unit))
		series := h.index[ratio]
		if series == nil {
			series = &Series{Ratio: ratio, Steps: []Step{}, cell: s.Cell, contender: s.Contender}
			h.Series, h.index[ratio] = append(h.Series, series), series
		}
		series.Points = append(series.Points, Point{len(h.Runs) - 1, math.Exp(point.Log)})
		series.logs = append(series.logs, point)
		series.Provisional = s.Provisional || reference.Provisional
	}
}

// How well one series suits as what to divide another by.
const (
	unsuitable = iota
	baseline
	anyReference
	// The floor shows a slower codec or peer. It does unlike work, which each CPU weighs
	// in its own way.
	floor
	// A strategy does nearly the same work as unchecked under the same codec.
	sameWork
)

// suits says how well r suits as the reference of s.
func (run wholeRun) suits(s, r record.Series) int {
	switch {
	case r.Contender == s.Contender, s.Reference && s.Strategy != matrix.Unchecked:
	case r.Reference && r.Strategy == matrix.Unchecked && r.Codec == s.Codec:
		return sameWork
	case r.Reference && r.Strategy == matrix.Floor:
		return floor
	case s.Reference:
	case r.Reference:
		return anyReference
	case run.isBaseline(r):
		return baseline
	}
	return unsuitable
}

// isBaseline reports whether s is of the first of several subjects that were
// timed with no built-in contender or reference.
func (run wholeRun) isBaseline(s record.Series) bool {
	return len(run.Subjects) > 1 && s.Outside() && s.Contender == run.Subjects[0].Contender
}

func (r Run) label() string {
	if r.Commit == "" {
		return "run " + r.ID
	}
	return record.Commit{Hash: r.Commit, Dirty: r.Dirty}.Short()
}
