package cause

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/checkout"
)

// Code is the user's own source on one side.
type Code struct {
	Root     string
	dirs     map[string]string      // a package's folder, from Root, by each name that a profile may give it
	declared map[string][]*function // by folder, once it has been read
}

// NewCode returns the code under root. packages has its folders, by import path.
func NewCode(root string, packages map[string]string) *Code {
	c := &Code{root, map[string]string{}, map[string][]*function{}}
	for pkg, dir := range packages {
		name, _ := checkout.Within(root, dir)
		if name = filepath.ToSlash(name); !slices.Contains(strings.Split(name, "/"), "vendor") {
			c.dirs[pkg], c.dirs[filepath.ToSlash(dir)] = name, name
		}
	}
	return c
}

// A function is a top-level declaration, with any closures in it.
type function struct {
	checkout.Declaration
	id
	file string // without its folder
}

// An id names a function on both sides.
type id struct{ dir, name string }

// moduleVersion is what -trimpath puts in the file names of a replaced module.
var moduleVersion = regexp.MustCompile(`@v[^/]*`)

// at returns the function and the text of the line at a profile's frame, or nil if that is not the user's.
func (c *Code) at(frame pprof.Line) (*function, string) {
	file, line := frame.Function.Filename, int(frame.Line)
	dir := cmp.Or(c.dirs[path.Dir(file)], c.dirs[moduleVersion.ReplaceAllString(path.Dir(file), "")])
	for _, f := range c.functions(dir) {
		if f.First <= line && line < f.First+len(f.Lines) && f.file == path.Base(file) {
			return f, f.Lines[line-f.First]
		}
	}
	// Under a line directive, as a generated parser has, only the name is true.
	if m := symbol.FindStringSubmatch(frame.Function.Name); m != nil {
		for _, f := range c.functions(c.dirs[m[1]]) {
			if strings.HasPrefix(m[2]+".", f.Name+".") && (f.IsFunc || strings.Contains(f.Name, ".")) {
				return f, f.Lines[0]
			}
		}
	}
	return nil, ""
}

// symbol splits a function's name after its package's import path.
var symbol = regexp.MustCompile(`^((?:[^[]*/)?[^.]*)\.(.*)`)

// lacks reports whether f, of the other side, is missing here or written otherwise.
// Several functions have its name if they are for different platforms. If none has,
// it may only have been renamed.
func (c *Code) lacks(f *function) bool {
	here := c.functions(f.dir)
	named := slices.ContainsFunc(here, func(g *function) bool { return g.id == f.id })
	return !slices.ContainsFunc(here, func(g *function) bool { return (g.id == f.id || !named) && g.nameless() == f.nameless() })
}

func (f *function) nameless() string {
	return strings.ReplaceAll(f.Text(), " "+f.Name[strings.LastIndex(f.Name, ".")+1:]+" ", " ")
}

func (c *Code) functions(dir string) []*function {
	if _, read := c.declared[dir]; !read && dir != "" {
		c.declared[dir] = nil
		entries, _ := os.ReadDir(filepath.Join(c.Root, dir)) // the other side may alone have it
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), ".go") {
				for _, d := range checkout.Declarations(filepath.Join(c.Root, dir, e.Name())) {
					c.declared[dir] = append(c.declared[dir], &function{d, id{dir, d.Package + "." + d.Name}, e.Name()})
				}
			}
		}
	}
	return c.declared[dir]
}
