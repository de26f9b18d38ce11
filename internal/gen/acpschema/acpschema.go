// Package acpschema finds the protocol's schema and golden messages, which the
// pinned coder/acp-go-sdk module carries. It needs the go command, and so is
// for generators and tests.
package acpschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const module = "github.com/coder/acp-go-sdk"

var moduleDir = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return "", fmt.Errorf("go mod download %s: %w\n%s", module, err, out)
	}
	var found struct{ Dir string }
	err = json.Unmarshal(out, &found)
	return found.Dir, err
})

// File returns the path of the schema of stable ACP v1.
func File() (string, error) {
	dir, err := moduleDir()
	return filepath.Join(dir, "schema", "schema.json"), err
}

// Golden returns the paths of the golden messages.
func Golden() ([]string, error) {
	dir, err := moduleDir()
	if err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "testdata", "json_golden", "*.json"))
}

var (
	compiling sync.Mutex
	compiler  = sync.OnceValue(jsonschema.NewCompiler)
)

// Validate checks data against the schema's definition of that name.
func Validate(name string, data []byte) error {
	file, err := File()
	if err != nil {
		return err
	}
	compiling.Lock()
	schema, err := compiler().Compile(file + "#/$defs/" + name)
	compiling.Unlock()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
