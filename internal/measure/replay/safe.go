package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
)

// permitted returns those of a request's params that may be sent, thousands of times,
// to each program. Nothing else decides what is sent after the handshake, and it
// never goes by a tool's name, which says nothing of what the tool does.
func (t *Trial) permitted(req *traffic.Request) (params [][]byte) {
	for _, p := range req.Params {
		ok := req.Method == "ping" || slices.Contains(driver.ListMethods, req.Method) || slices.Contains(t.allowed, req.Method)
		switch req.Method {
		case "resources/read":
			ok = ok || isLocal(soleText(p, "uri"))
		case traffic.ToolsCall:
			marked := !slices.ContainsFunc(t.programs, func(p *program) bool { return !p.tools[req.Tool] })
			ok = ok || req.Tool != "" && soleText(p, "name") == req.Tool && (marked || slices.Contains(t.allowed, req.Tool))
		}
		if ok {
			params = append(params, p)
		}
	}
	return params
}

// soleText returns a member's text, or "" if a parser might take another member for
// it: most keep the last of two, and Go's ignores case.
func soleText(object []byte, member string) (text string) {
	found := 0
	_ = jsonscan.Members(object, func(name, value []byte) { // any other value has no members
		if strings.EqualFold(string(name), member) {
			found++
		}
		if string(name) == member {
			text = string(jsonscan.Text(value))
		}
	})
	if found != 1 {
		return ""
	}
	return text
}

// isLocal reports whether a URI is that of a file on this machine. Any other scheme,
// a server's own included, may stand for a database or a paid service.
func isLocal(uri string) bool {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return false
	}
	return !strings.HasPrefix(strings.ReplaceAll(u.Path, `\`, "/"), "//") // a Windows share
}

// listTools notes each of the program's tools, and whether it is marked as both
// read-only and closed. MCP takes a tool to be neither unless it says so.
func (p *program) listTools(ctx context.Context) error {
	const mostPages = 1000
	ctx, cancel := p.patience(ctx)
	defer cancel()
	p.tools = map[string]bool{}
	params := map[string]any{}
	if meta := p.Program.Meta; meta != "" {
		params["_meta"] = json.RawMessage("{" + meta + "}")
	}
	for range mostPages {
		var page struct {
			Tools []struct {
				Name        string
				Annotations map[string]any // a struct would take the hints in any case of letters
			}
			NextCursor string
		}
		if err := p.process.Call(ctx, "tools/list", params, &page); driver.IsReply(err) {
			return nil // it has none
		} else if err != nil {
			return fmt.Errorf("cannot list its tools: %w", err)
		}
		for _, tool := range page.Tools {
			before, twice := p.tools[tool.Name]
			hints := tool.Annotations
			p.tools[tool.Name] = hints["readOnlyHint"] == true && hints["openWorldHint"] == false && (before || !twice)
		}
		if params["cursor"] = page.NextCursor; page.NextCursor == "" {
			break
		}
	}
	return nil
}
