package gobench

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"regexp"
	"strings"
)

// A source is what a package's test files declare.
type source struct {
	benchmarks []string          // in the order that they are run
	text       map[string]string // by name, without comments; methods go with their type
}

var (
	benchmarkName = regexp.MustCompile(`^Benchmark(\P{Ll}|$)`)
	identifier    = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
)

// readSource reads as much of some files as can be parsed. The compiler reports the rest.
func readSource(paths []string) source {
	s := source{text: map[string]string{}}
	add := func(name string, node any) {
		var text strings.Builder
		_ = printer.Fprint(&text, token.NewFileSet(), node) // with no positions, so no layout
		s.text[name] += text.String()
	}
	for _, path := range paths {
		file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if file == nil {
			continue
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				name := node.Name.Name
				if node.Recv.NumFields() > 0 {
					name = identifier.FindString(types.ExprString(node.Recv.List[0].Type))
				} else if benchmarkName.MatchString(name) {
					s.benchmarks = append(s.benchmarks, name)
				}
				add(name, node)
			case *ast.TypeSpec:
				add(node.Name.Name, node)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					add(name.Name, node)
				}
			default:
				return true
			}
			return false
		})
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
