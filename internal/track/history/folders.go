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
	commit  record.Commit
	shard   *record.Shard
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
			seen[run.ID], folders = dir, append(folders, folder{dir, run.Started, cmp.Or(run.Project, run.Commit), run.Shard})
		}
	}
	slices.SortStableFunc(folders, func(a, b folder) int { return a.started.Compare(b.started) })
	return groupShards(folders), nil
}

// groupShards joins the shards that belong together, and leaves other runs alone. A
// plan may be run many times, so a shard that comes again begins a new run.
func groupShards(folders []folder) (runs [][]folder) {
	type plan struct {
		digest string
		count  int
		commit record.Commit
	}
	newest := map[plan]int{}
	for _, f := range folders {
		if f.shard != nil {
			p := plan{f.shard.Plan, f.shard.Count, f.commit}
			again := func(other folder) bool { return other.shard.Index == f.shard.Index }
			if i, ok := newest[p]; ok && !slices.ContainsFunc(runs[i], again) {
				runs[i] = append(runs[i], f)
				continue
			}
			newest[p] = len(runs)
		}
		runs = append(runs, []folder{f})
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
