package agent

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// An editor is a client with one session open.
type editor struct {
	acp.AgentConn
	session acp.SessionID
	chunks  []acp.ContentBlock
}

type readFunc func(context.Context, acp.AgentConn, acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error)

func open(t *testing.T, read readFunc) *editor {
	t.Helper()
	e := new(editor)
	client := acp.Client{
		ReadTextFile: read,
		SessionUpdate: func(_ context.Context, _ acp.AgentConn, n acp.SessionNotification) error {
			assert.Equal(t, e.session, n.SessionID)
			e.chunks = append(e.chunks, n.Update.Variant().(acp.AgentMessageChunk).Content)
			return nil
		},
	}
	a, b := transport.Memory()
	served := peer.New(a, peer.Options{Handler: New()})
	e.Conn = peer.New(b, peer.Options{Handler: client.Handler()})
	t.Cleanup(func() { _, _ = e.Close(), served.Close() })

	hello, err := e.Initialize(t.Context(), acp.InitializeRequest{
		ProtocolVersion:    7,
		ClientCapabilities: &acp.ClientCapabilities{FS: &acp.FileSystemCapabilities{ReadTextFile: new(read != nil)}},
	})
	require.NoError(t, err)
	require.Equal(t, acp.Version, hello.ProtocolVersion)
	opened, err := e.NewSession(t.Context(), acp.NewSessionRequest{Cwd: "/"})
	require.NoError(t, err)
	e.session = opened.SessionID
	return e
}

func (e *editor) prompt(t *testing.T, want acp.StopReason, blocks ...acp.ContentBlock) []acp.ContentBlock {
	t.Helper()
	e.chunks = nil
	result, err := e.Prompt(t.Context(), acp.PromptRequest{SessionID: e.session, Prompt: blocks})
	require.NoError(t, err)
	require.Equal(t, want, result.StopReason)
	return e.chunks
}

func text(s string) acp.ContentBlock { return acp.TextContent{Text: s}.AsContentBlock() }
func link(uri string) acp.ContentBlock {
	return acp.ResourceLink{Name: "name", URI: uri}.AsContentBlock()
}

func TestEcho(t *testing.T) {
	e := open(t, func(_ context.Context, _ acp.AgentConn, p acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
		if p.Path == "/gone" {
			return acp.ReadTextFileResponse{}, &peer.Error{Code: codeNotFound, Message: "Resource not found"}
		}
		return acp.ReadTextFileResponse{Content: "content of " + p.Path}, nil
	})
	image, page := acp.ImageContent{Data: "AAAA", MimeType: "image/png"}.AsContentBlock(), link("https://example.com/")
	embedded := acp.EmbeddedResource{Resource: acp.TextResourceContents{Text: "inline"}.AsEmbeddedResourceResource()}.AsContentBlock()
	assert.Equal(t, []acp.ContentBlock{
		text("hi"), text("Cannot read \"/gone\": JSON-RPC error -32002: Resource not found\n"), text("content of /a b"), text("inline"), image, page,
	}, e.prompt(t, acp.StopReasonEndTurn,
		text("hi"), link("file:///gone"), link("file:///a%20b"), embedded, image, page,
	))
	assert.Empty(t, e.prompt(t, acp.StopReasonEndTurn))
}

func TestClientThatReadsNoFiles(t *testing.T) {
	assert.Equal(t, []acp.ContentBlock{text("Cannot read \"/a\": the client does not offer fs/read_text_file.\n")},
		open(t, nil).prompt(t, acp.StopReasonEndTurn, link("file:///a")))
}

func TestLongTextIsSplitBetweenCharacters(t *testing.T) {
	long := "a" + strings.Repeat("😀", maxChunk/2)
	var joined string
	for _, chunk := range open(t, nil).prompt(t, acp.StopReasonEndTurn, text(long)) {
		part := chunk.Variant().(acp.TextContent).Text
		assert.True(t, utf8.ValidString(part) && len(part) <= maxChunk)
		joined += part
	}
	assert.True(t, joined == long)
}

func TestCancelWhileTheClientReads(t *testing.T) {
	e := open(t, func(ctx context.Context, agent acp.AgentConn, p acp.ReadTextFileRequest) (acp.ReadTextFileResponse, error) {
		assert.NoError(t, agent.Cancel(context.WithoutCancel(ctx), acp.CancelNotification{SessionID: p.SessionID}))
		<-ctx.Done() // the agent withdraws its request
		return acp.ReadTextFileResponse{}, ctx.Err()
	})
	assert.Equal(t, []acp.ContentBlock{text("a")}, e.prompt(t, acp.StopReasonCancelled, text("a"), link("file:///slow"), text("b")))
	assert.Equal(t, []acp.ContentBlock{text("c")}, e.prompt(t, acp.StopReasonEndTurn, text("c")))
}

func TestErrors(t *testing.T) {
	code := func(_ any, err error) int {
		e, _ := errors.AsType[*peer.Error](err)
		require.NotNil(t, e)
		return e.Code
	}
	e, ctx := open(t, nil), t.Context()
	assert.Equal(t, codeNotFound, code(open(t, nil).Prompt(ctx, acp.PromptRequest{SessionID: e.session})), "another connection's session")
	_, err := e.CloseSession(ctx, acp.CloseSessionRequest{SessionID: e.session})
	require.NoError(t, err)
	assert.Equal(t, codeNotFound, code(e.Prompt(ctx, acp.PromptRequest{SessionID: e.session})))
	assert.Equal(t, peer.CodeMethodNotFound, code(e.LoadSession(ctx, acp.LoadSessionRequest{})))
	assert.Equal(t, peer.CodeMethodNotFound, code(nil, e.Call(ctx, "_x/y", nil, nil)))
}

func TestSessionsAreBounded(t *testing.T) {
	a := &agent{sessions: map[acp.SessionID]bool{}}
	var err error
	for i := 0; err == nil && i <= maxSessions; i++ {
		_, err = a.newSession(t.Context(), acp.ClientConn{}, acp.NewSessionRequest{})
	}
	assert.ErrorContains(t, err, "the limit of 100000 open sessions")
	assert.Equal(t, maxSessions, len(a.sessions))
}

func TestFilePath(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///a/caf%C3%A9%20%23%3F%2541+.go": "/a/café #?%41+.go",
		"file:///a/100% sure é.txt":             "/a/100% sure é.txt",
		"file:///a.go?symbol=f#L1:9":            "/a.go",
		"FILE://localhost/a":                    "/a",
		"file:/a":                               "/a",
		"file:///c%3A/src/a.go":                 "c:/src/a.go",
		"file://C:/src/a.go":                    "C:/src/a.go",
		"file://server/share/a":                 "//server/share/a",
		"file://server":                         "",
		"file:a":                                "",
		"https://example.com/a":                 "",
	} {
		path, ok := filePath(uri)
		assert.Equal(t, want, path, uri)
		assert.Equal(t, want != "", ok, uri)
	}
}
