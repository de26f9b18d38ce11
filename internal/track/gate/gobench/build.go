package gobench

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/render"
)

// testFiles returns those of the changed files that are tests or test data. What is built
// into a package is neither, and nor is a program: that would be the head's on both sides.
func (s *Suite) testFiles(changed []string) (tests []string) {
	embedded, code := map[string]bool{}, map[string]bool{}
	for _, side := range s.sides {
		for _, l := range side.listed {
			if dir, ok := checkout.Within(side.Root, l.Dir); ok && l.ForTest == "" {
				for _, name := range slices.Concat(l.TestEmbedFiles, l.XTestEmbedFiles) {
					embedded[filepath.Join(dir, name)] = true
				}
				for _, name := range slices.Concat(l.GoFiles, l.CgoFiles, l.EmbedFiles) {
					code[filepath.Join(dir, name)] = true
				}
			}
		}
	}
	for _, name := range changed {
		name = filepath.FromSlash(name)
		path := filepath.Join(s.sides[head].Root, name)
		fromHere, _ := filepath.Rel(s.sides[head].Dir, path) // the module may itself be test data
		if (strings.HasSuffix(name, "_test.go") || inTestdata(fromHere) || embedded[name]) && !code[name] && !checkout.IsProgram(path) {
			tests = append(tests, name)
		}
	}
	return tests
}

// lend puts the head's version of some files into the base, which keeps its own aside.
func (s *Suite) lend(names []string) error {
	var errs []error
	for _, name := range names {
		errs = append(errs, move(name, s.sides[base].Root, s.sides[base].aside()))
	}
	for _, name := range names {
		errs = append(errs, copyFile(filepath.Join(s.sides[head].Root, name), filepath.Join(s.sides[base].Root, name)))
	}
	return errors.Join(errs...)
}

// takeBack returns some of the files lent to the package to the base's own version.
func (p *testPackage) takeBack(names []string) error {
	var errs []error
	s := p.sides[base]
	for _, name := range names {
		errs = append(errs, os.RemoveAll(filepath.Join(s.Root, name)), move(name, s.aside(), s.Root))
	}
	p.lent = slices.DeleteFunc(slices.Clone(p.lent), func(name string) bool { return slices.Contains(names, name) })
	p.takenBack = append(p.takenBack, names...)
	return errors.Join(errs...)
}

func (s *side) aside() string { return filepath.Join(s.Scratch, "own") }

// move moves a file, if it exists, from below one folder to below another.
func move(name, from, to string) error {
	if _, err := os.Lstat(filepath.Join(from, name)); err != nil {
		return nil
	}
	err := cmp.Or(os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o777), os.Rename(filepath.Join(from, name), filepath.Join(to, name)))
	// A benchmark that has a case for each folder of its data must not find an empty one.
	for dir := filepath.Dir(name); inTestdata(dir) && os.Remove(filepath.Join(from, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

// copyFile copies a file or a link, if it exists.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		return cmp.Or(err, os.Symlink(target, to))
	}
	data, err := os.ReadFile(from)
	return cmp.Or(err, os.WriteFile(to, data, info.Mode()))
}

// errInstrumented refuses a build whose timings would mean nothing.
var errInstrumented = errors.New("take -race and -cover out of the flags and GOFLAGS")

// build builds one side's test binary from its files as they now stand, if it has
// tests. Paths are not trimmed, since a benchmark may find its data by runtime.Caller.
func (p *testPackage) build(ctx context.Context, i int) error {
	s, l := p.sides[i], cmp.Or(p.listed[i], p.listed[head])
	// The name ends as go test's does, since some code looks for that.
	program := filepath.Join(s.Scratch, "tests", strconv.Itoa(slices.Index(p.packages, p)), path.Base(l.ImportPath)+".test")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	p.binaries[i] = nil
	_ = os.Remove(program)
	if _, err := s.Go(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", program}, s.flags.build, []string{l.ImportPath})...); err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(program)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if kind := host.InstrumentedBy(info); kind != "" {
		return fmt.Errorf("refusing to time a %s build; %w", kind, errInstrumented)
	}
	p.binaries[i] = &binary{side: s, pkg: p, program: program, dir: p.dir(i)}
	return nil
}

// dir returns the package's folder on one side, even if only the other has it.
func (p *testPackage) dir(i int) string {
	if p.listed[i] != nil {
		return p.listed[i].Dir
	}
	name, _ := filepath.Rel(p.sides[1-i].Root, p.listed[1-i].Dir)
	return filepath.Join(p.sides[i].Root, name)
}

