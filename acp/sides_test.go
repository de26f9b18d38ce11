package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/internal/gen/acpschema"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func pipes() (a, b peer.Transport) {
	aReads, bWrites := io.Pipe()
	bReads, aWrites := io.Pipe()
	return transport.Stream(aReads, aWrites), transport.Stream(bReads, bWrites)
}

// A dialer returns a connection to a handler.
type dialer func(peer.Handler) *peer.Conn

func overEachTransport(t *testing.T, test func(t *testing.T, dial dialer)) {
	for name, pair := range map[string]func() (a, b peer.Transport){"bytes": pipes, "memory": transport.Memory} {
		t.Run(name, func(t *testing.T) {
			test(t, func(h peer.Handler) *peer.Conn {
				a, b := pair()
				served := peer.New(a, peer.Options{Handler: h, Strategy: gate.Strategy{}, Logger: slog.New(slog.DiscardHandler)})
				caller := peer.New(b, peer.Options{})
				t.Cleanup(func() { _, _ = caller.Close(), served.Close() })
				return caller
			})
		})
	}
}

func assertCode(t *testing.T, code int, err error, details string) {
	t.Helper()
	e, ok := errors.AsType[*peer.Error](err)
	require.True(t, ok, "want error %d (%s), got %v", code, details, err)
	assert.Equal(t, code, e.Code)
	assert.ErrorContains(t, e, details)
}

func TestEveryMethodCarriesItsParamsAndResult(t *testing.T) {
	acpschema.Need(t)
	nodes, err := schemaNodes()
	require.NoError(t, err)
	listed := map[any][]string{} // by side
	for _, node := range nodes {
		if method, ok := node["x-method"].(string); ok && !slices.Contains(listed[node["x-side"]], method) {
			listed[node["x-side"]] = append(listed[node["x-side"]], method)
		}
	}

	overEachTransport(t, func(t *testing.T, dial dialer) {
		exerciseSide[Agent](t, listed["agent"], func(h peer.Handler) any { return AgentConn{dial(h)} })
		exerciseSide[Client](t, listed["client"], func(h peer.Handler) any { return ClientConn{dial(h)} })
	})
}

// exerciseSide calls each method on a side that serves that one alone.
func exerciseSide[S interface{ Handler() peer.Handler }](t *testing.T, want []string, dial func(peer.Handler) any) {
	r := rand.New(rand.NewPCG(3, 4))
	var got []string
	for f := range reflect.TypeFor[S]().Fields() {
		if f.Name == "Extension" {
			continue
		}
		params, received := arbitrary(r, f.Type.In(2)), make(chan any, 1)
		returns := []reflect.Value{reflect.Zero(reflect.TypeFor[error]())}
		if f.Type.NumOut() == 2 {
			returns = append([]reflect.Value{arbitrary(r, f.Type.Out(0))}, returns...)
		}
		var side S
		reflect.ValueOf(&side).Elem().FieldByIndex(f.Index).Set(reflect.MakeFunc(f.Type, func(in []reflect.Value) []reflect.Value {
			received <- in[2].Interface()
			return returns
		}))
		conn := dial(func(ctx context.Context, req *peer.Request) (any, error) {
			got = append(got, req.Method)
			result, err := side.Handler()(ctx, req)
			assert.IsType(t, NewResult(req.Method), result)
			assert.Equal(t, params.Type(), reflect.TypeOf(NewParams(req.Method)).Elem())
			return result, err
		})
		out := reflect.ValueOf(conn).MethodByName(f.Name).Call([]reflect.Value{reflect.ValueOf(t.Context()), params})
		for i := range out {
			require.Equal(t, returns[i].Interface(), out[i].Interface(), f.Name)
		}
		assert.Equal(t, params.Interface(), <-received, f.Name)
	}
	assert.ElementsMatch(t, want, got)
}

