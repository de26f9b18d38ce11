package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// A Program says how to talk to an ACP agent or MCP server that knows nothing
// of acp-bench.
type Program struct {
	Protocol string // ACP or MCP
	// Handshake is sent a frame at a time. Each request in it must get a result.
	Handshake [][]byte
	// Ping is a method that has no side effects and needs no params.
	Ping string
	// Meta is the members that every request needs in its _meta, if there are any.
	Meta string
	// NullID says whether the protocol lets a request have the id null.
	NullID bool
	// Answer gives the result for one of the program's own requests. If it is nil
	// or returns nil, a ping gets an empty result and any other method an error.
	Answer func(method string, params []byte) (result []byte)
}

// The protocols.
const (
	ACP = "ACP"
	MCP = "MCP"
)

const (
	clientInfo    = `{"name":"acp-bench","version":"1"}`
	statelessMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":` + clientInfo
)

// stock has a handshake for each form of each protocol, the usual two first.
// None offers a capability,
// so the program has no cause to ask anything of its client.
var stock = []Program{
	{Protocol: MCP, Ping: "ping", Handshake: [][]byte{
		opening("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":`+clientInfo+`}`),
		[]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`),
	}},
	{Protocol: ACP, Ping: "session/list", NullID: true, Handshake: [][]byte{initializeACP}},
	// Revision 2026-07-28 of MCP has neither initialize nor ping.
	{Protocol: MCP, Ping: "server/discover", Meta: statelessMeta, Handshake: [][]byte{
		opening("server/discover", `{"_meta":{`+statelessMeta+`}}`),
	}},
	{Protocol: ACP, Ping: "session/list", Handshake: [][]byte{
		opening("initialize", `{"protocolVersion":2,"capabilities":{},"info":`+clientInfo+`}`),
	}},
}

var initializeACP = opening("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`)

func opening(method, params string) []byte { return Request(FirstID, method, []byte(params)) }

// Detect finds out what a program speaks. It tries each handshake in a process
// of its own, since the wrong one may leave a program unusable.
func Detect(ctx context.Context, spec Spec) (*Program, error) {
	var reasons []string
	limit := startTimeout
	for _, program := range stock {
		spec.Program = &program
		p, err := start(ctx, spec, limit, (*Process).shakeHands)
		if err == nil {
			_ = p.Close() // how it exits is a question for the suite
			if p.protocol == program.Protocol {
				return &program, nil
			}
			err = errors.New("its reply to initialize is that of neither protocol")
		}
		reasons = append(reasons, err.Error())
		limit = startTimeout / 6 // whatever it had to fetch or build is done
	}
	return nil, fmt.Errorf("makes no ACP or MCP handshake: %s", strings.Join(slices.Compact(reasons[:2]), "; as ACP: "))
}

func (p *Process) shakeHands(ctx context.Context) error {
	var w welcome
	for _, frame := range p.program.Handshake {
		m := &peer.Message{Frame: frame}
		if err := m.Parse(); err != nil {
			return err
		}
		var result json.RawMessage
		err := p.stdio.Send(ctx, frame)
		if err == nil && !m.ID.IsZero() {
			err = p.stdio.await(ctx, m.ID, &result)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.Method, err)
		}
		_ = json.Unmarshal(result, &w) // a member of an odd type is only left out
	}
	info := cmp.Or(w.ServerInfo, w.Meta.ServerInfo, w.AgentInfo, w.Info)
	p.Hello = contract.Hello{Name: info.Name, Version: info.Version}

	// A lax program may echo whatever version it was offered, so the rest counts too.
	switch _, numbered := w.ProtocolVersion.(float64); {
	case numbered && w.ServerInfo.Name == "":
		p.protocol = ACP
	case w.Capabilities != nil || w.ServerInfo.Name != "":
		p.protocol = MCP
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
	if method == "ping" {
		outcome = `"result":{}`
	}
	if p.program.Answer != nil {
		if result := p.program.Answer(method, request.Params); result != nil {
			outcome = `"result":` + string(result)
		}
	}
	reply := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, outcome)
	// The program may not read until it has written more, so the reader must not wait for this.
	go p.pipes.send(context.Background(), reply) //nolint:errcheck // the next read meets the same failure
}
