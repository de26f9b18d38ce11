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

	methods map[matrix.Cell][]string
	index   map[Ratio]*Series
	caveats map[string][]string // by subject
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
	h := &History{
		Threshold: threshold, Series: []*Series{},
		methods: map[matrix.Cell][]string{}, index: map[Ratio]*Series{}, caveats: map[string][]string{},
	}
	runs, err := h.list(dir)
	if err != nil {
		return nil, err
	}
	first := 0
	if last > 0 {
		first = startOfLast(runs, last)
	}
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
	if slices.ContainsFunc(h.Series, h.methodChanged) {
		h.Warnings = append(h.Warnings, "the method of timing changed, and ratios are followed for each method apart, "+
			"so a change in the code at that moment is not seen")
	}
	return h, nil
}

// methodChanged reports whether s's cell was also timed by another method.
func (h *History) methodChanged(s *Series) bool { return len(h.methods[s.cell]) > 1 }

func (h *History) skip(format string, args ...any) {
	h.Skipped = append(h.Skipped, fmt.Sprintf(format, args...))
}
