package acp

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

func BenchmarkParams(b *testing.B) {
	item := `{"type":"content","content":{"type":"text","text":"a line","annotations":{"audience":["user"]}}}`
	body := peer.Body{JSON: []byte(`{"sessionId":"s","update":{"sessionUpdate":"tool_call","toolCallId":"t","title":"Read","kind":"read",` +
		`"locations":[{"path":"/a.go","line":7}],"content":[` + item + "," + item + `]}}`)}
	for b.Loop() {
		if _, err := paramsOf[SessionNotification](body); err != nil {
			b.Fatal(err)
		}
	}
}

// The other side answers with ready bytes, so most of a call is its decoding.
func BenchmarkResult(b *testing.B) {
	session := `{"sessionId":"0123456789abcdef","cwd":"/home/user/project","title":"Fix the parser","updatedAt":"2026-01-02T10:00:00Z"}`
	results := map[string]json.RawMessage{
		MethodListSessions: []byte(`{"sessions":[` + strings.Repeat(session+",", 800) + session + `]}`),
		MethodReadTextFile: []byte(`{"content":"` + strings.Repeat(`\treturn fmt.Errorf(\"cannot read the file\")\n`, 2000) + `"}`),
	}
	for _, c := range codecs {
		near, far := pipes()
		conn := peer.New(near, peer.Options{Codec: c})
		served := peer.New(far, peer.Options{Codec: codecs[2], Handler: func(_ context.Context, req *peer.Request) (any, error) {
			return results[req.Method], nil
		}})
		b.Run("list/"+c.Name(), func(b *testing.B) {
			for b.Loop() {
				_, err := AgentConn{conn}.ListSessions(b.Context(), ListSessionsRequest{})
				require.NoError(b, err)
			}
		})
		b.Run("file/"+c.Name(), func(b *testing.B) {
			for b.Loop() {
				_, err := ClientConn{conn}.ReadTextFile(b.Context(), ReadTextFileRequest{})
				require.NoError(b, err)
			}
		})
		_, _ = conn.Close(), served.Close()
	}
}
