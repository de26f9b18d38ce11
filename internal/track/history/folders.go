package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A folder is a stored run or shard, with just enough of it to put it in order.
type folder struct {
	dir     string
	started time.Time
	plan    string // the same for the shards of one plan at one commit; empty for a whole run
	shard   int
}

// list returns the runs under root, oldest first, each as the folders of its shards.
func (h *History) list(root string) ([][]folder, error) {
	dirs, skipped, err := record.Find(root)
	if err != nil {
		return nil, err
	}
	h.Skipped = skipped

	var folders []folder
	seen := map[string]string{} // by id
	for _, dir := range dirs {
		run, err := record.ReadHeader(dir)
		if err == nil && seen[run.ID] != "" {
			run, err = record.Read(dir) // it warns of a copy that was edited, and so is another run
		}
		switch {
		case err != nil:
			h.skip("%v", err)
		case seen[run.ID] != "" && len(run.Warnings) == 0:
			h.skip("%s is a copy of %s", dir, seen[run.ID])
		default:
			f := folder{dir: dir, started: run.Started}
			if s := run.Shard; s != nil {
				f.plan, f.shard = fmt.Sprintln(s.Plan, s.Count, cmp.Or(run.Project, run.Commit)), s.Index
			}
			seen[run.ID], folders = dir, append(folders, f)
		}
	}
	slices.SortStableFunc(folders, func(a, b folder) int { return a.started.Compare(b.started) })
	return groupShards(folders), nil
}

// groupShards joins the shards that belong together, and leaves other runs alone. A
// plan may be run many times, so a shard that comes again begins a new run.
func groupShards(folders []folder) (runs [][]folder) {
	newest := map[string]int{} // by plan
	for _, f := range folders {
		again := func(other folder) bool { return other.shard == f.shard } // as one whole run is of another
		if i, ok := newest[f.plan]; ok && !slices.ContainsFunc(runs[i], again) {
			runs[i] = append(runs[i], f)
		} else {
			newest[f.plan], runs = len(runs), append(runs, []folder{f})
		}
	}
	return runs
}

// startOfLast returns the index from which n of the runs can be read, or 0 if n is.
func startOfLast(runs [][]folder, n int) int {
	for i := len(runs) - 1; i > 0 && n > 0; i-- {
		if _, err := read(runs[i]); err == nil {
			if n--; n == 0 {
				return i
			}
		}
	}
	return 0
}

// A wholeRun is a run with its shards joined.
type wholeRun struct {
	*record.Run
	machines map[matrix.Cell]string // each shard may have had its own
}

func read(shards []folder) (whole wholeRun, err error) {
	whole.machines = map[matrix.Cell]string{}
	var parts []*record.Run
	for _, f := range shards {
		part, err := record.Read(f.dir)
		if err != nil {
			return whole, err
		}
		for _, s := range part.Series {
			whole.machines[s.Cell] = part.Machine.Kind()
		}
		parts = append(parts, part)
	}
	if whole.Run, err = record.Merge(parts); err != nil {
		err = fmt.Errorf("%s: %w", shards[0].dir, err)
	}
	return whole, err
}
