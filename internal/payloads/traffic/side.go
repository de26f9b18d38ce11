package traffic

import (
	"cmp"
	"errors"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
)

// A Side is one end of an ACP connection. The zero Side is either. It can be a flag.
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
	side, ok := map[string]Side{"client": client, "agent": agent, "both": eitherSide}[strings.ToLower(name)]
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
	group, _, _ := strings.Cut(method, "/")
	switch {
	case method == "session/update", method == "session/request_permission",
		group == "fs", group == "terminal", group == "elicitation":
		return agent
	case method == "initialize", method == "authenticate", method == "logout", group == "session":
		return client
	}
	return eitherSide
}

// sender returns the side that sent m, which is or answers a call of method. For
// one of ACP's the protocol settles it; for any other the log knows better.
func (m *message) sender(method string) Side {
	byName := caller(method)
	if m.isReply() {
		byName = -byName
	}
	if acp.NewParams(method) != nil {
		return byName
	}
	return cmp.Or(m.from, byName)
}
