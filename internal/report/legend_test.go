package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

func TestLegendGivesTheMethodOnce(t *testing.T) {
	var got strings.Builder
	for _, method := range []record.Method{{}, {Fresh: true, OneCPU: true}, {Fresh: true, Repeated: twoCells[1:]}} {
		run := sampleRun()
		run.Method = method
		got.WriteString(reportOf(t, run, Options{}).method().Items[3] + "\n")
	}
	golden(t, filepath.Join("testdata", "methods.txt"), got.String())
}

// A new path must need only its row, so a report may know none by name.
func TestNoPathIsKnownByName(t *testing.T) {
	own, _ := filepath.Glob("*.go")
	below, _ := filepath.Glob("*/*.go")
	for _, name := range append(own, below...) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if s, ok := node.(*ast.SelectorExpr); ok && !strings.HasSuffix(name, "_test.go") {
				if pkg, ok := s.X.(*ast.Ident); ok && pkg.Name == "matrix" {
					assert.NotContains(t, matrix.Paths, matrix.Path(strings.ToLower(s.Sel.Name)), name)
				}
			}
		}
	}
}
