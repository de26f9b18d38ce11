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
	"slices"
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
		path := filepath.Join(s.sides[head].Root, name)
		fromHere, _ := filepath.Rel(s.sides[head].Dir, path) // the module may itself be test data
		if (strings.HasSuffix(name, "_test.go") || inTestdata(fromHere) || embedded[name]) && !code[name] && !checkout.IsProgram(path) {
			tests = append(tests, name)
		}
	}
	return tests
}

// lend puts the head's version of some files into the base, which keeps its own aside.
func (s *Suite) lend(names []string) (err error) {
	to := s.sides[base]
	for _, name := range names {
		err = cmp.Or(err, move(name, to.Root, to.aside()))
	}
	for _, name := range names {
		err = cmp.Or(err, to.CopyFrom(s.sides[head].Root, name))
	}
	return err
}

// takeBack returns some of the files lent to the package to the base's own version.
func (p *testPackage) takeBack(names []string) error {
	p.noteTakenBack(names)
	return p.sides[base].restore(names)
}

func (p *testPackage) noteTakenBack(names []string) {
	p.lent = slices.DeleteFunc(slices.Clone(p.lent), func(name string) bool { return slices.Contains(names, name) })
	p.takenBack = append(p.takenBack, names...)
}

func (s side) restore(names []string) (err error) {
	for _, name := range names {
		if !checkout.BehindLink(s.Root, name) {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(s.Root, name)))
		}
	}
	for _, name := range names { // only now, since one name may be the folder of another
		err = cmp.Or(err, move(name, s.aside(), s.Root))
	}
	return err
}

// trySharedData takes all test data back from every package, if a benchmark fails in the
// base even with its package's own files. No file says who reads it.
func (s *Suite) trySharedData(ctx context.Context, tests []string) (err error) {
	data := slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return !isData(name) })
	for _, p := range s.packages {
		fails := func() bool { return err == nil && slices.ContainsFunc(p.ownNames, p.tryBase(ctx).failedIn) }
		if !slices.ContainsFunc(data, func(name string) bool { return !p.owns(name) }) || !fails() {
			continue
		}
		if err = cmp.Or(p.takeBack(p.lent), p.buildLent(ctx)); !fails() {
			continue
		}
		for _, q := range s.packages {
			data = slices.DeleteFunc(data, func(name string) bool { return slices.Contains(q.takenBack, name) })
		}
		err = s.sides[base].restore(data)
		for _, q := range s.packages {
			q.noteTakenBack(data)
			err = cmp.Or(err, q.buildLent(ctx)) // it may embed some
		}
		break
	}
	return err
}

func (s side) aside() string { return filepath.Join(s.Scratch, "own") }

