package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGeneratedCodeIsCurrent(t *testing.T) {
	files, err := generate("../../../acp")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("../../../codec/direct", name))
		require.NoError(t, err)
		got = bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")) // as Git may check it out
		assert.True(t, bytes.Equal(want, got), "codec/direct/%s is stale; run: go generate ./codec/direct", name)
	}
}

func TestRefusesWhatItWouldEncodeDifferently(t *testing.T) {
	for want, source := range map[string]string{
		"bypass its method MarshalJSON": "type T string\nfunc (*T) MarshalJSON() ([]byte, error)",
		"bypass its method IsZero":      "type T []string\nfunc (T) IsZero() bool",
		"holds itself":                  "type T struct { A []U `json:\"a\"` }\ntype U struct { B *T `json:\"b\"` }",
		"field A is neither":            "type T struct { A int `json:\"a,string\"` }",
		`two fields are named "a"`:      "type T struct { A int `json:\"a\"`; U }\ntype U struct { B int `json:\"a\"` }",
		"no rule for omitempty on int":  "type T struct { A int `json:\"a,omitempty\"` }",
		"no encoder for byte":           "type T struct { A []byte `json:\"a\"` }",
		"no encoder for float32":        "type T struct { A float32 `json:\"a\"` }",
		"no encoder for map[int]int":    "type T struct { A map[int]int `json:\"a\"` }",
		"no encoder for invalid type":   "import \"time\"\ntype T struct { A time.Time `json:\"a\"` }",
		"variant T has no wire type":    "type U interface{ sealed() }\ntype T struct{}\nfunc (T) AsU() U",
		"has no generated types":        "",
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, inputs[0]), []byte("package acp\n"+source), 0o600))
		_, err := generate(dir)
		assert.ErrorContains(t, err, want)
	}
}
