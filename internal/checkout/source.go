package checkout

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"strings"
)

// A Declaration is a function, method, type, variable or constant at the top of a Go file.
type Declaration struct {
	Package string
	Name    string // a method's begins with its receiver, as the runtime writes that
	IsFunc  bool
	First   int      // the line on which it begins
	Lines   []string // from that one on, without comments or spacing
}

// Text is the same for two declarations that differ only in comments and layout.
func (d Declaration) Text() string { return strings.Join(d.Lines, "") }

// Declarations returns as much of a Go file as can be parsed. The compiler reports the rest.
func Declarations(path string) (all []Declaration) {
	source, _ := os.ReadFile(path)
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	line := func(pos token.Pos) int { return files.PositionFor(pos, false).Line }

	lines := make([]string, strings.Count(string(source), "\n")+2) // they count from 1
	var s scanner.Scanner
	s.Init(files.AddFile("", -1, len(source)), source, nil, 0)
	for pos, kind, text := s.Scan(); kind != token.EOF; pos, kind, text = s.Scan() {
		if !kind.IsLiteral() {
			text = kind.String()
		}
		if kind != token.SEMICOLON {
			lines[line(pos)] += text + " "
		}
	}

	ast.Inspect(file, func(node ast.Node) bool {
		add := func(name string, isFunc bool) {
			first := line(node.Pos())
			all = append(all, Declaration{file.Name.Name, name, isFunc, first, lines[first : max(first, line(node.End()))+1]})
		}
		switch node := node.(type) {
		case *ast.FuncDecl:
			add(receiver(node)+node.Name.Name, node.Recv == nil)
		case *ast.TypeSpec:
			add(node.Name.Name, false)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add(name.Name, false)
			}
		default:
			return true
		}
		return false
	})
	return all
}

// receiver returns what comes before a method's name.
func receiver(f *ast.FuncDecl) string {
	if f.Recv.NumFields() == 0 {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(f.Recv.List[0].Type), "[")
	if strings.HasPrefix(name, "*") {
		name = "(" + name + ")"
	}
	return name + "."
}
