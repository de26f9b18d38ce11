package gobench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/checkout"
)

// A listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Dir, ForTest        string
	Standard                        bool
	Match, Deps                     []string
	GoFiles, CgoFiles, EmbedFiles   []string
	TestGoFiles, XTestGoFiles       []string
	TestEmbedFiles, XTestEmbedFiles []string
	Error                           *struct{ Err string }

	startsPrograms *bool // once known
}

// listedFields spares go list the rest, some of which are slow to work out.
const listedFields = "ImportPath,Dir,ForTest,Standard,Match,Deps,GoFiles,CgoFiles,EmbedFiles," +
	"TestGoFiles,XTestGoFiles,TestEmbedFiles,XTestEmbedFiles,Error"

// list finds the side's flags and packages.
func (s *side) list(ctx context.Context, opts Options) error {
	for _, pattern := range opts.Packages {
		if err := checkout.CheckPattern(pattern); err != nil {
			return err
		}
	}
	goflags, err := s.Go(ctx, "env", "GOFLAGS")
	if err != nil {
		return fmt.Errorf("cannot run go %s: %w", s.Where, err)
	}
	if s.flags, err = parseFlags(goflags, opts.Flags); err != nil {
		return err
	}
	s.flags.build = append(s.BuildFlags(ctx), s.flags.build...)

	args := slices.Concat([]string{"-test"}, s.flags.build, opts.Packages)
	text, err := s.Go(ctx, append([]string{"list", "-e", "-deps", "-json=" + listedFields}, args...)...)
	if err != nil {
		return fmt.Errorf("cannot list the packages %s: %w", s.Where, err)
	}
	s.listed = map[string]*listed{}
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return err
		}
		s.listed[p.ImportPath] = &p
	}
	_, err = s.Packages(ctx, args...) // which refuses any that would come from the working tree
	return err
}

// A testPackage is a package with benchmarks on either side.
type testPackage struct {
	*Suite
	path     string        // the import path in the head, if it is there
	listed   [2]*listed    // nil on a side that lacks it
	funcs    []string      // the benchmark functions to judge
	later    []string      // those after them, which are another shard's
	binaries [2]*binary    // nil on a side that lacks or cannot build its tests
	order    []string      // the benchmarks that the head runs
	readTime time.Duration // of the first reading of both sides

	lent      []string // the head's test files and test data that the base now has
	takenBack []string // those that it could not use
	ownErr    error    // why the base does not build with its own
	ownNames  []string // the benchmarks that the base runs with its own
	broken    bool     // the head does not build
	unbuilt   bool     // the base does not build

	namesakes map[string]int // how many of the suite's packages have each benchmark function
}

// choosePackages keeps the packages that have a benchmark to time in this shard.
func (s *Suite) choosePackages(changed []string) error {
	all, err := s.matchPackages()
	if err != nil {
		return err
	}
	total := 0
	for _, p := range all {
		// Gating no change at all is how one tries for false alarms.
		if len(changed) == 0 || p.reached(changed) {
			s.packages = append(s.packages, p)
			total += len(p.funcs)
		} else {
			s.outcome.NotReached = append(s.outcome.NotReached, p.path)
		}
	}
	if s.opts.Shards == 0 || total == 0 {
		return nil
	}

	// A benchmark is run after the earlier ones of its package whichever shard judges
	// them, so each shard takes a stretch of the list, and few packages are shared.
	end := func(shard int) int { return (total*shard + s.opts.Shards - 1) / s.opts.Shards }
	from, to := end(s.opts.Shard-1), end(s.opts.Shard)
	for _, p := range s.packages {
		n := len(p.funcs)
		i, j := min(max(from, 0), n), min(max(to, 0), n)
		p.funcs, p.later = p.funcs[i:j], p.funcs[j:]
		from, to = from-n, to-n
	}
	if s.packages = slices.DeleteFunc(s.packages, func(p *testPackage) bool { return len(p.funcs) == 0 }); len(s.packages) == 0 {
		s.outcome.Excuse = fmt.Sprintf("shard %d/%d was given no benchmark", s.opts.Shard, s.opts.Shards)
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
			if l.Match == nil || l.ForTest != "" || l.Error != nil && slices.Concat(l.GoFiles, l.TestGoFiles, l.XTestGoFiles) == nil {
				continue
			}
			for _, pattern := range l.Match {
				found[filepath.Clean(pattern)] = true
			}
			// A folder is the same on both sides even if the module has been renamed.
			dir, _ := checkout.Within(side.Root, l.Dir)
			dir = cmp.Or(dir, l.ImportPath)
			if byDir[dir] == nil {
				byDir[dir] = &testPackage{Suite: s}
			}
			byDir[dir].listed[i], byDir[dir].path = l, l.ImportPath
		}
	}
	for _, pattern := range s.opts.Packages {
		if !found[filepath.Clean(pattern)] {
			return nil, fmt.Errorf("neither side has a Go package %s; name packages as for go test, from within their module", pattern)
		}
	}

	// The binary has the last word, on a pattern that cannot be cut short or is not valid.
	topLevel, invalid := regexp.Compile(strings.ReplaceAll(subPatterns.ReplaceAllString(s.opts.Pattern, ""), " ", "_"))
	namesakes := map[string]int{}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		p := byDir[dir]
		p.namesakes = namesakes
		for _, l := range []*listed{p.listed[head], p.listed[base]} {
			for _, name := range readSource(l.testFiles()).benchmarks {
				if (invalid != nil || topLevel.MatchString(name)) && !slices.Contains(p.funcs, name) {
					p.funcs = append(p.funcs, name)
					namesakes[name]++
				}
			}
		}
		if p.funcs != nil {
			all = append(all, p)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("no benchmark in %s matches %q on either side", strings.Join(s.opts.Packages, " "), s.opts.Pattern)
	}
	return all, nil
}

