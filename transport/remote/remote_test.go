package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/acp-bench/acp-bench/peer"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) // which fuzzing starts
}

var quiet = slog.New(slog.DiscardHandler)

type object = map[string]any

// agent acts out just enough of ACP to use every route.
func agent(ctx context.Context, req *peer.Request) (any, error) {
	var p struct {
		SessionID string `json:"sessionId"`
		N         int    `json:"n"`
	}
	if req.Method == "echo" {
		return req.Params.JSON, nil
	} else if err := req.Decode(&p); err != nil {
		return nil, err
	}
	switch req.Method {
	case "session/new":
		return object{"sessionId": "s1"}, nil
	case "session/prompt":
		var answer json.RawMessage
		err := req.Conn().Call(ctx, "session/request_permission", object{"sessionId": p.SessionID}, &answer)
		return answer, err
	case "session/load", "update":
		for i := range p.N {
			if err := req.Conn().Notify(ctx, "session/update", object{"sessionId": p.SessionID, "n": i}); err != nil {
				return nil, err
			}
		}
	}
	return object{}, nil
}

func serveAgent(t peer.Transport) { peer.New(t, peer.Options{Handler: agent, Logger: quiet}) }

// listen serves s until the test ends, and returns its URL.
func listen(t *testing.T, s *Server) string {
	l, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, s.Serve(l)) })
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		serving.Wait()
	})
	return urlOf(l)
}

func urlOf(l net.Listener) string { return "http://" + l.Addr().String() + endpoint }

type dialer func(t *testing.T, s *Server) peer.Transport

// overEach runs a test over WebSocket, HTTP/2 and HTTP/1.1.
func overEach(t *testing.T, test func(t *testing.T, dial dialer)) {
	for _, name := range []string{"ws", "http2", "http1"} {
		t.Run(name, func(t *testing.T) {
			test(t, func(t *testing.T, s *Server) peer.Transport {
				s.http.Protocols.SetUnencryptedHTTP2(name == "http2")
				s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					assert.Equal(t, name == "http2", r.ProtoMajor == 2 && r.Method != "PRI")
					s.serveHTTP(w, r)
				})
				if name == "ws" {
					return mustDial(t, DialWS, listen(t, s))
				}
				return mustDial(t, DialHTTP, listen(t, s))
			})
		})
	}
}

func mustDial(t *testing.T, dial func(context.Context, string) (peer.Transport, error), url string) peer.Transport {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the connection must outlive it
	transport, err := dial(ctx, url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, transport.Close()) })
	return transport
}

func initialized(t *testing.T, transport peer.Transport, handler peer.Handler) *peer.Conn {
	conn := peer.New(transport, peer.Options{Handler: handler, Logger: quiet})
	require.NoError(t, conn.Call(t.Context(), "initialize", object{}, nil))
	return conn
}

const initializeFrame = `{"jsonrpc":"2.0","id":0,"method":"initialize"}`

func exchange(t *testing.T, transport peer.Transport, frame string) string {
	t.Helper()
	require.NoError(t, transport.Write(&peer.Message{Frame: []byte(frame)}))
	m, err := transport.Read()
	require.NoError(t, err)
	return string(m.Frame)
}

func TestPromptTurn(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		large := strings.Repeat("a \"line\"\n", 1<<17)
		conn := initialized(t, dial(t, NewServer(serveAgent)), func(context.Context, *peer.Request) (any, error) { return large, nil })
		var session object
		require.NoError(t, conn.Call(t.Context(), "session/new", nil, &session))
		var got string
		require.NoError(t, conn.Call(t.Context(), "session/prompt", session, &got))
		assert.True(t, got == large, "the text came back changed")
	})
}

func TestReplayIsHandledBeforeLoadReturns(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		var handled atomic.Int64
		conn := initialized(t, dial(t, NewServer(serveAgent)), func(_ context.Context, req *peer.Request) (any, error) {
			var p struct{ N int64 }
			assert.NoError(t, req.Decode(&p))
			assert.Equal(t, handled.Add(1)-1, p.N)
			return nil, nil
		})
		for i := range 10 {
			handled.Store(0)
			require.NoError(t, conn.Call(t.Context(), "session/load", object{"sessionId": fmt.Sprint(i), "n": 200}, nil))
			require.EqualValues(t, 200, handled.Load())
		}
	})
}

