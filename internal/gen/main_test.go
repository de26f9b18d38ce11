package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	acpschema.Need(t)
	files, err := generate()
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", "..", "acp", name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n"))), "acp/%s is stale; run go generate ./acp", name)
	}
}

func TestWhatCannotBeModelledIsAnError(t *testing.T) {
	var defs members
	require.NoError(t, json.Unmarshal([]byte(`{"PingRequest": {
		"type": "object", "x-side": "agent", "x-method": "ping", "properties": {"inline": {"type": "object"}}
	}}`), &defs))
	_, err := build(defs)
	assert.ErrorContains(t, err, "no Go type for an inline schema")
	assert.ErrorContains(t, err, "PingResponse is not defined")
}
