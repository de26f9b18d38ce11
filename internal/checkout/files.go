package checkout

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CopyFrom copies a file or link from below root, which is the working tree's or another
// copy's. It does nothing if root lacks that name, or the copy has it already or
// has a link on the way to it.
func (t *Tree) CopyFrom(root, name string) error {
	from, to := filepath.Join(root, name), filepath.Join(t.Root, name)
	info, err := os.Lstat(from)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil, exists(to), BehindLink(t.Root, name):
		return nil
	case info.IsDir():
		return os.MkdirAll(to, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(t.redirect(target), to)
	}
	if !info.Mode().IsRegular() {
		return nil // a socket, say
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// redirect makes each of a list of paths that leads into the working tree, or into another
// copy, lead into this one. Every link that a copy is given goes through it.
func (t *Tree) redirect(list string) string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		if name, ok := Within(t.set.root, path); ok {
			paths[i] = filepath.Join(t.Root, name)
		}
		for _, other := range t.set.Trees { // which may be kept in the working tree
			if name, ok := Within(other.Root, path); ok {
				paths[i] = filepath.Join(t.Root, name)
			}
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}

// Within returns the name from root of an absolute path, if it lies there as it is
// written or once its links are followed.
func Within(root, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	resolved, _ := filepath.EvalSymlinks(path)
	for _, path := range []string{path, resolved} {
		if name, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(name) {
			return name, true
		}
	}
	return "", false
}

// BehindLink reports whether a folder on the way from root to name is a link. Such a name
// must not be written to, since a link in a copy may lead to the user's own files.
func BehindLink(root, name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(root, dir)); err == nil {
			return true
		}
	}
	return false
}

// isRepository reports whether name, below root, is a repository and not a link to one.
func isRepository(root, name string) bool {
	name = filepath.Join(name, ".git")
	return exists(filepath.Join(root, name)) && !BehindLink(root, name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// walk calls visit for each file and link under root, but for git's own.
func walk(root string, visit func(path string, d fs.DirEntry) error) error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.Name() == ".git" && d.IsDir():
			return fs.SkipDir
		case d.Name() == ".git" || d.IsDir():
			return nil
		}
		return visit(path, d)
	})
}

// Changed returns the files that differ between two copies as they now stand, or that
// only one has. They are named from the root.
func Changed(a, b *Tree) ([]string, error) {
	type sums [2][sha256.Size]byte
	files := map[string]sums{}
	for i, t := range []*Tree{a, b} {
		err := walk(t.Root, func(path string, d fs.DirEntry) (err error) {
			target, _ := os.Readlink(path)
			data := []byte(strings.TrimPrefix(target, t.Root))
			if d.Type().IsRegular() {
				data, err = os.ReadFile(path)
			}
			name, _ := filepath.Rel(t.Root, path)
			both := files[name]
			both[i] = sha256.Sum256(data)
			files[name] = both
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(files, func(_ string, both sums) bool { return both[0] == both[1] })
	return slices.Sorted(maps.Keys(files)), nil
}