func TestIDsComeBackUnchanged(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		transport := dial(t, NewServer(serveAgent))
		exchange(t, transport, initializeFrame)
		for _, params := range []string{`{}`, `{"sessionId":"s"}`, `{"sessionId":"no\nheader é"}`} {
			for _, id := range []string{`0`, `-1`, `9223372036854775807`, `null`, `""`, `"\u0061\n"`} {
				assert.Equal(t, `{"jsonrpc":"2.0","id":`+id+`,"result":`+params+`}`,
					exchange(t, transport, `{"jsonrpc":"2.0","id":`+id+`,"method":"echo","params":`+params+`}`))
			}
		}
	})
}

func TestBadFramesGetErrorsAndTheConnectionCarriesOn(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		transport := dial(t, NewServer(serveAgent))
		exchange(t, transport, initializeFrame)
		for _, c := range []struct {
			frame, id    string
			code, status int
		}{
			{`{"jsonrpc":`, "null", peer.CodeParse, 400},
			{``, "null", peer.CodeParse, 400},
			{`7`, "null", peer.CodeInvalidRequest, 400},
			{`{"jsonrpc":"2.0","id":"a"}`, `"a"`, peer.CodeInvalidRequest, 400},
			{`[` + initializeFrame + `]`, "null", peer.CodeInvalidRequest, 501},
			{`{"id":3,"method":"m","params":` + strings.Repeat("[", 20000), "3", peer.CodeInvalidRequest, 400},
		} {
			var reply struct {
				ID    json.RawMessage
				Error struct {
					Code int
					Data struct{ Status int }
				}
			}
			require.NoError(t, json.Unmarshal([]byte(exchange(t, transport, c.frame)), &reply))
			assert.Equal(t, c.id, string(reply.ID), "%.40s", c.frame)
			assert.Equal(t, c.code, reply.Error.Code, "%.40s", c.frame)
			if _, ok := transport.(*clientConn); ok {
				assert.Equal(t, c.status, reply.Error.Data.Status, "%.40s", c.frame)
			}
		}
		assert.Contains(t, exchange(t, transport, `{"jsonrpc":"2.0","id":1,"method":"m"}`), `"result"`)
	})
}

func TestEitherSideEndsCleanly(t *testing.T) {
	for _, closer := range []string{"client", "server's peer", "server"} {
		t.Run(closer, func(t *testing.T) {
			overEach(t, func(t *testing.T, dial dialer) {
				accepted := make(chan *peer.Conn, 1)
				s := NewServer(func(t peer.Transport) { accepted <- peer.New(t, peer.Options{Handler: agent}) })
				near := initialized(t, dial(t, s), nil)
				require.NoError(t, near.Call(t.Context(), "m", object{"sessionId": "s"}, nil))
				far := <-accepted

				require.NoError(t, map[string]func() error{"client": near.Close, "server's peer": far.Close, "server": s.Close}[closer]())
				assert.NoError(t, near.Wait())
				assert.NoError(t, far.Wait())
				s.mu.Lock()
				defer s.mu.Unlock()
				assert.Empty(t, s.conns)
			})
		})
	}
}

func TestCloseCutsOffAWriteThatNobodyReads(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		t.Parallel()
		accepted := make(chan peer.Transport, 1)
		near := dial(t, NewServer(func(t peer.Transport) {
			m, _ := t.Read()
			_ = m.Parse()
			_ = new(peer.Options).Respond(t, m.ID, nil, nil)
			accepted <- t
		}))
		exchange(t, near, initializeFrame)
		far := <-accepted

		failed := make(chan error)
		go func() {
			m := &peer.Message{Method: "m", Frame: make([]byte, 16<<20)}
			for {
				if err := far.Write(m); err != nil {
					failed <- err
					return
				}
			}
		}()
		_, err := near.Read()
		require.NoError(t, err)
		require.NoError(t, far.Close())
		assert.Error(t, <-failed)
	})
}
