package cli

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"
)

// anyProgram is an MCP server, or an ACP agent, that knows nothing of acp-bench. The
// first time that a process meets a method, tool or URI, it notes that in the file "heard".
func anyProgram() {
	tools := flag.String("tools", "tools.txt", "a file with a line for each page of tools")
	refuse := flag.String("refuse", "", "answer this method or tool with an error")
	after := flag.Int("after", 0, "but only after this many requests")
	pad := flag.Int("pad", 0, "add this many bytes to a tool's result")
	say := flag.String("say", "", "a tool's text, in which PID, CALLS and CWD stand for their values")
	nap := flag.Duration("nap", 0, "sleep this long in each call of a tool")
	result := flag.String("result", "{}", "the result of any other method")
	flag.Parse()
	text, _ := os.ReadFile(*tools)
	pages := strings.Split(strings.TrimSpace(string(text)), "\n")
	heard, _ := os.OpenFile("heard", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	session, counts := fmt.Sprint("s", os.Getpid()), map[string]int{}

	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name, URI, Cursor, SessionID string
				ProtocolVersion              json.RawMessage
				Arguments                    struct{ For string }
			}
		}
		if _ = json.Unmarshal(lines.Bytes(), &m); m.ID == nil || m.Method == "" {
			continue
		}
		what := strings.TrimSpace(m.Method + " " + m.Params.Name + m.Params.URI)
		if counts[what]++; counts[what] == 1 {
			fmt.Fprintln(heard, what)
		}
		outcome := `"result":` + *result
		switch {
		case m.Method == "tools/call":
			failed := m.Params.Name == *refuse && counts[what] > *after
			cwd, _ := os.Getwd()
			text := strings.NewReplacer("PID", session, "CALLS", fmt.Sprint(counts[what]), "CWD", cwd).Replace(*say) + strings.Repeat(" ", *pad)
			if failed {
				text = "no " + m.Params.Arguments.For + os.Getenv("DSN")
			}
			time.Sleep(*nap)
			outcome = fmt.Sprintf(`"result":{"content":[{"type":"text","text":%q}],"isError":%t}`, text, failed)
		case m.Method == *refuse, m.Params.SessionID != "" && m.Params.SessionID != session, m.Method == "session/new" && counts[what] > 1:
			outcome = fmt.Sprintf(`"error":{"code":-32603,"message":%q}`, "no "+lines.Text())
		case m.Method == "initialize":
			outcome = fmt.Sprintf(`"result":{"protocolVersion":%s,"capabilities":{}}`, m.Params.ProtocolVersion)
		case m.Method == "tools/list":
			page := len(m.Params.Cursor)
			outcome = fmt.Sprintf(`"result":{"tools":%s,"nextCursor":%q}`, pages[page], strings.Repeat("x", (page+1)%len(pages)))
		case m.Method == "session/new":
			outcome = fmt.Sprintf(`"result":{"sessionId":%q}`, session)
		case m.Method == "session/prompt":
			fmt.Println(`{"jsonrpc":"2.0","method":"session/update","params":{}}`)
			for _, method := range []string{"fs/read_text_file", "terminal/create"} {
				fmt.Printf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":{}}`+"\n", m.ID, method)
				if lines.Scan(); counts[what] == 1 {
					fmt.Fprintln(heard, method, lines.Text())
				}
			}
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.ID, outcome)
	}
}
