// Gen writes the generated files of package acp into the current directory. It
// takes names and shapes from the protocol's schema, and none of its prose.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"go/format"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
)

//go:embed acp.tmpl
var templates string

func main() {
	log.SetFlags(0)
	log.SetPrefix("gen: ")
	files, err := generate()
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
func generate() (map[string][]byte, error) {
	path, err := acpschema.File()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var root schema
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	model, err := build(root.Defs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	t := template.Must(template.New("").Funcs(template.FuncMap{"goName": goName, "lower": strings.ToLower}).Parse(templates))
	files := map[string][]byte{}
	for _, file := range t.Templates() {
		if !strings.HasSuffix(file.Name(), ".go") {
			continue
		}
		var source bytes.Buffer
		if err := file.Execute(&source, model); err != nil {
			return nil, err
		}
		formatted, err := format.Source(source.Bytes())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		// Breaking a long line can leave gofmt more to do, and the file must survive it.
		if files[file.Name()], err = format.Source(formatted); err != nil {
			return nil, err
		}
	}
	return files, nil
}
