// Package checkout makes disposable copies of a git repository, one for each revision
// to be timed, that differ in nothing but the revision. Whatever is built or run, is
// built or run in a copy, so that the user's files, index and refs stay as they were.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A Side is one version of the repository to be timed.
type Side struct {
	Rev string   // empty for the working tree
	Env []string // K=V, for building and running it
}

// A Set is the copies made for one job.
type Set struct {
	Trees []*Tree // in the order of the sides
	repo  repository
	dir   string
	made  time.Time
}

// Copy copies each side of the repository that holds the current directory.
// The caller must close the set.
func Copy(ctx context.Context, sides ...Side) (_ *Set, err error) {
	repo, err := open(ctx)
	if err != nil {
		return nil, err
	}
	set := &Set{repo: repo, made: time.Now()}
	if set.dir, err = os.MkdirTemp("", "acp-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			set.Close()
		}
	}()
	// Tools name a folder without its links, and such names are compared with the roots.
	dir, err := filepath.EvalSymlinks(set.dir)
	if err != nil {
		return nil, err
	}
	digits := len(strconv.Itoa(len(sides)))
	for i, side := range sides {
		// A path's length shows in what a program allocates, so all are as long.
		tree, err := set.copy(ctx, side, filepath.Join(dir, fmt.Sprintf("%0*d", digits, i)))
		if err != nil {
			return nil, err
		}
		set.Trees = append(set.Trees, tree)
	}
	return set, nil
}

func (s *Set) copy(ctx context.Context, side Side, scratch string) (*Tree, error) {
	t := &Tree{Side: side, Scratch: scratch, Where: "in the working tree", set: s}
	t.Root = filepath.Join(scratch, "src", strings.TrimPrefix(s.repo.root, filepath.VolumeName(s.repo.root)))
	t.Dir = filepath.Join(t.Root, s.repo.prefix)

	// Temporary files go with the copy, even those of a program that was killed.
	temp := filepath.Join(scratch, "tmp")
	t.Env = []string{"TMPDIR=" + temp, "GOTMPDIR=" + temp}
	// An installer writes to the active environment, which must not be the working tree's.
	for _, name := range []string{"PATH", "GOWORK", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		if value := os.Getenv(name); value != "" {
			t.Env = append(t.Env, name+"="+t.redirect(value))
		}
	}
	t.Env = append(t.Env, side.Env...)
	if err := errors.Join(os.MkdirAll(t.Dir, 0o777), os.Mkdir(temp, 0o777)); err != nil {
		return nil, err
	}
	linkNeighbours(s.repo.root, t.Root)

	var err error
	if side.Rev == "" {
		return t, t.copyWorkingTree(ctx, "")
	}
	if t.Hash, err = s.repo.resolve(ctx, side.Rev); err != nil {
		return nil, err
	}
	t.Where = fmt.Sprintf("at %.12s", t.Hash)
	if err := copyCommit(ctx, s.repo.root, t.Root, t.Hash); err != nil {
		return nil, fmt.Errorf("cannot copy %s: %w", side.Rev, err)
	}
	return t, nil
}

// linkNeighbours surrounds a copy with links to what surrounds the original, so that
// a go.work above the repository, or a dependency at ../sdk, is found from both.
// A link that cannot be made is left for the build to miss.
func linkNeighbours(original, copied string) {
	for original != filepath.Dir(original) {
		original, copied = filepath.Dir(original), filepath.Dir(copied)
		entries, _ := os.ReadDir(original)
		for _, e := range entries {
			_ = os.Symlink(filepath.Join(original, e.Name()), filepath.Join(copied, e.Name()))
		}
	}
}

// Close removes the copies, and all that was built from them.
func (s *Set) Close() {
	if os.RemoveAll(s.dir) == nil {
		return
	}
	// Some tools, Go's module cache among them, leave folders read-only.
	_ = filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(s.dir)
}
