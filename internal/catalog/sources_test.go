package catalog

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

// checks names the functions by which each strategy submits a value.
var checks = map[string][]string{
	"gate":    {"Encode"},
	"persite": {"check", "meta", "union", "unions"},
	"single":  {"Encode"},
	"typed":   {"check", "Check"},
}

func TestSourcesAreCurrent(t *testing.T) {
	var counted []record.Source
	for _, strategy := range Builtin.Strategies {
		s := record.Source{Strategy: strategy.Name}
		names, err := filepath.Glob("../../strategies/" + strategy.Name + "/*.go")
		require.NoError(t, err)
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.go") {
				text, err := os.ReadFile(name)
				require.NoError(t, err)
				lines, sites := count(text, checks[strategy.Name])
				s.Lines, s.Sites = s.Lines+lines, s.Sites+sites
			}
		}
		assert.Positive(t, s.Sites, s.Strategy)
		counted = append(counted, s)
	}
	assert.Equal(t, counted, Sources(), "put the new figures in the strategy's row")
}

func TestCount(t *testing.T) {
	lines, sites := count([]byte(`// check(1)
package p

/* check(2)
 */
func check(v any) { check(v) } // a check's own call is no site

func f() {
	check("check(3)")
	x.check(`+"`a\n\n// b`"+`)
	other()
}
`), []string{"check"})
	assert.Equal(t, 9, lines)
	assert.Equal(t, 2, sites)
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
