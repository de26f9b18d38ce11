// Encoders writes the generated files of package direct into the current
// directory: an encoder for each type of package acp, and a list of those
// types for the tests.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// inputs are the files of package acp that declare what goes on the wire.
var inputs = []string{"types_gen.go", "unions_gen.go"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("encoders: ")
	if len(os.Args) != 2 {
		log.Fatal("usage: encoders DIR, where DIR holds package acp")
	}
	files, err := generate(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(name, source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the source of each file, by name.
func generate(dir string) (map[string][]byte, error) {
	declared, err := load(dir)
	if err != nil {
		return nil, err
	}
	w := writer{declared: declared}
	w.file()
	if err := errors.Join(w.problems...); err != nil {
		return nil, err
	}
	files := map[string][]byte{"acp_gen.go": w.Bytes(), "acp_gen_test.go": listTypes(declared)}
	for name, source := range files {
		if files[name], err = format.Source(source); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return files, nil
}

// load returns the types that the inputs in dir declare, in order of name.
func load(dir string) ([]*types.Named, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}

	// Imports are left unresolved. The types wanted need none, and a field
	// that did would be reported as one that has no encoder.
	config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
	pkg, _ := config.Check("acp", fset, files, nil)

	var declared []*types.Named
	for _, name := range pkg.Scope().Names() {
		t, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if ok && !t.IsAlias() && slices.Contains(inputs, filepath.Base(fset.File(t.Pos()).Name())) {
			declared = append(declared, t.Type().(*types.Named))
		}
	}
	if len(declared) == 0 {
		return nil, fmt.Errorf("%s has no generated types; run go generate there first", dir)
	}
	return declared, nil
}
