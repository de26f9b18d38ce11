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

	"github.com/acp-bench/acp-bench/internal/lists"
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

// Load examines the runs under dir: the newest last of them, or all if last is 0.
func Load(dir string, threshold stats.Threshold, last int) (*History, error) {
	h := &History{Threshold: threshold, Series: []*Series{}, caveats: map[string][]string{}}
	runs, err := h.read(dir)
	if err != nil {
		return nil, err
	}
	if last > 0 && len(runs) > last {
		h.skip("%s before the last %d", render.Plural(len(runs)-last, "run"), last)
		runs = runs[len(runs)-last:]
	}
	for _, run := range runs {
		h.Warnings = append(h.Warnings, run.Warnings...)
		h.add(run)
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
	h.markMethods()
	return h, nil
}

// markMethods finds the cells that were timed by more than one method.
func (h *History) markMethods() {
	changed := false
	for _, ofCell := range lists.Group(h.Series, func(s *Series) matrix.Cell { return s.cell }) {
		several := len(lists.Keys(ofCell, func(s *Series) string { return s.Method })) > 1
		for _, s := range ofCell {
			s.nameMethod = several
		}
		changed = changed || several
	}
	if changed {
		h.Warnings = append(h.Warnings, "the method of timing changed, and ratios are followed for each method apart, so a change in the code at that moment is not seen")
	}
}

// A wholeRun is a run with its shards joined.
type wholeRun struct {
	*record.Run
	machines map[matrix.Cell]string // each shard may have had its own
}

// read returns the whole runs under root, oldest first.
func (h *History) read(root string) ([]wholeRun, error) {
	dirs, skipped, err := record.Find(root)
	if err != nil {
		return nil, err
	}
	h.Skipped = skipped

	var stored []*record.Run
	folder := map[string]string{} // by id
	for _, dir := range dirs {
		run, err := record.Read(dir)
		switch {
		case err != nil:
			h.skip("%v", err)
		case folder[run.ID] != "" && len(run.Warnings) == 0:
			h.skip("%s is a copy of %s", dir, folder[run.ID])
		default:
			// Suites are most of a run's size, and years of runs are held at once.
			run.Suite, run.Profiles = nil, nil
			folder[run.ID], stored = dir, append(stored, run)
		}
	}
	slices.SortStableFunc(stored, func(a, b *record.Run) int { return a.Started.Compare(b.Started) })

	var runs []wholeRun
	for _, set := range sets(stored) {
		run, err := record.Merge(set)
		if err != nil {
			h.skip("%s: %v", folder[set[0].ID], err)
			continue
		}
		machines := map[matrix.Cell]string{}
		for _, shard := range set {
			for _, s := range shard.Series {
				machines[s.Cell] = shard.Machine.Kind()
			}
		}
		runs = append(runs, wholeRun{run, machines})
	}
	return runs, nil
}

// sets groups the shards that belong together, and leaves other runs alone. A
// plan may be run many times, so a shard that comes again begins a new set.
func sets(runs []*record.Run) [][]*record.Run {
	type plan struct {
		digest string
		count  int
		commit record.Commit
	}
	var all [][]*record.Run
	newest := map[plan]int{}
	for _, run := range runs {
		if run.Shard != nil {
			p := plan{run.Shard.Plan, run.Shard.Count, run.Commit}
			again := func(other *record.Run) bool { return other.Shard.Index == run.Shard.Index }
			if i, ok := newest[p]; ok && !slices.ContainsFunc(all[i], again) {
				all[i] = append(all[i], run)
				continue
			}
			newest[p] = len(all)
		}
		all = append(all, []*record.Run{run})
	}
	return all
}

func (h *History) skip(format string, args ...any) {
	h.Skipped = append(h.Skipped, fmt.Sprintf(format, args...))
}
