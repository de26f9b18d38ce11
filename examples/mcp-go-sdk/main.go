// A subject on the MCP go-sdk, with the four methods as custom methods.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const sdk = "github.com/modelcontextprotocol/go-sdk"

type params struct {
	mcp.ParamsBase
	Name   string          `json:"name"`
	Key    string          `json:"key"`
	Method string          `json:"method"`
	Value  json.RawMessage `json:"value"`
}

var kept sync.Map

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "mcp-go-sdk", Version: "1"}, nil)
	add := func(method string, handle func(*params) (mcp.Result, error)) error {
		return mcp.AddReceivingCustomMethod(server, method, func(_ context.Context, _ *mcp.ServerSession, p *params) (mcp.Result, error) {
			return handle(cmp.Or(p, new(params))) // nil if the request had none
		})
	}
	err := errors.Join(add("_bench/hello", hello), add("_bench/case", act), add("_bench/load", load), add("_bench/get", get))
	if err != nil {
		log.Fatal(err)
	}
	err = server.Run(context.Background(), &newProtocol{Transport: new(mcp.StdioTransport)})
	if err != nil {
		log.Fatal(err)
	}
}

func hello(*params) (mcp.Result, error) {
	build, _ := debug.ReadBuildInfo()
	i := slices.IndexFunc(build.Deps, func(m *debug.Module) bool { return m.Path == sdk })
	return &untyped{value: object{"contract": 1, "name": sdk, "version": build.Deps[i].Version, "cases": slices.Sorted(maps.Keys(cases))}}, nil
}

func act(p *params) (mcp.Result, error) {
	if act := cases[p.Name]; act != nil {
		return act()
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such case"}
}

func load(p *params) (mcp.Result, error) {
	result, err := decode(p.Method, p.Value)
	kept.Store(p.Key, result)
	return new(mcp.ResultBase), err
}

func get(p *params) (mcp.Result, error) {
	if result, ok := kept.Load(p.Key); ok {
		return result.(mcp.Result), nil
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no such key"}
}
