package main

import (
	"bytes"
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
		got, err := os.ReadFile(filepath.Join("..", "..", name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n"))), "%s is stale; run make generate", name)
	}
}

func TestWhatCannotBeModelledIsAnError(t *testing.T) {
	for members, want := range map[string]string{
		`{"inline": {"type": "object"}}`:                 "no Go type for an inline schema",
		`{"other": {"$ref": "#/$defs/Other"}}`:           "Other is not defined",
		`{"self": {"$ref": "#/$defs/PingNotification"}}`: "holds itself",
		`{"n": {"type": "integer", "format": "uint8"}}`:  "no encoder for uint8", // a slice of them would be base64
	} {
		_, err := render([]byte(`{"$defs": {"PingNotification":
			{"type": "object", "x-side": "agent", "x-method": "ping", "properties": ` + members + `}}}`))
		assert.ErrorContains(t, err, want)
	}
}
