package limits

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/codec/sonic"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestSixteenLargePromptsLetOthersThrough(t *testing.T) {
	heavy(t)
	started := make(chan struct{}, 16)
	handler := acp.Agent{
		Prompt: func(ctx context.Context, _ acp.ClientConn, _ acp.PromptRequest) (acp.PromptResponse, error) {
			started <- struct{}{}
			<-ctx.Done()
			return acp.PromptResponse{}, ctx.Err()
		},
		CloseSession: func(context.Context, acp.ClientConn, acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
			return acp.CloseSessionResponse{}, nil
		},
	}.Handler()
	fromClient, toAgent, err := os.Pipe()
	require.NoError(t, err)
	fromAgent, toClient, err := os.Pipe()
	require.NoError(t, err)
	defer peer.New(transport.Stream(fromClient, toClient), peer.Options{Handler: handler}).Close()
	agent := acp.AgentConn{Conn: peer.New(transport.Stream(fromAgent, toAgent), peer.Options{})}
	defer agent.Close()

	ctx, cancel := context.WithTimeout(t.Context(), lostAfter)
	defer cancel()
	text := []acp.ContentBlock{acp.TextContent{Text: strings.Repeat("x", 9e6)}.AsContentBlock()}
	var prompts errgroup.Group
	for i := range cap(started) {
		prompts.Go(func() error {
			result, err := agent.Prompt(ctx, acp.PromptRequest{SessionID: "s", Prompt: text})
			assert.Equal(t, acp.StopReasonCancelled, result.StopReason, i)
			return err
		})
	}
	for range 9 { // as many as have room
		<-started
	}
	_, err = agent.CloseSession(ctx, acp.CloseSessionRequest{SessionID: "another"})
	require.NoError(t, err)
	require.NoError(t, agent.Cancel(ctx, acp.CancelNotification{SessionID: "s"}))
	require.NoError(t, prompts.Wait())
}

// At 10 ms an update, the agent's lead is how late a cancelled turn ends.
func TestAgentStaysCloseToASlowClient(t *testing.T) {
	heavy(t)
	for _, name := range []string{"ws", "http"} { // package peer tries pipes
		t.Run(name, func(t *testing.T) {
			var sent, handled, lead atomic.Int64
			c := newSite(t, name, peer.Options{Strategy: strategies[0], Codec: codec.Std(), Handler: func(ctx context.Context, req *peer.Request) (any, error) {
				if req.Method != "update" {
					return soakHandler(ctx, req)
				}
				time.Sleep(time.Millisecond)
				lead.Store(max(lead.Load(), sent.Load()-handled.Add(1)))
				return nil, nil
			}}).lasting
			for text := strings.Repeat("x", 4<<10); sent.Load() < 2000; sent.Add(1) {
				require.NoError(t, c.server.Notify(t.Context(), "update", text))
			}
			require.NoError(t, c.server.Call(t.Context(), "echo", ticket{}, nil))
			assert.Less(t, lead.Load(), int64(450))
		})
	}
}

// Each burst is more than a side has room for.
func TestHealthyPeersRefuseNothing(t *testing.T) {
	heavy(t)
	for _, burst := range []struct {
		method        string
		calls, length int
	}{{"echo", 150, 1 << 20}, {"callback", 150, 1 << 20}, {"echo", 10_000, 0}, {"callback", 4000, 0}, {"callback", 10_000, 0}} {
		for i, name := range transports {
			t.Run(fmt.Sprintf("%s/%dx%d/%s", burst.method, burst.calls, burst.length, name), func(t *testing.T) {
				c := newSite(t, name, peer.Options{Handler: soakHandler, Strategy: strategies[i], Codec: sonic.New(), Logger: quiet}).lasting
				params := ticket{Length: burst.length, Text: strings.Repeat("x", burst.length)}
				ctx, cancel := context.WithTimeout(t.Context(), lostAfter)
				defer cancel()
				var callers errgroup.Group
				for n := range int64(2 * burst.calls) {
					callers.Go(func() error { return c.caller(n).Call(ctx, burst.method, params, nil) })
				}
				require.NoError(t, callers.Wait())
			})
		}
	}
}
