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
	logs      []stats.Point
}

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

	machine string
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
	index := len(h.Runs)
	commit := cmp.Or(run.Project, run.Commit) // outside subjects change with their own repository
	h.Runs = append(h.Runs, Run{
		ID: run.ID, Commit: commit.Hash, Dirty: commit.Dirty,
		Started: run.Started, Machine: run.Machine.Kind(), Go: run.Go,
	})
	h.Warnings = append(h.Warnings, run.Warnings...)
	references := map[matrix.Cell][]record.Series{}
	for _, s := range run.Series {
		if s.Reference {
			references[s.Cell] = append(references[s.Cell], s)
		}
	}
	for _, s := range run.Series {
		if isBaseline(run.Run, s) {
			references[s.Cell] = append(references[s.Cell], s)
		}
	}

	orphans := 0
	for _, s := range run.Series {
		if s.Reference && s.Strategy != matrix.Unchecked {
			continue
		}
		reference, portable, ok := referenceFor(s, references[s.Cell])
		if !ok {
			if !s.Reference && !isBaseline(run.Run, s) { // some paths have no floor, and unchecked is nobody's result
				orphans++
			}
			continue
		}
		machine := run.machines[s.Cell]
		for _, unit := range []record.Unit{record.NsPerOp, record.CPUNsPerOp} {
			point, ok := stats.Ratio(reference.Values(unit), s.Values(unit))
			if !ok {
				continue
			}
			ratio := Ratio{Name: matrix.Name(s.Cell, s.Contender), Reference: reference.String(), Method: run.Method.In(s.Cell)}
			_, ratio.Unit = benchunit.Tidy(1, string(unit))
			if !portable {
				ratio.Machine = machine
			}
			if !slices.Contains(h.methods[s.Cell], ratio.Method) {
				h.methods[s.Cell] = append(h.methods[s.Cell], ratio.Method)
			}
			series := h.index[ratio]
			if series == nil {
				series = &Series{Ratio: ratio, Steps: []Step{}, cell: s.Cell, contender: s.Contender}
				h.Series, h.index[ratio] = append(h.Series, series), series
			}
			series.Points = append(series.Points, Point{Run: index, Ratio: math.Exp(point.Log), machine: machine})
			series.logs = append(series.logs, point)
			series.Provisional = s.Provisional || reference.Provisional
		}
	}
	if orphans > 0 {
		h.skip("%s of %s had no reference or baseline in the same cell", render.Plural(orphans, "result"), h.Runs[index].label())
	}
	for _, s := range run.Subjects {
		h.caveats[s.String()] = s.Caveat(s.String())
	}
	for _, e := range run.Excluded {
		if e.Failed {
			h.skip("%s failed in %s: %s", e, h.Runs[index].label(), e.Reason)
		}
	}
}

// isBaseline reports whether s is of the first of several subjects that were
// timed with no built-in contender or reference.
func isBaseline(run *record.Run, s record.Series) bool {
	return len(run.Subjects) > 1 && s.Outside() && !s.Reference && s.Contender == run.Subjects[0].Contender
}

// referenceFor picks what to divide s by, and says whether the ratio carries
// from one machine to another.
//
// A strategy does nearly the same work as unchecked under the same codec, so
// their ratio carries. It cannot show a slower codec or peer, which slows both;
// for that, unchecked is followed against the floor. Those two do unlike work,
// which each CPU weighs in its own way.
func referenceFor(s record.Series, references []record.Series) (_ record.Series, portable, ok bool) {
	choices := []func(record.Series) bool{
		func(r record.Series) bool { return r.Strategy == matrix.Unchecked && r.Codec == s.Codec },
		func(r record.Series) bool { return r.Strategy == matrix.Floor },
		func(record.Series) bool { return !s.Reference },
	}
	for rank, choice := range choices {
		if i := slices.IndexFunc(references, choice); i >= 0 && references[i].Contender != s.Contender {
			return references[i], rank == 0, true
		}
	}
	return record.Series{}, false, false
}

func (r Run) label() string {
	if r.Commit == "" {
		return "run " + r.ID
	}
	return record.Commit{Hash: r.Commit, Dirty: r.Dirty}.Short()
}
