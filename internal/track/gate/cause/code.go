package cause

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Code is the user's own source on one side.
type Code struct {
	root     string
	dirs     map[string]string      // a package's folder, from root, by each name that a profile may give it
	declared map[string][]*function // by folder, once it has been read
}

// NewCode returns the code under root. packages has its folders, by import path.
func NewCode(root string, packages map[string]string) *Code {
	c := &Code{root: root, dirs: map[string]string{}, declared: map[string][]*function{}}
	for pkg, dir := range packages {
		name, err := filepath.Rel(root, dir)
		if name = filepath.ToSlash(name); err == nil && !slices.Contains(strings.Split(name, "/"), "vendor") {
			c.dirs[pkg], c.dirs[filepath.ToSlash(dir)] = name, name
		}
	}
	return c
}

// A function is a top-level declaration, with any closures in it.
type function struct {
	id
	file  string // from the root
	first int
	lines []string // from line first on, without comments or spacing
}

// An id names a function on both sides.
type id struct{ dir, name string }

// line returns the text of the file's line n.
func (f *function) line(n int) string { return f.lines[n-f.first] }

// moduleVersion is what -trimpath puts in the file names of a replaced module.
var moduleVersion = regexp.MustCompile(`@v[^/]*`)

// at returns the function at a place that a profile names, or nil if that is not the user's.
func (c *Code) at(file string, line int) *function {
	dir, ok := c.dirs[path.Dir(file)]
	if !ok {
		if dir, ok = c.dirs[moduleVersion.ReplaceAllString(path.Dir(file), "")]; !ok {
			return nil
		}
	}
	for _, f := range c.functions(dir) {
		if f.first <= line && line < f.first+len(f.lines) && path.Base(f.file) == path.Base(file) {
			return f
		}
	}
	return nil
}

// namesakes returns the functions that have f's name: more than one, if they are for
// different platforms.
func (c *Code) namesakes(f *function) (found []*function) {
	for _, g := range c.functions(f.dir) {
		if g.id == f.id {
			found = append(found, g)
		}
	}
	return found
}

// lacks reports whether f, of the other side, is missing here or written otherwise.
func (c *Code) lacks(f *function) bool {
	return !slices.ContainsFunc(c.namesakes(f), func(g *function) bool {
		return strings.Join(g.lines, "") == strings.Join(f.lines, "")
	})
}

func (c *Code) functions(dir string) []*function {
	if _, ok := c.declared[dir]; !ok {
		c.declared[dir] = nil
		entries, _ := os.ReadDir(filepath.Join(c.root, dir)) // the other side may alone have it
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), ".go") {
				c.declared[dir] = append(c.declared[dir], parse(c.root, path.Join(dir, e.Name()))...)
			}
		}
	}
	return c.declared[dir]
}

// parse returns the functions of a file. One that does not parse was not built, and has none.
func parse(root, name string) (functions []*function) {
	source, _ := os.ReadFile(filepath.Join(root, name))
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	lines := tokensByLine(source)
	add := func(declared string, node ast.Node) {
		first, last := files.PositionFor(node.Pos(), false).Line, files.PositionFor(node.End(), false).Line
		functions = append(functions, &function{id{path.Dir(name), file.Name.Name + "." + declared}, name, first, lines[first : last+1]})
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			add(receiver(node)+node.Name.Name, node)
			return false
		case *ast.ValueSpec: // a variable may hold a function
			add(node.Names[0].Name, node)
			return false
		}
		return true
	})
	return functions
}

// receiver returns what comes before a method's name, as the runtime writes it.
func receiver(f *ast.FuncDecl) string {
	if f.Recv == nil || len(f.Recv.List) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(f.Recv.List[0].Type), "[")
	if strings.HasPrefix(name, "*") {
		name = "(" + name + ")"
	}
	return name + "."
}

// tokensByLine returns each line's tokens, so that a comment or a reformatting is no change.
// Lines count from 1.
func tokensByLine(source []byte) []string {
	lines := make([]string, strings.Count(string(source), "\n")+2)
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, 0)
	for pos, kind, text := s.Scan(); kind != token.EOF; pos, kind, text = s.Scan() {
		if !kind.IsLiteral() {
			text = kind.String()
		}
		if kind != token.SEMICOLON {
			lines[file.PositionFor(pos, false).Line] += text + " "
		}
	}
	return lines
}
