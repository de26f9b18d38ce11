package main

import (
	"bytes"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// newProtocol makes each request look as it would from a client on protocol
// 2026-07-28. The SDK needs no initialize from such a client, and stamps its results.
type newProtocol struct {
	mcp.Transport
	mcp.Connection
}

const requestMeta = `"_meta":{"` + mcp.MetaKeyProtocolVersion + `":"2026-07-28","` + mcp.MetaKeyClientCapabilities + `":{}}}`

func (p *newProtocol) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	p.Connection, err = p.Transport.Connect(ctx)
	return p, err
}

func (p *newProtocol) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	if req, ok := message.(*jsonrpc.Request); ok && bytes.HasPrefix(req.Params, []byte("{")) {
		members := bytes.TrimSpace(req.Params[:bytes.LastIndexByte(req.Params, '}')])
		if len(members) > 1 {
			members = append(members, ',')
		}
		req.Params = slices.Concat(members, []byte(requestMeta))
	}
	return message, err
}
