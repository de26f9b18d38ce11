// Package history finds steps and drift in stored runs.
//
// Times from different runs are never compared, since a run's machine and its
// neighbours move them all. What is followed is each contender's ratio to a
// reference that was timed in the same rounds.
package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A History is the trend of everything that a folder of runs timed.
type History struct {
	Threshold stats.Threshold `json:"threshold"`
	Runs      []Run           `json:"runs"` // oldest first
	Series    []*Series       `json:"series"`
	Skipped   []string        `json:"skipped,omitempty"`
	Warnings  []string        `json:"warnings,omitempty"`
	// Provisional says who had known failures when last timed.
	Provisional []string `json:"provisional,omitempty"`

	index    map[Ratio]*Series
	caveats  map[string][]string // by subject
	failures []string            // in the newest run
}

// A Run identifies a stored run.
type Run struct {
	ID      string    `json:"id"`
	Commit  string    `json:"commit"`
	Dirty   bool      `json:"dirty,omitempty"`
	Started time.Time `json:"started"`
	Machine string    `json:"machine"`
	Go      string    `json:"go"`
}

// Load examines the runs under dir: the newest last of them, or all if last is 0. It
// holds the samples of one run at a time, and reads none from before the last.
func Load(dir string, threshold stats.Threshold, last int) (*History, error) {
	h := &History{Threshold: threshold, index: map[Ratio]*Series{}, caveats: map[string][]string{}}
	runs, err := h.list(dir)
	if err != nil {
		return nil, err
	}
	first := startOfLast(runs, last)
	if first > 0 {
		h.skip("%s before the last %d", render.Plural(first, "run"), last)
	}
	for _, shards := range runs[first:] {
		if run, err := read(shards); err != nil {
			h.skip("%v", err)
		} else {
			h.add(run)
		}
	}
	if len(h.Series) == 0 {
		if len(h.Skipped) > 0 {
			return nil, fmt.Errorf("%s has no run that can be used: %s", dir, h.Skipped[0])
		}
		return nil, fmt.Errorf("%s has no runs; \"acp-bench run\" stores them in %s", dir, record.ResultsDir)
	}
	for _, s := range h.Series {
		h.judge(s)
	}
	for _, name := range slices.Sorted(maps.Keys(h.caveats)) {
		h.Provisional = append(h.Provisional, h.caveats[name]...)
	}
	h.namePlaces()
	return h, nil
}

// judge fills in a series' steps, drift and verdict.
func (h *History) judge(s *Series) {
	trend := stats.FindTrend(s.logs, float64(h.Threshold), len(h.Series))
	for _, step := range trend.Steps {
		before, run := s.Points[step.At-1].Run, s.Points[step.At].Run
		s.Steps = append(s.Steps, Step{run, h.Runs[run].Commit, h.Runs[before].Commit, step.Delta, step.NewMachine, before})
	}
	verdict, drift := trend.Judge(float64(h.Threshold))
	if s.Verdict = verdict; drift != nil {
		s.Drift = &Drift{From: s.Points[drift.From].Run, To: s.newest().Run, Delta: drift.Delta}
	}
}

// namePlaces gives each series its place, and warns if a cell was timed by several methods.
func (h *History) namePlaces() {
	method, changed := map[matrix.Cell]string{}, map[matrix.Cell]bool{}
	for _, s := range h.Series {
		if other, ok := method[s.cell]; ok && other != s.Method {
			changed[s.cell] = true
		}
		method[s.cell] = s.Method
	}
	for _, s := range h.Series {
		if s.place = s.cell.String(); s.Machine != "" {
			s.place += " on " + s.Machine
		}
		if changed[s.cell] {
			s.place += " (" + s.Method + ")"
		}
	}
	if len(changed) > 0 {
		h.Warnings = append(h.Warnings, "the method of timing changed, and ratios are followed for each method apart, "+
			"so a change in the code at that moment is not seen")
	}
}

// Fault says in one line what failed or is worse in the newest run, or returns "".
func (h *History) Fault() string {
	worse := slices.Clone(h.failures)
	for _, s := range h.Series {
		// A series that has ended, with a retired machine or cell, could never recover.
		if s.newest().Run == len(h.Runs)-1 && s.Verdict == stats.Worse {
			worse = append(worse, s.Name+" has become worse in "+s.Unit)
		}
	}
	return render.First(worse)
}

func (h *History) skip(format string, args ...any) {
	h.Skipped = append(h.Skipped, fmt.Sprintf(format, args...))
}
