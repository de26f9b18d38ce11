package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A Program says how to talk to an ACP agent or MCP server that knows nothing
// of acp-bench.
type Program struct {
	Protocol string // ACP or MCP
	// Ping is a method that has no side effects and needs no params.
	Ping string
	// Meta is the members that every request needs in its _meta, if there are any.
	Meta string
	// NullID says whether the protocol lets a request have the id null.
	NullID bool
	// Answers has results for the program's own requests, by method. Without one, a
	// ping gets an empty result and any other method an error.
	Answers map[string][]byte

	opening, params string // the request that begins the handshake
}

// The protocols.
const (
	ACP = "ACP"
	MCP = "MCP"
)

// Initializing returns the Program whose handshake is initialize, with these params.
func Initializing(params string) *Program {
	version := string(jsonscan.Lookup([]byte(params), "protocolVersion"))
	if strings.HasPrefix(version, `"`) { // ACP's is a number
		return &Program{Protocol: MCP, Ping: "ping", opening: initialize, params: params}
	}
	return &Program{Protocol: ACP, Ping: "session/list", NullID: version == "1", opening: initialize, params: params}
}

// ListMethods are those that MCP or ACP defines as listing things, with no side effects.
var ListMethods = []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list", "session/list"}

// Discover is what MCP has had in place of both initialize and ping since 2026-07-28.
const Discover = "server/discover"

// Stateless returns a Program of that MCP, whose requests each have the object meta.
func Stateless(meta string) *Program {
	return &Program{Protocol: MCP, Ping: Discover, Meta: meta[1 : len(meta)-1], opening: Discover, params: `{"_meta":` + meta + `}`}
}

const (
	initialize = "initialize"
	clientInfo = `{"name":"acp-bench","version":"1"}`
	paramsACP  = `{"protocolVersion":1,"clientCapabilities":{}}`
)

// initializeACP is for subjects, some of which are built on an agent's SDK.
var initializeACP = Request(FirstID, initialize, []byte(paramsACP))

// stock has each form of each protocol, the usual two first. None offers a
// capability, so the program has no cause to ask anything of its client.
var stock = []*Program{
	Initializing(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":` + clientInfo + `}`),
	Initializing(paramsACP),
	Stateless(`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":` + clientInfo + `}`),
	Initializing(`{"protocolVersion":2,"capabilities":{},"info":` + clientInfo + `}`),
}

// Detect finds out what a program speaks. It tries each handshake in a process
// of its own, since the wrong one may leave a program unusable.
func Detect(ctx context.Context, spec Spec) (*Program, error) {
	var reasons []string
	limit := startTimeout
	for _, program := range stock {
		spec.Program = new(*program) // a copy, which the caller may change
		p, err := start(ctx, spec, limit, (*Process).shakeHands)
		if err == nil {
			_ = p.Close() // how it exits is a question for the suite
			if p.protocol == program.Protocol {
				return spec.Program, nil
			}
			err = errors.New("its reply to initialize is that of neither protocol")
		}
		reasons = append(reasons, err.Error())
		limit = startTimeout / 6 // whatever it had to fetch or build is done
	}
	return nil, fmt.Errorf("makes no ACP or MCP handshake: %s", strings.Join(slices.Compact(reasons[:2]), "; as ACP: "))
}

func (p *Process) shakeHands(ctx context.Context) error {
	var result json.RawMessage
	if err := p.Call(ctx, p.program.opening, json.RawMessage(p.program.params), &result); err != nil {
		return err
	}
	var w welcome
	_ = json.Unmarshal(result, &w) // a member of an odd type is only left out
	info := cmp.Or(w.ServerInfo, w.Meta.ServerInfo, w.AgentInfo, w.Info)
	p.Hello = contract.Hello{Name: info.Name, Version: info.Version}

	// A lax program may echo whatever version it was offered, so the rest counts too.
	switch _, numbered := w.ProtocolVersion.(float64); {
	case numbered && w.ServerInfo.Name == "":
		p.protocol = ACP
	case w.Capabilities != nil || w.ServerInfo.Name != "":
		p.protocol = MCP
	}
	if p.program.Protocol == ACP || p.program.opening != initialize {
		return nil
	}

	if err := p.Stdio.Send(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)); err != nil {
		return err
	}
	// It may now ask for the client's roots, and refuse every path until it has them.
	// Its question is read only while we wait for a reply.
	for i := 0; i < 2 && p.program.Answers["roots/list"] != nil; i++ {
		if err := p.Call(ctx, "ping", nil, nil); err != nil && !IsReply(err) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// A welcome is the result of any of the handshakes.
type welcome struct {
	ProtocolVersion, Capabilities any
	ServerInfo, AgentInfo, Info   implementation
	Meta                          struct {
		ServerInfo implementation `json:"io.modelcontextprotocol/serverInfo"`
	} `json:"_meta"`
}

type implementation struct{ Name, Version string }

// answer replies to frame if it is one of a program's own requests.
func (p *Process) answer(frame []byte) {
	if p.program == nil || !new(jsonscan.PeekEnvelope(frame)).HasMethod() {
		return
	}
	request, err := jsonscan.ReadEnvelope(frame, nil)
	if err != nil || request.ID == nil {
		return
	}
	method, outcome := string(jsonscan.Text(request.Method)), `"error":{"code":-32601,"message":"Method not found"}`
	if result := p.program.Answers[method]; result != nil {
		outcome = `"result":` + string(result)
	} else if method == "ping" {
		outcome = `"result":{}`
	}
	reply := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, outcome)
	// The program may not read until it has written more, so the reader must not wait for this.
	go p.pipes.send(context.Background(), reply) //nolint:errcheck // the next read meets the same failure
}

// Session returns the id, as JSON, of an agent's one session. The first call opens it.
func (p *Process) Session(ctx context.Context, params json.RawMessage) (id []byte, err error) {
	if p.session.SessionID == nil {
		err = p.Call(ctx, "session/new", params, &p.session)
	}
	if err == nil && p.session.SessionID == nil {
		err = errors.New("answered session/new with no sessionId")
	}
	return p.session.SessionID, err
}
