package interop

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

type sdkClient struct {
	sdk.Client // the methods that no test calls
	content    string

	mu   sync.Mutex
	said strings.Builder
}

func (c *sdkClient) ReadTextFile(_ context.Context, p sdk.ReadTextFileRequest) (sdk.ReadTextFileResponse, error) {
	if p.Path != filePath {
		return sdk.ReadTextFileResponse{}, fmt.Errorf("no file %q", p.Path)
	}
	return sdk.ReadTextFileResponse{Content: c.content}, nil
}

func (c *sdkClient) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.said.WriteString(n.Update.AgentMessageChunk.Content.Text.Text)
	return nil
}

func TestGoSDKAsClient(t *testing.T) {
	content := fileContent(t)
	eachContender(t, func(t *testing.T, c matrix.Contender) {
		serve, client := start(t, serveCommand(t, c)), &sdkClient{content: content}
		ctx, conn := bounded(t), sdk.NewClientSideConnection(client, serve.stdin, serve.stdout)

		hello, err := conn.Initialize(ctx, sdk.InitializeRequest{
			ProtocolVersion:    sdk.ProtocolVersionNumber,
			ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{ReadTextFile: true}},
		})
		require.NoError(t, err)
		require.Equal(t, "acp-bench", hello.AgentInfo.Name)
		session, err := conn.NewSession(ctx, sdk.NewSessionRequest{Cwd: "/project", McpServers: []sdk.McpServer{}})
		require.NoError(t, err)
		result, err := conn.Prompt(ctx, sdk.PromptRequest{
			SessionId: session.SessionId,
			Prompt:    []sdk.ContentBlock{sdk.TextBlock(greeting), sdk.ResourceLinkBlock("menu", fileURI)},
		})
		require.NoError(t, err)
		require.Equal(t, sdk.StopReasonEndTurn, result.StopReason)

		require.NoError(t, serve.stdin.Close())
		<-conn.Done()
		require.NoError(t, serve.Wait())
		client.mu.Lock()
		defer client.mu.Unlock()
		requireEcho(t, content, client.said.String())
	})
}

// beAgent is the variable that makes the test binary an agent built on the SDK.
const beAgent = "ACP_BENCH_TEST_SDK_AGENT"

type sdkAgent struct {
	sdk.Agent // the methods that no test calls
	conn      chan *sdk.AgentSideConnection
}

func serveSDKAgent() {
	agent := sdkAgent{conn: make(chan *sdk.AgentSideConnection, 1)}
	conn := sdk.NewAgentSideConnection(agent, os.Stdout, os.Stdin)
	agent.conn <- conn
	<-conn.Done()
}

func (sdkAgent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber}, nil
}

func (sdkAgent) NewSession(context.Context, sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	return sdk.NewSessionResponse{SessionId: "only"}, nil
}

func (a sdkAgent) Prompt(ctx context.Context, p sdk.PromptRequest) (sdk.PromptResponse, error) {
	conn := <-a.conn
	file, err := conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: p.SessionId, Path: p.Prompt[1].ResourceLink.Name})
	for _, text := range []string{p.Prompt[0].Text.Text, file.Content} {
		if err == nil {
			err = conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: p.SessionId, Update: sdk.UpdateAgentMessageText(text)})
		}
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err
}

func TestGoSDKAsAgent(t *testing.T) {
	content := fileContent(t)
	t.Setenv(beAgent, "1")
	eachContender(t, func(t *testing.T, c matrix.Contender) {
		var said strings.Builder
		opts := peer.Options{Handler: acp.Client{
			ReadTextFile: func(_ context.Context, _ acp.AgentConn, p acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
				assert.Equal(t, filePath, p.Path)
				return acp.ReadTextFileResponse{Content: content}, nil
			},
			SessionUpdate: func(_ context.Context, _ acp.AgentConn, n acp.SessionNotification) error {
				said.WriteString(n.Update.Variant().(acp.AgentMessageChunk).Content.Variant().(acp.TextContent).Text)
				return nil
			},
		}.Handler()}
		var err error
		opts.Strategy, opts.Codec, err = catalog.Builtin.Lookup(c)
		require.NoError(t, err)
		agent := start(t, os.Args[:1])
		ctx, conn := bounded(t), acp.AgentConn{Conn: peer.New(transport.Stream(agent.stdout, agent.stdin), opts)}
		defer conn.Close()

		hello, err := conn.Initialize(ctx, acp.InitializeRequest{
			ProtocolVersion:    acp.Version,
			ClientCapabilities: &acp.ClientCapabilities{FS: &acp.FileSystemCapabilities{ReadTextFile: new(true)}},
		})
		require.NoError(t, err)
		require.Equal(t, acp.Version, hello.ProtocolVersion)
		session, err := conn.NewSession(ctx, acp.NewSessionRequest{Cwd: "/project"})
		require.NoError(t, err)
		result, err := conn.Prompt(ctx, acp.PromptRequest{SessionID: session.SessionID, Prompt: []acp.ContentBlock{
			acp.TextContent{Text: greeting}.AsContentBlock(), acp.ResourceLink{Name: filePath, URI: fileURI}.AsContentBlock(),
		}})
		require.NoError(t, err)
		require.Equal(t, acp.StopReasonEndTurn, result.StopReason)
		requireEcho(t, content, said.String())
	})
}
