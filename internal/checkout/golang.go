package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Go runs the go command in the copy, and returns what it prints.
func (t *Tree) Go(ctx context.Context, args ...string) (string, error) {
	return output(t.Command(ctx, t.Dir, "go", args...))
}

// BuildFlags returns the flags of go build that keep the sides alike. They leave out the
// commit's stamp, and start each function on a cache line: otherwise an edit to one function
// moves the rest within their lines, which changes the speed of their loops.
func (t *Tree) BuildFlags(ctx context.Context) []string {
	flags := []string{"-buildvcs=false"}
	for _, t := range t.set.Trees {
		env, _ := t.Go(ctx, "env", "GOVERSION", "GOFLAGS")
		release, own, _ := strings.Cut(env, "\n")
		release, _, _ = strings.Cut(release, " ")
		if version.Compare(release, "go1.25") < 0 || strings.Contains(own, "-ldflags") {
			return flags // that linker lacks the flag, or it would displace the user's
		}
	}
	return append(flags, "-ldflags=-funcalign=64")
}

// A Package is what "go list" says of one.
type Package struct {
	ImportPath, Dir, ForTest         string
	Standard                         bool
	Match, Deps                      []string
	GoFiles, CgoFiles, EmbedFiles    []string
	SFiles, CFiles, CXXFiles, HFiles []string
	TestGoFiles, XTestGoFiles        []string
	InvalidGoFiles                   []string
	TestEmbedFiles, XTestEmbedFiles  []string
	Error                            *struct{ Err string }
}

// packageFields spares go list the rest, some of which are slow to work out.
const packageFields = "ImportPath,Dir,ForTest,Standard,Match,Deps,GoFiles,CgoFiles,EmbedFiles," +
	"SFiles,CFiles,CXXFiles,HFiles," +
	"TestGoFiles,XTestGoFiles,TestEmbedFiles,XTestEmbedFiles,InvalidGoFiles,Error"

// List returns the packages that "go list" makes of args, and all that they import, by
// import path. It fails if one would come from the working tree.
func (t *Tree) List(ctx context.Context, args ...string) (map[string]*Package, error) {
	text, err := t.Go(ctx, append([]string{"list", "-e", "-deps", "-buildvcs=false", "-json=" + packageFields}, args...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the packages in %s: %w", t.Name, err)
	}
	cache, _ := t.Go(ctx, "env", "GOMODCACHE")
	packages := map[string]*Package{}
	t.Own = map[string]string{}
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages[p.ImportPath] = &p
		if _, cached := Within(cache, p.Dir); cached || p.Standard {
			continue // CI often keeps the cache in the working tree
		}
		path, _, _ := strings.Cut(p.ImportPath, " ") // a package built for a test has that test in brackets
		if err := t.own("an absolute replace or use line for "+path+"; make that path relative", p.Dir); err != nil {
			return nil, err
		}
		if _, ok := Within(t.Root, p.Dir); ok {
			t.Own[path] = p.Dir
		}
	}
	return packages, nil
}

// Build builds the program pkg, as named from the current directory. It leaves out
// paths, so that the same code is the same binary.
func (t *Tree) Build(ctx context.Context, pkg string) (string, error) {
	if err := CheckPatterns(pkg); err != nil {
		return "", err
	}
	program := t.Program("subject")
	// The build mode makes an error of a package that is not a program.
	build := []string{"build", "-buildmode=exe", "-trimpath", "-o", program}
	if _, err := t.Go(ctx, slices.Concat(build, t.BuildFlags(ctx), []string{pkg})...); err != nil {
		return "", &BuildError{t, fmt.Errorf("cannot build %s in %s: %w", pkg, t.Name, err)}
	}
	listed, err := t.List(ctx, pkg)
	return program, cmp.Or(err, t.CheckGenerated(slices.Collect(maps.Values(listed))))
}

// Program returns where to build a program, whose name may begin with folders.
func (t *Tree) Program(name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(t.Scratch, name)
}

// CheckPatterns refuses what cannot name a package in each copy.
func CheckPatterns(patterns ...string) error {
	for _, pkg := range patterns {
		if filepath.IsAbs(pkg) { // it would name the working tree's code on both sides
			return fmt.Errorf("%s is an absolute path; name the package from the current directory, as in ./cmd/subject", pkg)
		}
		if strings.HasPrefix(pkg, "-") {
			return fmt.Errorf("%s is not a package; flags for the go command go in GOFLAGS", pkg)
		}
	}
	return nil
}

// EnterModuleOf moves every copy's Dir to the module that holds the package pkg in the
// last copy, and reports whether one does. The current directory's module is tried first.
func (s *Set) EnterModuleOf(ctx context.Context, pkg string) bool {
	last := s.Trees[len(s.Trees)-1]
	dirs := []string{last.Dir}
	_ = walk(last.Root, func(path string, d fs.DirEntry) error {
		if d.Name() == "go.mod" {
			dirs = append(dirs, filepath.Dir(path))
		}
		return nil
	})
	for _, dir := range dirs {
		list := last.Command(ctx, dir, "go", "list", "-find", "-buildvcs=false", "-f", "{{if .Module.Main}}{{.Module.Dir}}{{end}}", "--", pkg)
		module, _ := output(list)
		if name, ok := Within(last.Root, module); ok {
			for _, t := range s.Trees {
				t.Dir = filepath.Join(t.Root, name)
			}
			return true
		}
	}
	return false
}
