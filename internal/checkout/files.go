package checkout

import (
	"bytes"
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

// copyFile copies a file or link of the working tree, named from its root, unless the
// copy has one by that name.
func (t *Tree) copyFile(name string) error {
	from, to := filepath.Join(t.set.repo.root, name), filepath.Join(t.Root, name)
	info, err := os.Lstat(from)
	if err != nil || exists(to) {
		return err
	}
	if info.IsDir() {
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
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

// redirect makes each of a list of paths that leads into the working tree lead into the copy.
func (t *Tree) redirect(list string) string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		if name, ok := Within(t.set.repo.root, path); ok {
			paths[i] = filepath.Join(t.Root, name)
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
// only one has. They are named from the root, with slashes.
func Changed(a, b *Tree) ([]string, error) {
	sums := map[string][2][sha256.Size]byte{}
	for i, t := range []*Tree{a, b} {
		err := walk(t.Root, func(path string, d fs.DirEntry) (err error) {
			var data []byte
			if d.Type().IsRegular() {
				data, err = os.ReadFile(path)
			} else if target, err := os.Readlink(path); err == nil {
				data = bytes.TrimPrefix([]byte(target), []byte(t.Root))
			}
			name, _ := filepath.Rel(t.Root, path)
			name = filepath.ToSlash(name)
			pair := sums[name]
			pair[i] = sha256.Sum256(data)
			sums[name] = pair
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(sums, func(_ string, pair [2][sha256.Size]byte) bool { return pair[0] == pair[1] })
	return slices.Sorted(maps.Keys(sums)), nil
}
