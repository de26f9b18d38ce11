// Package strategies measures the source of the four strategies, which are in
// its subdirectories: what a design costs to keep, beside what it costs to run.
package strategies

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"slices"
	"strings"
)

//go:embed gate/*.go persite/*.go single/*.go typed/*.go
var files embed.FS

// A Source is the size of one strategy's code.
type Source struct {
	Strategy string
	Lines    int // not blank, comment or test
	Sites    int // calls that submit a value to the strategy's check
}

// checks lists, for each strategy, the functions that submit a value.
var checks = []struct {
	strategy string
	calls    []string
}{
	{"gate", []string{"Encode"}},
	{"persite", []string{"check", "meta", "union", "unions"}},
	{"single", []string{"Encode"}},
	{"typed", []string{"check"}},
}

// Sources measures each strategy as it was compiled into this program.
func Sources() []Source {
	sources := make([]Source, len(checks))
	for i, c := range checks {
		sources[i].Strategy = c.strategy
		names, _ := fs.Glob(files, c.strategy+"/*.go") // embedded, so neither this nor a read can fail
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				code, _ := files.ReadFile(name)
				lines, sites := count(code, c.calls)
				sources[i].Lines += lines
				sources[i].Sites += sites
			}
		}
	}
	return sources
}

// count returns how many lines of Go code hold a token, and how many calls it
// makes of the functions named, other than from one another.
func count(code []byte, calls []string) (lines, sites int) {
	fset := token.NewFileSet()
	var s scanner.Scanner
	s.Init(fset.AddFile("", -1, len(code)), code, nil, 0)
	used := map[int]bool{}
	for pos, tok, text := s.Scan(); tok != token.EOF; pos, tok, text = s.Scan() {
		if tok == token.SEMICOLON {
			continue
		}
		for line := range 1 + strings.Count(text, "\n") {
			used[fset.Position(pos).Line+line] = true
		}
	}

	file, _ := parser.ParseFile(fset, "", code, parser.SkipObjectResolution) // it compiled
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return !slices.Contains(calls, n.Name.Name)
		case *ast.CallExpr:
			if slices.Contains(calls, callee(n)) {
				sites++
			}
		}
		return true
	})
	return len(used), sites
}

func callee(call *ast.CallExpr) string {
	switch f := call.Fun.(type) {
	case *ast.Ident:
		return f.Name
	case *ast.SelectorExpr:
		return f.Sel.Name
	}
	return ""
}
