package traffic

import (
	"cmp"
	"errors"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A Side is one end of a connection, where an MCP server counts as the agent.
// The zero Side is either. It can be a flag.
type Side int

const (
	eitherSide Side = 0
	client     Side = 1
	agent      Side = -client
)

// String returns "" for either side.
func (s Side) String() string { return map[Side]string{client: "client", agent: "agent"}[s] }

// Set reads a side's name.
func (s *Side) Set(name string) error {
	side, ok := map[string]Side{"client": client, "agent": agent, "server": agent, "both": eitherSide}[strings.ToLower(name)]
	if !ok {
		return errors.New("choose agent, client or both")
	}
	*s = side
	return nil
}

// Type names the flag's value.
func (Side) Type() string { return "agent|client" }

// caller returns the side that sends a method, as far as its name tells.
func caller(method string) Side {
	if method == acp.MethodSessionUpdate || method == acp.MethodRequestPermission {
		return agent
	}
	switch group, _, _ := strings.Cut(method, "/"); group {
	case "fs", "terminal", "elicitation", "sampling", "roots":
		return agent
	case "initialize", "authenticate", "logout", "session", "tools", "resources", "prompts", "completion", "logging":
		return client
	}
	return eitherSide
}

// sender returns the side that sent m. For one of ACP's methods the protocol
// settles it; for any other the log knows better.
func (m *message) sender() Side {
	method := cmp.Or(m.method, m.guess)
	byName := caller(method)
	if m.isReply() {
		byName = -byName
	}
	if acp.NewParams(method) != nil {
		return byName
	}
	return cmp.Or(m.from, byName)
}

// signatures gives the member by which a method's result is known, in ACP or MCP:
// its name, and the first byte of its value if that matters.
var signatures = map[string]string{
	"initialize":                 "protocolVersion",
	"session/new":                `sessionId"`,
	"session/list":               "sessions[",
	"session/prompt":             `stopReason"`,
	"session/request_permission": "outcome{",
	"fs/read_text_file":          `content"`,
	"terminal/create":            `terminalId"`,
	"terminal/output":            `output"`,
	"elicitation/create":         `action"`,
	"tools/list":                 "tools[",
	"tools/call":                 "content[",
	"resources/list":             "resources[",
	"resources/templates/list":   "resourceTemplates[",
	"resources/read":             "contents[",
	"prompts/list":               "prompts[",
	"prompts/get":                "messages[",
	"roots/list":                 "roots[",
}

var bySignature = func() map[string]string {
	methods := map[string]string{"exitCode": "terminal/wait_for_exit"} // which may be absent
	for method, member := range signatures {
		methods[member] = method
	}
	return methods
}()

// guessMethod returns the one method whose result this looks like, or "".
func guessMethod(result []byte) (guess string) {
	matches := 0
	_ = jsonscan.Members(result, func(name, value []byte) { // any other value has no members
		if method := cmp.Or(bySignature[string(name)+string(value[:1])], bySignature[string(name)]); method != "" {
			guess, matches = method, matches+1
		}
	})
	if matches > 1 {
		return ""
	}
	return guess
}

// A fit is how well a reply's members suit a method.
type fit int

const (
	contrary fit = iota // they are those of a method that the other side calls
	unlikely
	possible
	match
)

func (m *message) fit(method string) fit {
	switch known := signatures[method] != ""; {
	case m.guess == method:
		return match
	case m.guess != "" && caller(m.guess) != caller(method) && (known || acp.NewParams(method) != nil):
		return contrary
	case m.kind == result && known:
		return unlikely
	}
	return possible
}
