package interop

import (
	"bufio"
	"encoding/json"
	"io"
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
