// Package acpschema finds the schema of stable ACP v1, which the official
// TypeScript SDK carries. That package is pinned in internal/e2e/interop, and is
// not committed, so this one is for generators and tests.
package acpschema

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

const (
	project = "internal/e2e/interop/typescript"
	sdk     = "@agentclientprotocol/sdk"
)

// File returns the path of the schema, if the pinned version of the SDK is installed.
var File = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(filepath.Dir(string(goMod)), project)
	installed := filepath.Join(dir, "node_modules", sdk)
	pins, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return "", err
	}
	manifest, _ := os.ReadFile(filepath.Join(installed, "package.json")) // if missing, it has no version
	if !bytes.Equal(jsonscan.Lookup(manifest, "version"), jsonscan.Lookup(jsonscan.Lookup(pins, "dependencies"), sdk)) {
		return "", errors.New("the pinned " + sdk + ` is not installed; run "npm ci --prefix ` + project + `"`)
	}
	return filepath.Join(installed, "schema", "v1", "schema.json"), nil
})

// Need skips a test if the SDK is not installed, or fails it if ACP_BENCH_NO_SKIP=1.
func Need(t testing.TB) {
	t.Helper()
	if _, err := File(); err != nil && os.Getenv("ACP_BENCH_NO_SKIP") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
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
