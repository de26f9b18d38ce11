package gobench

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/checkout"
)

// reached reports whether the change may affect the package's benchmarks. It says no only
// if the environments are the same, the change is all in Go files that are not built into
// the package's tests, and those show no way to get at other files.
func (p *testPackage) reached(changed []string) bool {
	s := p.sides[head]
	if !p.in(base) || !p.in(head) || !slices.Equal(s.Side.Env, p.sides[base].Side.Env) {
		return true
	}
	inputs := map[string]bool{} // folders, and files that lie elsewhere
	for _, l := range p.dependencies() {
		if l.Error != nil || p.reachesOut(l) {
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

// dependencies returns what the head's tests are built from. Their main package is left
// out, since it imports os/exec for fuzzing.
func (p *testPackage) dependencies() (all []*checkout.Package) {
	listed, forTest := p.sides[head].listed, " ["+p.path+".test]"
	for _, path := range []string{p.path, p.path + forTest, p.path + "_test" + forTest} {
		if l := listed[path]; l != nil {
			all = append(all, l)
			for _, path := range l.Deps {
				all = append(all, cmp.Or(listed[path], unlisted))
			}
		}
	}
	return all
}

var unlisted = &checkout.Package{Error: &struct{ Err string }{"go list left it out"}}

var (
	startsProgram = regexp.MustCompile(`StartProcess|ForkExec`)
	// namesSource finds a string that ends in .go, or that leads to the folder above.
	namesSource = regexp.MustCompile("\\.go[\"`]|[\"`/]\\.\\.[\"`/]")
)

// reachesOut reports whether a package's own code could run or load another program, which
// might be built from anything, or shows a sign of reading Go source as data.
func (s *Suite) reachesOut(l *checkout.Package) bool {
	if l.Standard {
		return slices.Contains([]string{"os/exec", "plugin", "go/parser"}, l.ImportPath)
	}
	if _, known := s.reaching[l]; !known {
		_, own := checkout.Within(s.sides[head].Root, l.Dir) // a library cannot know the repository's files
		s.reaching[l] = l.CgoFiles != nil || slices.ContainsFunc(l.GoFiles, func(name string) bool {
			source, err := os.ReadFile(filepath.Join(l.Dir, name))
			return err != nil || startsProgram.Match(source) || own && namesSource.Match(source)
		})
	}
	return s.reaching[l]
}

func inTestdata(name string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "testdata")
}