// testFiles returns the paths of a package's test files, in the order that they are run.
func (l *listed) testFiles() (paths []string) {
	if l != nil {
		for _, name := range slices.Concat(l.TestGoFiles, l.XTestGoFiles) {
			paths = append(paths, filepath.Join(l.Dir, name))
		}
	}
	return paths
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

// reached reports whether the change may affect the package's benchmarks. It says no only
// on proof: the environments are the same, the change is all in Go files that are not built
// into its tests, and those start no other program, which might be built from anything.
func (p *testPackage) reached(changed []string) bool {
	s := p.sides[head]
	if p.listed[base] == nil || p.listed[head] == nil || !slices.Equal(s.Side.Env, p.sides[base].Side.Env) {
		return true
	}
	// The test's main package is left out, since it imports os/exec for fuzzing.
	var deps []string
	for _, path := range []string{p.path, p.path + " [" + p.path + ".test]", p.path + "_test [" + p.path + ".test]"} {
		if l := s.listed[path]; l != nil {
			deps = append(append(deps, path), l.Deps...)
		}
	}
	inputs := map[string]bool{} // folders, and files that lie elsewhere
	for _, path := range deps {
		l := s.listed[path]
		if l == nil || l.Error != nil || l.mayStartPrograms() {
			return true
		}
		if _, ok := checkout.Within(s.Root, l.Dir); ok {
			inputs[l.Dir] = true
			for _, name := range slices.Concat(l.GoFiles, l.EmbedFiles) {
				target, _ := filepath.EvalSymlinks(filepath.Join(l.Dir, name))
				inputs[target] = true
			}
		}
	}
	return slices.ContainsFunc(changed, func(name string) bool {
		path := filepath.Join(s.Root, name)
		switch {
		case filepath.Ext(name) != ".go", inTestdata(name), inputs[path]:
			return true
		case strings.HasSuffix(name, "_test.go"):
			return filepath.Dir(path) == p.listed[head].Dir
		}
		return inputs[filepath.Dir(path)]
	})
}

// mayStartPrograms reports whether a package's own code could run or load another program.
func (l *listed) mayStartPrograms() bool {
	if l.Standard {
		return l.ImportPath == "os/exec" || l.ImportPath == "plugin"
	}
	if l.startsPrograms == nil {
		l.startsPrograms = new(l.CgoFiles != nil || slices.ContainsFunc(l.GoFiles, func(name string) bool {
			source, err := os.ReadFile(filepath.Join(l.Dir, name))
			return err != nil || bytes.Contains(source, []byte("StartProcess")) || bytes.Contains(source, []byte("ForkExec"))
		}))
	}
	return *l.startsPrograms
}

func inTestdata(name string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "testdata")
}
