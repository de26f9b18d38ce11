package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// borrowed is the time of a file that git ignores, for as long as a copy has the working
// tree's. It is older than any source, so that make in --setup builds the file again.
var borrowed = time.Date(1990, 1, 1, 0, 0, 0, 0, time.UTC)

// borrow gives the copy a file that git ignores, unless it has one of its own.
func (t *Tree) borrow(name string) error {
	to := filepath.Join(t.Root, name)
	if exists(to) {
		return nil
	}
	err := t.CopyFrom(t.set.root, name)
	if info, _ := os.Lstat(to); err == nil && info != nil && info.Mode().IsRegular() {
		return os.Chtimes(to, borrowed, borrowed)
	}
	return err
}

func isBorrowed(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Equal(borrowed)
}

// CheckGenerated takes all the packages of one program. It fails if the first copy would
// build them from a file that is still the working tree's, and that may have been generated
// from something that changed, or by it. That copy would be running the head's code.
func (t *Tree) CheckGenerated(packages []*Package) error {
	first, last := t.set.Trees[0], t.set.Trees[len(t.set.Trees)-1]
	var generated []string
	built := map[string]bool{}
	for _, p := range packages {
		if dir, ok := Within(t.Root, p.Dir); ok {
			for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.EmbedFiles, p.SFiles, p.CFiles, p.CXXFiles, p.HFiles) {
				name = filepath.Join(dir, name)
				if built[name] = true; isBorrowed(filepath.Join(first.Root, name)) && !strings.HasSuffix(name, "_test.go") {
					generated = append(generated, name)
				}
			}
		}
	}
	if generated == nil {
		return nil
	}
	for _, name := range t.set.changed {
		harmless := strings.HasSuffix(name, "_test.go") ||
			strings.HasSuffix(name, ".go") && built[name] && first.outline(name) == last.outline(name)
		if !harmless {
			return fmt.Errorf("every side would have the working tree's %s, which git ignores and the change to %s may affect; "+
				"have --setup make it in each copy, as with 'go generate ./...' or 'go mod vendor', or copy it there if no change can",
				slices.Min(generated), name)
		}
	}
	return nil
}

var directive = regexp.MustCompile(`(?m)^\s*//(?:\S| \+).*`)

// outline returns what a generator usually reads of a Go file: all but its functions and prose.
func (t *Tree) outline(name string) string {
	path := filepath.Join(t.Root, name)
	source, _ := os.ReadFile(path) // a file that one side lacks is empty there
	parts := directive.FindAllString(string(source), -1)
	for _, d := range Declarations(path) {
		if !strings.HasPrefix(d.Text(), "func ") {
			parts = append(parts, d.Text())
		}
	}
	return strings.Join(parts, "\n")
}
