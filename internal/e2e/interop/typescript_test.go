package interop

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

func needNode(t *testing.T) {
	t.Helper()
	missing := t.Skip
	if os.Getenv("ACP_BENCH_NO_SKIP") == "1" {
		missing = t.Fatal
	}
	if _, err := exec.LookPath("node"); err != nil {
		missing(t.Name(), "needs Node 20 or later on PATH")
	}
	if _, err := os.Stat("typescript/node_modules/@agentclientprotocol/sdk"); err != nil {
		missing(t.Name(), `needs the SDK: run "npm ci --prefix internal/e2e/interop/typescript"`)
	}
}

func TestTypeScriptSDKAsClient(t *testing.T) {
	content := fileContent(t)
	for _, path := range []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP} {
		t.Run(string(path), func(t *testing.T) {
			needNode(t)
			eachContender(t, func(t *testing.T, c matrix.Contender) {
				target := serveCommand(t, c)
				if path != matrix.Stdio {
					url, err := bufio.NewReader(start(t, append(target, "--listen", "127.0.0.1:0")).stdout).ReadString('\n')
					require.NoError(t, err)
					target = []string{strings.TrimSpace(url)}
				}
				node := start(t, append([]string{"node", "typescript/client.mjs", string(path)}, target...))
				require.NoError(t, json.NewEncoder(node.stdin).Encode(map[string]string{
					"greeting": greeting, "uri": fileURI, "path": filePath, "content": content,
				}))
				require.NoError(t, node.stdin.Close())
				out, err := io.ReadAll(node.stdout)
				require.NoError(t, err)
				require.NoError(t, node.Wait())

				var saw struct{ Agent, Said, First, Second string }
				require.NoError(t, json.Unmarshal(out, &saw))
				require.Equal(t, []string{"acp-bench", "cancelled", "end_turn"}, []string{saw.Agent, saw.First, saw.Second})
				requireEcho(t, content, saw.Said)
			})
		})
	}
}
