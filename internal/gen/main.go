// Gen writes the types and methods of package acp, and their encoders in package
// direct. It takes names and shapes from the protocol's schema, and none of its prose.
// It runs in the folder of package acp.
package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
)

//go:embed *.tmpl
var templates embed.FS

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(filepath.Join("..", name), source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the source of each file, by its path from the module's root.
func generate() (map[string][]byte, error) {
	path, err := acpschema.File()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return render(data)
}

// render runs, on the model of a schema, each template that is named for a file.
func render(data []byte) (map[string][]byte, error) {
	var root schema
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	m := build(root.Defs)
	funcs := template.FuncMap{"goName": goName, "lower": strings.ToLower, "join": strings.Join}
	files := map[string][]byte{}
	for _, t := range template.Must(template.New("").Funcs(funcs).ParseFS(templates, "*")).Templates() {
		if !strings.HasSuffix(t.Name(), ".go") || m.err != nil {
			continue
		}
		var source bytes.Buffer
		err := t.Execute(&source, m)
		files[t.Name()] = source.Bytes()
		for pass := 0; pass < 2 && err == nil; pass++ { // breaking a long line can leave gofmt more to do
			files[t.Name()], err = format.Source(files[t.Name()])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name(), err)
		}
	}
	return files, m.err
}
