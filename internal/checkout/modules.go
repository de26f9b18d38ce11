package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A module is what a go.mod file says.
type module struct {
	dir     string // relative to the tree's root
	Module  struct{ Path string }
	Replace []struct {
		Old, New struct{ Path, Version string }
	}
}

// modules returns those under root, but for any in folders that Go itself ignores.
// A file that cannot be read is left for the build to complain of.
func modules(ctx context.Context, root string) (found []module) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case d.IsDir() && (strings.ContainsAny(d.Name()[:1], "._") || d.Name() == "testdata" || d.Name() == "vendor"):
			return fs.SkipDir
		case d.Name() == "go.mod":
			m := module{dir: filepath.Dir(path)}
			if text, err := run(ctx, filepath.Join(root, m.dir), nil, "go", "mod", "edit", "-json"); err == nil && json.Unmarshal([]byte(text), &m) == nil {
				found = append(found, m)
			}
		}
		return nil
	})
	return found
}

// Holding returns the revision as seen from the folder of pkg, in whichever module
// of the working tree holds it. Of several with one name, it takes the one that the
// current directory is in.
func (r Revision) Holding(ctx context.Context, pkg string) (holding Revision, ok bool) {
	for _, m := range modules(ctx, r.root) {
		rest, within := strings.CutPrefix(pkg+"/", m.Module.Path+"/")
		dir := filepath.Join(m.dir, rest)
		if _, err := os.Stat(filepath.Join(r.root, dir)); within && err == nil {
			if below, _ := filepath.Rel(m.dir, cmp.Or(r.dir, ".")); !ok || filepath.IsLocal(below) {
				holding, ok = Revision{r.Hash, r.root, dir}, true
			}
		}
	}
	return holding, ok
}

// keepOutsideModules rewrites each replacement, such as ../sdk, that leads out of
// the tree, to lead where it does from the repository's real root.
func (t Tree) keepOutsideModules(ctx context.Context, realRoot string) {
	for _, m := range modules(ctx, t.root) {
		dir := filepath.Join(t.root, m.dir)
		if _, err := os.Stat(filepath.Join(dir, "vendor")); err == nil {
			continue // the copy there is used, and only while go.mod agrees with it
		}
		for _, r := range m.Replace {
			if to := filepath.Join(m.dir, r.New.Path); r.New.Version == "" && !filepath.IsAbs(r.New.Path) && !filepath.IsLocal(to) {
				old := strings.TrimSuffix(r.Old.Path+"@"+r.Old.Version, "@")
				_, _ = run(ctx, dir, nil, "go", "mod", "edit", "-replace="+old+"="+filepath.Join(realRoot, to)) // the build will say what is missing
			}
		}
	}
}
