package record

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadWhole is [Read], except that dir may instead hold all the shards of a run,
// which it joins.
func ReadWhole(dir string) (*Run, error) {
	dirs, _, _ := Find(dir) // Read says what is wrong with it
	if len(dirs) == 0 || dirs[0] == dir {
		return Read(dir)
	}
	var shards []*Run
	for _, inner := range dirs {
		shard, err := Read(inner)
		if err != nil {
			return nil, err
		}
		if shard.Shard == nil {
			return nil, fmt.Errorf("%s is not a run but holds some; name one, such as %s", dir, dirs[len(dirs)-1])
		}
		shards = append(shards, shard)
	}
	return Merge(shards)
}

// Find returns the run folders at or below root, in lexical order, and a
// sentence for each folder that it passed over though it might have held a run.
func Find(root string) (dirs, skipped []string, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, nil, fmt.Errorf("cannot read %s: %w", root, Cause(err))
	} else if !info.IsDir() {
		return nil, nil, fmt.Errorf("%s is a file; name a folder of runs", root)
	}
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		const maxDepth = 8 // also ends a loop of links
		entries, err := os.ReadDir(dir)
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		}
		switch {
		case err != nil:
			skipped = append(skipped, fmt.Sprintf("cannot read %s: %v", dir, Cause(err)))
			return
		case has(RunFile):
			dirs = append(dirs, dir)
			return
		case has(BenchFile):
			skipped = append(skipped, fmt.Sprintf("%s has no %s", dir, RunFile))
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				continue
			}
			switch {
			case strings.HasPrefix(entry.Name(), partial):
				skipped = append(skipped, path+" was never finished")
			case strings.HasPrefix(entry.Name(), "."):
			case depth == maxDepth:
				skipped = append(skipped, fmt.Sprintf("%s is over %d folders deep", path, maxDepth))
			default:
				visit(path, depth+1)
			}
		}
	}
	visit(root, 0)
	return dirs, skipped, nil
}
