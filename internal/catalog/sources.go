package catalog

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
	code "github.com/acp-bench/acp-bench/strategies"
)

// Sources measures each strategy's code as it was compiled into this program:
// what a design costs to keep, beside what it costs to run.
func Sources() []record.Source {
	var sources []record.Source
	for _, strategy := range Builtin.Strategies {
		s := record.Source{Strategy: strategy.Name}
		names, _ := fs.Glob(code.Source, strategy.Name+"/*.go") // the pattern is good
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				text, _ := code.Source.ReadFile(name) // it is embedded
				lines, sites := count(text, strategy.Checks)
				s.Lines, s.Sites = s.Lines+lines, s.Sites+sites
			}
		}
		sources = append(sources, s)
	}
	return sources
}

// count returns how many lines of Go code hold a token, and how many calls it
// makes of the functions named, other than from one another.
func count(text []byte, calls []string) (lines, sites int) {
	fset := token.NewFileSet()
	var s scanner.Scanner
	s.Init(fset.AddFile("", -1, len(text)), text, nil, 0)
	used := map[int]bool{}
	for pos, tok, literal := s.Scan(); tok != token.EOF; pos, tok, literal = s.Scan() {
		if tok == token.SEMICOLON {
			continue
		}
		for line := range 1 + strings.Count(literal, "\n") {
			used[fset.Position(pos).Line+line] = true
		}
	}

	file, _ := parser.ParseFile(fset, "", text, parser.SkipObjectResolution) // it compiled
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
