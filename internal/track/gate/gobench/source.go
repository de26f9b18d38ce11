package gobench

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/checkout"
)

// A source is what a package's test files declare.
type source struct {
	benchmarks []string          // in the order that they are run
	text       map[string]string // by name; methods go with their type
}

var (
	benchmarkName = regexp.MustCompile(`^Benchmark(\P{Ll}|$)`)
	identifier    = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
)

// source reads the test files that one side now has, which in the base may be the head's.
func (p *testPackage) source(side int) source {
	var names []string
	for _, l := range slices.Backward(p.listed[side:]) {
		for _, name := range slices.Concat(l.TestGoFiles, l.XTestGoFiles) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	s := source{text: map[string]string{}}
	for _, name := range names {
		for _, d := range checkout.Declarations(filepath.Join(p.listed[side].Dir, name)) {
			s.text[identifier.FindString(d.Name)] += d.Text()
			if d.IsFunc && benchmarkName.MatchString(d.Name) {
				s.benchmarks = append(s.benchmarks, d.Name)
			}
		}
	}
	return s
}

// differs reports whether a benchmark function, or anything that it uses in the test
// files, is written differently in two sources. It goes by names, and so errs towards yes.
func (s source) differs(other source, benchmark string) bool {
	seen := map[string]bool{"_": true}
	for names := []string{benchmark, "TestMain", "init"}; len(names) > 0; names = names[1:] {
		if name := names[0]; !seen[name] {
			if s.text[name] != other.text[name] {
				return true
			}
			seen[name] = true
			names = append(names, identifier.FindAllString(s.text[name], -1)...)
		}
	}
	return false
}
