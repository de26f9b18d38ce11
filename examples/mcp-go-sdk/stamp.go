package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// retainedMeta stages stamp/retained. The SDK stamps results only for a client
// on protocol 2026-07-28 or later, as its own is.
func retainedMeta() (mcp.Result, error) {
	ctx, meta := context.Background(), mcp.Meta{"owner": "handler"}
	server := mcp.NewServer(&mcp.Implementation{Name: "server", Version: "1"}, nil)
	server.AddPrompt(&mcp.Prompt{Name: "kept"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Meta: meta}, nil
	})
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		return nil, err
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "client", Version: "1"}, nil).Connect(ctx, near, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if _, err := client.GetPrompt(ctx, &mcp.GetPromptParams{Name: "kept"}); err != nil {
		return nil, err
	}
	saw := fmt.Sprintf("the handler's _meta map has the keys %q", slices.Sorted(maps.Keys(meta)))
	return &untyped{value: object{"held": len(meta) == 1, "saw": saw}}, nil
}
