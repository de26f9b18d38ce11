package checkout

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Test is the test binary of a package.
type Test struct {
	Package string // its import path
	// Key is the same on both sides, even if the module has been renamed.
	Key     string
	Dir     string // the package's folder, where go test would run it
	Program string
}

// A listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Error                     *struct{ Err string }
}

// BuildBenchmarks builds the tests of those packages among patterns that have
// benchmarks. absent has the patterns that name no package, which
// is no error because the other side may have it.
//
// Paths are not trimmed, since a benchmark may find its data by runtime.Caller.
func (t *Tree) BuildBenchmarks(ctx context.Context, patterns []string) (tests []Test, absent []string, err error) {
	for _, pattern := range patterns {
		if err := CheckPattern(pattern); err != nil {
			return nil, nil, err
		}
	}
	text, err := t.Go(ctx, append([]string{"list", "-e", "-buildvcs=false", "-json"}, patterns...)...)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot list the packages %s: %w", t.Where, err)
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, nil, err
		}
		if !p.hasBenchmarks() {
			if p.Error != nil && slices.Contains(patterns, p.ImportPath) {
				absent = append(absent, p.ImportPath)
			}
			continue
		}
		test := Test{Package: p.ImportPath, Key: p.ImportPath, Dir: p.Dir}
		if below, err := filepath.Rel(t.Root, p.Dir); err == nil && filepath.IsLocal(below) {
			test.Key = "./" + filepath.ToSlash(below)
		}
		// A binary's name should end as go test's does: some code looks for that.
		name := filepath.Join(strconv.Itoa(len(tests)), filepath.Base(p.ImportPath)+".test")
		test.Program = filepath.Join(t.Scratch, name)
		if _, err := t.Go(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", test.Program}, t.BuildFlags(ctx), []string{p.ImportPath})...); err != nil {
			return nil, nil, fmt.Errorf("cannot build %s %s: %w", p.ImportPath, t.Where, err)
		}
		tests = append(tests, test)
	}
	return tests, absent, nil
}

// hasBenchmarks errs only towards yes. It spares the building of every other test.
func (p listed) hasBenchmarks() bool {
	return slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(file string) bool {
		source, err := os.ReadFile(filepath.Join(p.Dir, file))
		return err != nil || bytes.Contains(source, []byte("Benchmark"))
	})
}
