package acp_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func Example() {
	agent := acp.Agent{
		Prompt: func(ctx context.Context, client acp.ClientConn, p acp.PromptRequest) (acp.PromptResponse, error) {
			err := client.SessionUpdate(ctx, acp.SessionNotification{
				SessionID: p.SessionID,
				Update:    acp.AgentMessageChunk{Content: acp.TextContent{Text: "Hello."}.AsContentBlock()}.AsSessionUpdate(),
			})
			return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, err
		},
	}
	client := acp.Client{
		SessionUpdate: func(_ context.Context, _ acp.AgentConn, n acp.SessionNotification) error {
			if chunk, ok := n.Update.Variant().(acp.AgentMessageChunk); ok {
				if text, ok := chunk.Content.Variant().(acp.TextContent); ok {
					fmt.Println(text.Text)
				}
			}
			return nil
		},
	}

	a, b := transport.Memory()
	defer peer.New(a, peer.Options{Handler: agent.Handler()}).Close()
	conn := acp.AgentConn{Conn: peer.New(b, peer.Options{Handler: client.Handler()})}
	defer conn.Close()

	result, err := conn.Prompt(context.Background(), acp.PromptRequest{SessionID: "s"})
	fmt.Println(result.StopReason, err)
	// Output:
	// Hello.
	// end_turn <nil>
}

func ExampleContentBlock() {
	data, _ := json.Marshal(acp.ResourceLink{Name: "a.go", URI: "file:///a.go"}.AsContentBlock())
	fmt.Println(string(data))

	var block acp.ContentBlock
	err := acp.Unmarshal(data, &block)
	fmt.Printf("%T %v\n", block.Variant(), err)
	// Output:
	// {"type":"resource_link","name":"a.go","uri":"file:///a.go"}
	// acp.ResourceLink <nil>
}
