package checkout

import (
	"context"
	"fmt"
	"go/version"
	"io/fs"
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

// Packages returns the folders, by import path, of the copy's own packages that go into
// what "go list" makes of args. It fails if a package would come from the working tree.
func (t *Tree) Packages(ctx context.Context, args ...string) (map[string]string, error) {
	list := []string{"list", "-e", "-deps", "-buildvcs=false", "-f", "{{if not .Standard}}{{.ImportPath}}\t{{.Dir}}{{end}}"}
	text, err := t.Go(ctx, append(list, args...)...)
	if err != nil {
		return nil, &BuildError{t, fmt.Errorf("cannot list the packages %s: %w", t.Where, err)}
	}
	cache, err := t.Go(ctx, "env", "GOMODCACHE")
	if err != nil {
		return nil, err
	}
	dirs := map[string]string{}
	for line := range strings.Lines(text) {
		pkg, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		pkg, _, _ = strings.Cut(pkg, " ") // a package built for a test has that test in brackets
		if _, ok := Within(cache, dir); ok {
			continue // CI often keeps the cache in the working tree
		}
		if err := t.own(dir, "an absolute replace or use line for "+pkg, "make that path relative"); err != nil {
			return nil, err
		}
		if _, ok := Within(t.Root, dir); ok {
			dirs[pkg] = dir
		}
	}
	return dirs, nil
}

// Build builds the program pkg, as named from the current directory. It leaves out
// paths, so that the same code is the same binary.
func (t *Tree) Build(ctx context.Context, pkg string) (string, error) {
	if err := CheckPattern(pkg); err != nil {
		return "", err
	}
	if _, err := t.Packages(ctx, pkg); err != nil {
		return "", err
	}
	program := filepath.Join(t.Scratch, "subject")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	// The build mode makes an error of a package that is not a program.
	build := []string{"build", "-buildmode=exe", "-trimpath", "-o", program}
	if _, err := t.Go(ctx, slices.Concat(build, t.BuildFlags(ctx), []string{pkg})...); err != nil {
		return "", &BuildError{t, fmt.Errorf("cannot build %s %s: %w", pkg, t.Where, err)}
	}
	return program, nil
}

// CheckPattern refuses what cannot name a package in each copy.
func CheckPattern(pkg string) error {
	if filepath.IsAbs(pkg) { // it would name the working tree's code on both sides
		return fmt.Errorf("%s is an absolute path; name the package from the current directory, as in ./cmd/subject", pkg)
	}
	if strings.HasPrefix(pkg, "-") {
		return fmt.Errorf("%s is not a package; flags for the go command go in GOFLAGS", pkg)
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