// buildOwn builds the head. If the base is about to be lent other tests, it first
// finds which benchmarks it runs with its own.
func (p *testPackage) buildOwn(ctx context.Context, tests []string) error {
	if p.listed[head] != nil {
		err := p.build(ctx, head)
		if ctx.Err() != nil || errors.Is(err, errInstrumented) {
			return cmp.Or(ctx.Err(), err)
		}
		if p.broken = err != nil; p.broken {
			p.outcome.Failures = append(p.outcome.Failures, fmt.Sprintf("cannot build %s %s: %v", p.path, p.sides[head].Where, err))
			return nil
		}
	}

	anyData := false
	for _, name := range tests {
		isData := !strings.HasSuffix(name, "_test.go") || inTestdata(name)
		anyData = anyData || isData
		if below, ok := checkout.Within(p.dir(head), filepath.Join(p.sides[head].Root, name)); ok && p.owns(below) {
			p.lent = append(p.lent, name)
		}
	}
	if p.listed[base] == nil || p.lent == nil && !anyData {
		return nil
	}
	if err := p.build(ctx, base); err != nil {
		p.ownErr = err
		return nil
	}
	t := p.binaries[base].read(ctx, "1x")
	if t.failures != nil { // one iteration may be too few
		t = p.binaries[base].read(ctx, "")
	}
	p.ownNames = t.names
	return ctx.Err()
}

// owns reports whether a test file or test data, named from the package's folder, is
// the package's and not that of one below it.
func (p *testPackage) owns(name string) bool {
	name = filepath.ToSlash(name)
	l := cmp.Or(p.listed[head], p.listed[base])
	return !strings.Contains(name, "/") || strings.HasPrefix(name, "testdata/") || slices.Contains(slices.Concat(l.TestEmbedFiles, l.XTestEmbedFiles), name)
}

// buildLent builds the base with as many of the head's test files as it can. A new test
// of a new function must not cost the benchmarks in the file beside it their comparison.
func (p *testPackage) buildLent(ctx context.Context) error {
	if p.binaries[head] == nil && p.lent != nil {
		p.binaries[base] = nil // the change removed the tests
		return nil
	}
	for {
		err := p.build(ctx, base)
		switch {
		case ctx.Err() != nil || errors.Is(err, errInstrumented):
			return cmp.Or(ctx.Err(), err)
		case err == nil && p.ownErr != nil:
			p.warn("%s builds in the base only with the head's test files, so any benchmark that the change removed or skips goes unseen: %s", p.path, brief(p.ownErr.Error()))
			return nil
		case err == nil, p.listed[base] == nil:
			return nil
		case len(p.lent) == 0:
			p.unbuilt = true
			p.outcome.LeaveOut(fmt.Sprintf("%s is not compared, since it does not build in the base: %s", p.path, brief(err.Error())))
			return nil
		}
		blamed := slices.DeleteFunc(slices.Clone(p.lent), func(name string) bool {
			return !slices.Contains(blamedFile.FindAllString(err.Error(), -1), filepath.Base(name)+":")
		})
		if len(blamed) == 0 {
			blamed = p.lent
		}
		if err := p.takeBack(blamed); err != nil {
			return err
		}
	}
}

var blamedFile = regexp.MustCompile(`[^\s/\\]+_test\.go:`)

// warnOfDifferences says which benchmarks are not the same on both sides, if the base
// had to take back any of its own test files.
func (p *testPackage) warnOfDifferences(benchmarks []*Benchmark) {
	if p.takenBack == nil || benchmarks == nil {
		return
	}
	var inBase []string
	for _, path := range slices.Concat(p.listed[head].testFiles(), p.listed[base].testFiles()) {
		inBase = append(inBase, filepath.Join(p.dir(base), filepath.Base(path)))
	}
	var sources [2]source
	for side, paths := range [2][]string{inBase, p.listed[head].testFiles()} {
		slices.Sort(paths)
		sources[side] = readSource(slices.Compact(paths))
	}
	var differ []string
	data := slices.ContainsFunc(p.takenBack, func(name string) bool { return !strings.HasSuffix(name, "_test.go") })
	for _, b := range benchmarks {
		if data || sources[head].differs(sources[base], b.Func) {
			differ = append(differ, p.label(b.Func))
		}
	}
	cause := fmt.Sprintf("the base cannot use the head's %s, and keeps what it had", render.Join(p.takenBack, 3))
	if differ == nil {
		p.outcome.Notes = append(p.outcome.Notes, fmt.Sprintf("In %s, %s; no benchmark differs for that.", p.path, cause))
		return
	}
	p.warn("%s, so these benchmarks differ between the sides: %s", cause, strings.Join(slices.Compact(differ), ", "))
}

func (s *Suite) warn(format string, args ...any) {
	s.outcome.Warnings = append(s.outcome.Warnings, fmt.Sprintf(format, args...))
}
