package strategies_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A program that takes a strategy should not have to take the JSON libraries too.
func TestStrategiesAndPeerImportNoJSONLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "./...", "../peer").Output()
	require.NoError(t, err)
	require.NotEmpty(t, out)
	for module := range strings.FieldsSeq(string(out)) {
		assert.Contains(t, []string{"github.com/acp-bench/acp-bench", "golang.org/x/sys", "golang.org/x/sync"}, module)
	}
}
