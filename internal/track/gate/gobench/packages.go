package gobench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
)

// list finds the flags and packages of both sides.
func (s *Suite) list(ctx context.Context, trees []*checkout.Tree) error {
	if err := checkout.CheckPatterns(s.Packages...); err != nil {
		return err
	}
	for i, t := range slices.Backward(trees) { // the head's errors are the ones that can be mended
		goflags, _ := t.Go(ctx, "env", "GOFLAGS") // if go cannot run, List says so
		flags, err := parseFlags(goflags, s.Flags)
		if err != nil {
			return err
		}
		flags.build = append(t.BuildFlags(ctx), flags.build...)
		listed, err := t.List(ctx, slices.Concat([]string{"-test"}, flags.build, s.Packages)...)
		if err != nil {
			return err
		}
		s.sides[i] = side{t, flags, listed}
	}
	return nil
}

// A testPackage is a package with benchmarks on either side.
type testPackage struct {
	*Suite
	path     string              // the import path in the head, if it is there
	listed   [2]checkout.Package // with only its Dir on a side that lacks it
	funcs    []string            // the benchmark functions to judge
	later    []string            // those after them, which are another shard's
	binaries [2]*binary          // nil on a side that lacks or cannot build its tests
	order    []string            // the benchmarks that the head runs
	readTime time.Duration       // of the first reading of both sides

	lent      []string // the head's test files and test data that the base now has
	takenBack []string // those that it could not use
	ownErr    error    // why the base does not build with its own
	ownNames  []string // the benchmarks that the base runs with its own
	broken    bool     // the head does not build
	unbuilt   bool     // the base does not build
}

// in reports whether a side had the package before any files were lent.
func (p *testPackage) in(side int) bool { return p.listed[side].ImportPath != "" }

// choosePackages keeps the packages that have a benchmark to time in this shard.
func (s *Suite) choosePackages(changed []string) error {
	all, err := s.matchPackages()
	if err != nil {
		return err
	}
	total := 0
	s.reaching = map[*checkout.Package]bool{}
	for _, p := range all {
		if err := s.sides[head].CheckGenerated(p.dependencies()); err != nil {
			return err
		}
		// Gating no change at all is how one tries for false alarms.
		if len(changed) == 0 || p.reached(changed) {
			s.packages = append(s.packages, p)
			total += len(p.funcs)
		} else {
			s.NotReached = append(s.NotReached, p.path)
		}
	}
	if s.Shard == nil || total == 0 {
		return nil
	}

	// A benchmark is run after the earlier ones of its package whichever shard judges
	// them, so each shard takes a stretch of the list, and few packages are shared.
	place := 0
	for _, p := range s.packages {
		funcs := p.funcs
		p.funcs = nil
		for _, name := range funcs {
			if shard := 1 + place*s.Shard.Count/total; shard == s.Shard.Index {
				p.funcs = append(p.funcs, name)
			} else if shard > s.Shard.Index {
				p.later = append(p.later, name)
			}
			place++
		}
	}
	if s.packages = slices.DeleteFunc(s.packages, func(p *testPackage) bool { return p.funcs == nil }); len(s.packages) == 0 {
		s.Excuse = fmt.Sprintf("shard %s was given no benchmark", s.Shard)
	}
	return nil
}

// subPatterns matches the parts of a pattern that are for sub-benchmarks.
var subPatterns = regexp.MustCompile(`/[^|]*`)

// matchPackages pairs off the packages that were named, and returns those whose source
// has a benchmark that the pattern may select. It spares building all other tests.
func (s *Suite) matchPackages() (all []*testPackage, err error) {
	byDir, found := map[string]*testPackage{}, map[string]bool{}
	for i, side := range s.sides {
		for _, l := range side.listed {
			if l.Match == nil || l.ForTest != "" || l.Error != nil && slices.Concat(l.GoFiles, l.TestGoFiles, l.XTestGoFiles, l.InvalidGoFiles) == nil {
				continue
			}
			for _, pattern := range l.Match {
				found[filepath.Clean(pattern)] = true
			}
			// A folder is the same on both sides even if the module has been renamed.
			dir, _ := checkout.Within(side.Root, l.Dir)
			dir = cmp.Or(dir, l.ImportPath)
			p := byDir[dir]
			if p == nil {
				p = &testPackage{Suite: s}
				p.listed[1-i].Dir = filepath.Join(s.sides[1-i].Root, dir)
				byDir[dir] = p
			}
			p.listed[i], p.path = *l, l.ImportPath
		}
	}
	for _, pattern := range s.Packages {
		if !found[filepath.Clean(pattern)] {
			return nil, fmt.Errorf("neither side has a Go package %s; name packages as for go test, from within their module", pattern)
		}
	}

	// The binary has the last word, on a pattern that cannot be cut short or is not valid.
	topLevel, invalid := regexp.Compile(strings.ReplaceAll(subPatterns.ReplaceAllString(s.Pattern, ""), " ", "_"))
	s.namesakes = map[string]int{}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		p := byDir[dir]
		inHead := p.source(head).benchmarks
		for i, name := range append(inHead, p.source(base).benchmarks...) {
			switch {
			case invalid == nil && !topLevel.MatchString(name):
			case !slices.Contains(p.funcs, name):
				p.funcs = append(p.funcs, name)
				s.namesakes[name]++
			case i < len(inHead):
				return nil, fmt.Errorf("the tests of %s declare %s twice, so its results cannot be told apart; rename one", p.path, name)
			}
		}
		if p.funcs != nil {
			all = append(all, p)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("no benchmark in %s matches %q on either side", strings.Join(s.Packages, " "), s.Pattern)
	}
	return all, nil
}

// has reports whether a benchmark is this shard's to judge. No name is the package itself.
func (p *testPackage) has(name string) bool {
	return name == "" || slices.Contains(p.funcs, funcOf(name))
}

// label returns what to call a benchmark in the outcome.
func (p *testPackage) label(name string) string {
	label := cmp.Or(strings.TrimPrefix(name, "Benchmark"), name, p.path)
	if p.namesakes[funcOf(name)] > 1 {
		label += " (" + p.path + ")"
	}
	return label
}