func TestBadParams(t *testing.T) {
	never := Agent{Prompt: func(context.Context, ClientConn, PromptRequest) (PromptResponse, error) {
		return PromptResponse{}, errors.New("the handler ran")
	}}
	block := func(json string) []byte { return []byte(`{"sessionId":"s","prompt":[` + json + `]}`) }
	overEachTransport(t, func(t *testing.T, dial dialer) {
		conn := dial(never.Handler())
		for _, tc := range []struct {
			params any
			want   string
		}{
			{nil, "sessionId: required, but missing"},
			{[]int{1}, "want an object, got an array"},
			{map[string]any{"sessionId": 7}, "sessionId: want a string, got a number"},
			{map[string]any{"sessionId": nil}, "sessionId: want a string, got null"},
			{map[string]any{"SessionId": "s"}, "sessionId: required, but missing"},
			{CancelNotification{SessionID: "s"}, "prompt: required, but missing"},
			{PromptRequest{}, "prompt: want an array, got null"},
			{&PromptRequest{Prompt: []ContentBlock{nil}}, "prompt[0]: want"},
			{json.RawMessage(block(`{"type":"video"}`)), `prompt[0]: want type "text" or type "image"`},
			{json.RawMessage(block(`{"text":"x"}`)), `prompt[0]: want type "text"`},
			{json.RawMessage(block(`{"type":"text"}`)), "prompt[0].text: required, but missing"},
			{json.RawMessage(block(`{"type":"resource","resource":{"uri":"u"}}`)), "prompt[0].resource: want members text, uri or members blob, uri"},
		} {
			assertCode(t, peer.CodeInvalidParams, conn.Call(t.Context(), MethodPrompt, tc.params, nil), tc.want)
		}
	})
}

func TestNullParams(t *testing.T) {
	_, err := paramsOf[ListSessionsRequest](peer.Body{})
	require.NoError(t, err, "params may be left out when no member is required")
	for _, body := range []peer.Body{{JSON: []byte("null")}, {Value: (*ListSessionsRequest)(nil)}} {
		_, err = paramsOf[ListSessionsRequest](body)
		assert.EqualError(t, err, "want an object, got null")
	}
}

func TestUnservedAndExtensionMethods(t *testing.T) {
	overEachTransport(t, func(t *testing.T, dial dialer) {
		conn := dial(Agent{Extension: func(_ context.Context, req *peer.Request) (any, error) { return req.Method, nil }}.Handler())
		for _, method := range []string{MethodLogout, MethodPrompt, MethodCloseSession, MethodCancel, MethodReadTextFile, "session/fork"} {
			assertCode(t, peer.CodeMethodNotFound, conn.Call(t.Context(), method, nil, nil), method)
		}
		var echoed string
		require.NoError(t, conn.Call(t.Context(), "_x/echo", nil, &echoed))
		assert.Equal(t, "_x/echo", echoed)
		assertCode(t, peer.CodeMethodNotFound, dial(Client{}.Handler()).Call(t.Context(), "_x/echo", nil, nil), "_x/echo")
	})
}

func TestRequiredSlicesMayBeNil(t *testing.T) {
	kept := NewSessionResponse{SessionID: "s", Modes: &SessionModeState{}}
	servers := []MCPServer{MCPServerHTTP{}.AsMCPServer()}
	overEachTransport(t, func(t *testing.T, dial dialer) {
		agent := AgentConn{dial(Agent{NewSession: func(_ context.Context, _ ClientConn, p NewSessionRequest) (NewSessionResponse, error) {
			assert.Equal(t, MCPServerHTTP{Headers: []HTTPHeader{}}, p.MCPServers[0].Variant())
			return kept, nil
		}}.Handler())}
		_, err := agent.NewSession(t.Context(), NewSessionRequest{MCPServers: servers})
		require.NoError(t, err)

		var raw json.RawMessage
		params := json.RawMessage(`{"cwd":"","mcpServers":[{"type":"http","name":"","url":"","headers":[]}]}`)
		require.NoError(t, agent.Call(t.Context(), MethodNewSession, params, &raw))
		assert.JSONEq(t, `{"sessionId":"s","modes":{"currentModeId":"","availableModes":[]}}`, string(raw))
	})
	assert.Nil(t, kept.Modes.AvailableModes, "the handler's result was written to")
	assert.Equal(t, MCPServerHTTP{}, servers[0].Variant(), "the caller's params were written to")
}

func TestWhatBreaksTheSchemaIsNotPassedOn(t *testing.T) {
	overEachTransport(t, func(t *testing.T, dial dialer) {
		agent := AgentConn{dial(Agent{Prompt: func(context.Context, ClientConn, PromptRequest) (PromptResponse, error) {
			return PromptResponse{}, nil
		}}.Handler())}
		_, err := agent.Prompt(t.Context(), PromptRequest{})
		assertCode(t, peer.CodeInternal, err, "stopReason: want one of")

		client := ClientConn{dial(func(context.Context, *peer.Request) (any, error) { return struct{}{}, nil })}
		assert.ErrorContains(t, client.SessionUpdate(t.Context(), SessionNotification{}), "the params break the schema: update: want a variant")
		_, err = client.RequestPermission(t.Context(), RequestPermissionRequest{})
		assert.ErrorContains(t, err, "the result breaks the schema: outcome: want a variant")
	})
}
