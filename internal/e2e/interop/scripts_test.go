package interop

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

func TestTypeScriptSDKAsClient(t *testing.T) {
	content := fileContent(t)
	for _, path := range []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP} {
		t.Run(string(path), func(t *testing.T) {
			acpschema.Need(t) // which the SDK carries
			eachContender(t, func(t *testing.T, c matrix.Contender) {
				target := serveCommand(t, c)
				if path != matrix.Stdio {
					url, err := bufio.NewReader(start(t, append(target, "--listen", "127.0.0.1:0")).stdout).ReadString('\n')
					require.NoError(t, err)
					target = []string{strings.TrimSpace(url)}
				}
				takeTurns(t, append([]string{"node", "typescript/client.mjs", string(path)}, target...), content)
			})
		})
	}
}

func TestPythonSDKAsClient(t *testing.T) {
	const python = "../../../examples/bin/venv/bin/python" // which has the SDK, as the examples pin it
	if _, err := os.Stat(python); err != nil {
		missing := t.Skip
		if os.Getenv("ACP_BENCH_NO_SKIP") == "1" {
			missing = t.Fatal
		}
		missing(`the Python SDK is not installed; run "make -C examples bin/venv"`)
	}
	content := fileContent(t)
	eachContender(t, func(t *testing.T, c matrix.Contender) {
		takeTurns(t, append([]string{python, "python/client.py"}, serveCommand(t, c)...), content)
	})
}

// takeTurns runs a client's script, and checks what it saw.
func takeTurns(t *testing.T, command []string, content string) {
	client := start(t, command)
	require.NoError(t, json.NewEncoder(client.stdin).Encode(map[string]string{
		"greeting": greeting, "uri": fileURI, "path": filePath, "content": content,
	}))
	require.NoError(t, client.stdin.Close())
	out, err := io.ReadAll(client.stdout)
	require.NoError(t, err)
	require.NoError(t, client.Wait())

	var saw struct{ Agent, Said, First, Second string }
	require.NoError(t, json.Unmarshal(out, &saw))
	require.Equal(t, []string{"acp-bench", "cancelled", "end_turn"}, []string{saw.Agent, saw.First, saw.Second})
	requireEcho(t, content, saw.Said)
}
