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
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/mask"
)

// A Side is one version of the repository to be timed.
type Side struct {
	Rev string   // empty for the working tree
	Env []string // K=V, for building and running it
}

// A Set is the copies made for one job.
type Set struct {
	Trees   []*Tree  // in the order of the sides
	LeftOut []string // what git ignores and [Set.SetupWithIgnored] did not copy

	root   string // of the user's working tree, which is only ever read
	prefix string // the current directory, from root
	dir    string // holds the copies
	made   time.Time

	changed []string // between the first copy and the last, before either got what git ignores
}

// Copy copies each side of the repository that holds the current directory.
// The caller must close the set.
func Copy(ctx context.Context, sides ...Side) (*Set, error) {
	// A git hook sets the first three, which would lead git back from a copy to the user's
	// index. The last would have all copies build into one folder.
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CARGO_TARGET_DIR"} {
		_ = os.Unsetenv(name)
	}
	where, err := git(ctx, "", "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("timing a revision needs git and a working tree (%w); run it in a clone", err)
	}
	root, prefix, _ := strings.Cut(where, "\n")
	s := &Set{root: filepath.Clean(root), prefix: prefix, made: time.Now()}

	// Tools name a folder without its links, and such names are compared with the roots.
	temp, _ := filepath.EvalSymlinks(os.TempDir())
	if s.dir, err = os.MkdirTemp(temp, "acp-bench-"); err != nil {
		return nil, err
	}
	for _, side := range sides {
		if err := s.add(ctx, side); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Set) add(ctx context.Context, side Side) error {
	t := &Tree{Side: side, Name: "the working tree", set: s}
	// A path's length shows in what a program allocates, so all are as long.
	t.Scratch = filepath.Join(s.dir, fmt.Sprintf("%03d", len(s.Trees)))
	t.Root = filepath.Join(t.Scratch, "src", strings.TrimPrefix(s.root, filepath.VolumeName(s.root)))
	t.Dir = filepath.Join(t.Root, s.prefix)
	s.Trees = append(s.Trees, t)

	// Temporary files go with the copy, even those of a program that was killed.
	temp := filepath.Join(t.Scratch, "tmp")
	t.Env = []string{"TMPDIR=" + temp, "GOTMPDIR=" + temp}
	// An installer writes to the active environment, which must not be the working tree's.
	for _, name := range []string{"PATH", "GOWORK", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		if value := os.Getenv(name); value != "" {
			t.Env = append(t.Env, name+"="+t.redirect(value))
		}
	}
	// What "go install" or "cargo install" builds is each side's own too.
	bin := filepath.Join(t.Scratch, "bin")
	t.Env = append(t.Env, "GOBIN="+bin, "CARGO_INSTALL_ROOT="+t.Scratch, "PATH="+bin+string(filepath.ListSeparator)+t.Getenv("PATH"))
	t.Env = append(t.Env, side.Env...)
	if err := errors.Join(os.MkdirAll(t.Dir, 0o777), os.Mkdir(temp, 0o777)); err != nil {
		return err
	}
	linkNeighbours(s.root, t.Root)

	var err error
	if side.Rev == "" {
		err = t.copyWorkingTree(ctx, "")
	} else {
		err = t.copyRevision(ctx)
	}
	if side.Env != nil {
		t.Name += " with " + strings.Join(mask.Command(side.Env), " ")
	}
	return err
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
	// Some tools, Go's module cache among them, leave folders read-only.
	_ = filepath.WalkDir(s.dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(s.dir)
}
