package suite_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

const heardVar = "ACP_BENCH_TEST_HEARD"

// serveProgram is a strict server of one protocol, which may have a defect. It
// writes down every method that it is sent.
func serveProgram(name string) error {
	protocol, defect, _ := strings.Cut(name, ", ")
	heard, err := os.OpenFile(os.Getenv(heardVar), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer heard.Close()
	open := false
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if defect == "short lines" && len(line) > 64<<10 {
			return errors.New("the line is too long")
		}
		var m struct {
			ID, Result, Error json.RawMessage
			Method            string
			Params            struct{ ProtocolVersion any }
		}
		err = json.Unmarshal([]byte(line), &m)
		fmt.Fprintln(heard, m.Method)
		say := func(outcome string) { fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.ID, outcome) }
		refuse := func(code int) {
			reply := errorIf(true, cmp.Or(string(m.ID), "null"), code)
			if protocol != "acp" {
				reply = strings.Replace(reply, `"id": null,`, "", 1)
			}
			fmt.Print(reply)
		}
		switch {
		case strings.TrimSpace(line) == "" || m.Result != nil || m.Error != nil:
		case errors.As(err, new(*json.SyntaxError)):
			refuse(-32700)
		case m.Method == "":
			refuse(-32600)
		case m.ID == nil:
			open = open || protocol == "mcp" && m.Method == "notifications/initialized"
		case protocol != "acp" && string(m.ID) == "null":
			return errors.New("MCP has no null id")
		case protocol == "mcp" && m.Params.ProtocolVersion == "2025-11-25":
			say(`"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"m","version":"1"}}`)
		case protocol == "acp" && m.Method == "initialize" && !open:
			// Like a careless agent, it agrees to any version, but only once.
			version, _ := json.Marshal(m.Params.ProtocolVersion)
			open = true
			say(fmt.Sprintf(`"result":{"protocolVersion":%s,"agentCapabilities":{}}`, version))
		case protocol == "stateless" && !strings.Contains(line, `/protocolVersion":"2026-07-28"`):
			refuse(-32602)
		case protocol == "stateless" && m.Method == "server/discover":
			say(`"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}`)
		case protocol != "stateless" && !open:
			refuse(-32600)
		case defect == "no tools" && m.Method == "tools/list":
			return errors.New("a tool's schema has no JSON form")
		case defect == "lost id" && strings.Contains(line, `cut \ud83d`):
			fmt.Print(errorIf(true, "null", -32603))
		case protocol == "mcp" && m.Method == "ping":
			say(`"result":{}`)
		default:
			refuse(-32601)
		}
	}
}

func TestProgramsAreCheckedAsTheyAre(t *testing.T) {
	harmless := []string{
		"", "initialize", "notifications/initialized", "server/discover", "ping", "session/list",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list",
		"bench/unknown", "bench/\ufffd", "$/cancel_request", "notifications/cancelled",
	}
	for name, c := range map[string]struct {
		protocol string
		caught   map[string]string
	}{
		"mcp":       {protocol: "MCP"},
		"stateless": {protocol: "MCP"},
		"acp":       {protocol: "ACP"},
		"acp, short lines": {"ACP", map[string]string{
			"wire/large": `…7\d{4} bytes….*too long`, "wire/interleaved": `too long`,
		}},
		"mcp, no tools": {"MCP", map[string]string{"wire/lists": `no JSON form`}},
		"mcp, lost id":  {"MCP", map[string]string{"wire/surrogate": `under its id`}},
		"neither":       {caught: map[string]string{"subject/start": `no ACP or MCP handshake`, "subject/stop": `did not start`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec, heard := child(t, "program", name), filepath.Join(t.TempDir(), "heard")
			spec.Env = append(spec.Env, heardVar+"="+heard)
			findings := checkAll(t, spec)
			requireFailures(t, c.caught, findings)
			for _, f := range findings {
				assert.Equal(t, c.protocol, f.Protocol)
				played := strings.HasPrefix(f.Case, "wire/") && f.Case != "wire/falsy" && f.Case != "wire/nulls" ||
					slices.Contains([]string{"extra/drains", "extra/exits", "extra/line-feed"}, f.Case)
				assert.Equal(t, played && c.protocol != "" || strings.HasPrefix(f.Case, "subject/"), f.Status != record.Skip, f.Case)
			}
			methods, err := os.ReadFile(heard)
			require.NoError(t, err)
			assert.Subset(t, harmless, slices.Compact(strings.Split(string(methods), "\n")))
		})
	}
}