// move moves a file, if it exists, from below one folder to below another. It follows no link.
func move(name, from, to string) error {
	source, target := filepath.Join(from, name), filepath.Join(to, name)
	if _, err := os.Lstat(source); err != nil || checkout.BehindLink(from, name) || checkout.BehindLink(to, name) {
		return nil
	}
	err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o777), os.Rename(source, target))
	// A benchmark that has a case for each folder of its data must not find an empty one.
	for dir := filepath.Dir(name); inTestdata(dir) && os.Remove(filepath.Join(from, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

// build builds one side's test binary from its files as they now stand, if it has tests.
// It returns the compiler's complaint apart from an error that ends the gate.
func (p *testPackage) build(ctx context.Context, i int) (complaint, err error) {
	s, pkg := p.sides[i], cmp.Or(p.listed[i].ImportPath, p.path)
	// The name ends as go test's does, since some code looks for that.
	program := s.Program(fmt.Sprintf("tests/%d/%s.test", slices.Index(p.packages, p), path.Base(pkg)))
	p.binaries[i] = nil
	_ = os.Remove(program)
	// Paths are not trimmed, since a benchmark may find its data by runtime.Caller.
	_, complaint = s.Go(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", program}, s.flags.build, []string{pkg})...)
	info, err := buildinfo.ReadFile(program)
	if errors.Is(err, fs.ErrNotExist) || complaint != nil {
		return complaint, ctx.Err()
	}
	if kind := host.InstrumentedBy(info); kind != "" { // its timings would mean nothing
		return nil, fmt.Errorf("refusing to time a %s build; take -race and -cover out of the flags and GOFLAGS", kind)
	}
	p.binaries[i] = &binary{side: s, pkg: p, program: program, dir: p.listed[i].Dir}
	return nil, nil
}

// buildOwn builds the head. If the base is about to be lent other tests, it first
// finds which benchmarks it runs with its own.
func (p *testPackage) buildOwn(ctx context.Context, tests []string) (err error) {
	if p.in(head) {
		complaint, err := p.build(ctx, head)
		if p.broken = complaint != nil; p.broken {
			p.Fail("cannot build %s in %s: %v", p.path, p.sides[head].Name, complaint)
		}
		if p.broken || err != nil {
			return err
		}
	}

	anyData := false
	for _, name := range tests {
		anyData = anyData || isData(name)
		if p.owns(name) {
			p.lent = append(p.lent, name)
		}
	}
	if !p.in(base) || p.lent == nil && !anyData {
		return nil
	}
	p.ownErr, err = p.build(ctx, base)
	p.ownNames = p.tryBase(ctx).names
	return err
}

// tryBase finds which benchmarks the base can run, as quickly as it can.
func (p *testPackage) tryBase(ctx context.Context) transcript {
	if t := p.binaries[base].read(ctx, "1x"); t.failures == nil {
		return t
	}
	return p.binaries[base].read(ctx, "") // one iteration may be too few
}

// isData tells test data from test files.
func isData(name string) bool { return !strings.HasSuffix(name, "_test.go") || inTestdata(name) }

// owns reports whether a test file or test data is the package's.
func (p *testPackage) owns(name string) bool {
	l := p.listed[head]
	name, below := checkout.Within(l.Dir, filepath.Join(p.sides[head].Root, name))
	name = filepath.ToSlash(name)
	return below && (!strings.Contains(name, "/") || strings.HasPrefix(name, "testdata/") ||
		slices.Contains(slices.Concat(l.TestEmbedFiles, l.XTestEmbedFiles), name))
}

// buildLent builds the base with as many of the head's test files as it can. A new test
// of a new function must not cost the benchmarks in the file beside it their comparison.
func (p *testPackage) buildLent(ctx context.Context) error {
	if p.binaries[head] == nil && p.lent != nil {
		p.binaries[base] = nil // the change removed the tests
		return nil
	}
	complaint, err := p.build(ctx, base)
	switch {
	case err != nil, !p.in(base):
	case complaint == nil && p.ownErr != nil:
		p.Warn("%s builds in the base only with the head's test files, so any benchmark that the change removed or skips goes unseen: %s",
			p.path, brief(p.ownErr.Error()))
	case complaint == nil:
	case len(p.lent) == 0:
		p.unbuilt = true
		p.LeaveOut("%s is not compared, since it does not build in the base: %s", p.path, brief(complaint.Error()))
	default:
		named := blamedFile.FindAllString(complaint.Error(), -1)
		blamed := slices.DeleteFunc(slices.Clone(p.lent), func(name string) bool { return !slices.Contains(named, filepath.Base(name)+":") })
		if len(blamed) == 0 {
			blamed = p.lent
		}
		return cmp.Or(p.takeBack(blamed), p.buildLent(ctx))
	}
	return err
}

var blamedFile = regexp.MustCompile(`[^\s/\\]+_test\.go:`)

// warnOfDifferences says which benchmarks are not the same on both sides, if the base
// had to take back any of its own test files.
func (p *testPackage) warnOfDifferences(benchmarks []*Benchmark) {
	if p.takenBack == nil {
		return
	}
	var differ []string
	before, after := p.source(base), p.source(head)
	for _, b := range benchmarks {
		if name := funcOf(b.name); slices.ContainsFunc(p.takenBack, isData) || after.differs(before, name) {
			differ = append(differ, p.label(name))
		}
	}
	if differ != nil {
		p.Warn("the base cannot use the head's %s, and keeps what it had, so these benchmarks differ between the sides: %s",
			render.Join(p.takenBack, 3), strings.Join(slices.Compact(differ), ", "))
	}
}
