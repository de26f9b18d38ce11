package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

// behind returns the URL of an agent, each request to which goes first to
// intercept. That reports whether it has answered.
func behind(t *testing.T, intercept func(http.ResponseWriter, *http.Request) bool) string {
	s := NewServer(serveAgent)
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Del("Prefer"); !intercept(w, r) { // as another server would ignore it
			s.serveHTTP(w, r)
		}
	})
	return listen(t, s)
}

func TestCookiesAndSessionHeadersAreSentBack(t *testing.T) {
	requests := make(chan string, 10)
	url := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get(connectionHeader) != "" {
			requests <- r.Method + " " + r.Header.Get("Cookie") + " " + r.Header.Get(sessionHeader)
		} else if r.Method == "POST" {
			http.SetCookie(w, &http.Cookie{Name: "node", Value: "7"})
		}
		return false
	})
	conn := initialized(t, mustDial(t, DialHTTP, url), agent)
	var session object
	require.NoError(t, conn.Call(t.Context(), "session/new", nil, &session))
	assert.Len(t, requests, 3, "the session's stream is open before the call returns")
	require.NoError(t, conn.Call(t.Context(), "session/prompt", session, nil))
	conn.Close()
	for _, want := range []string{"GET node=7 ", "POST node=7 ", "GET node=7 s1", "POST node=7 s1", "POST node=7 s1", "DELETE node=7 "} {
		assert.Equal(t, want, <-requests)
	}
}

func TestAStatusFailsOnlyItsCall(t *testing.T) {
	var status atomic.Int64
	transport := mustDial(t, DialHTTP, behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
		code := int(status.Swap(0))
		if code != 0 {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "because", code)
		}
		return code != 0
	}))
	conn := peer.New(transport, peer.Options{Logger: quiet})
	status.Store(503)
	require.ErrorContains(t, conn.Call(t.Context(), "initialize", nil, nil), "HTTP 503")
	require.NoError(t, conn.Call(t.Context(), "initialize", nil, nil))

	for refusal, code := range map[int]int{307: peer.CodeInvalidRequest, 404: peer.CodeInvalidRequest, 502: peer.CodeInternal} {
		// With a new session, it is the GET for its stream that is refused.
		for _, params := range []object{{"bulk": strings.Repeat("x", 2<<20)}, {"sessionId": fmt.Sprint(refusal)}} {
			status.Store(int64(refusal))
			var e *peer.Error
			require.ErrorAs(t, conn.Call(context.Background(), "m", params, nil), &e)
			assert.Equal(t, code, e.Code)
			assert.JSONEq(t, fmt.Sprintf(`{"status":%d,"details":"because"}`, refusal), string(e.Data.(json.RawMessage)))
			assert.NoError(t, conn.Call(context.Background(), "m", params, nil))
		}
	}
}

// Nobody is waiting for the answer to a reply or notification, so it would be lost unseen.
func TestAServerThatCannotTakeAReplyOrNotificationEndsTheConnection(t *testing.T) {
	for _, refusal := range []int{408, 429, 503} {
		for _, method := range []string{"session/prompt", "session/cancel"} {
			t.Run(fmt.Sprint(refusal, method), func(t *testing.T) {
				var posts atomic.Int64
				conn := initialized(t, mustDial(t, DialHTTP, behind(t, func(w http.ResponseWriter, r *http.Request) bool {
					refused := r.Method == "POST" && posts.Add(1) == 3
					if refused {
						http.Error(w, "because", refusal)
					}
					return refused
				})), agent)
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				var err error
				if session := (object{"sessionId": "s"}); method == "session/prompt" {
					err = conn.Call(ctx, method, session, nil) // the third POST answers the agent's callback
				} else {
					require.NoError(t, conn.Notify(ctx, method, session))
					err = conn.Notify(ctx, method, session)
				}
				assert.ErrorIs(t, err, peer.ErrClosed)
				assert.ErrorContains(t, err, fmt.Sprint("HTTP ", refusal))
			})
		}
	}
}

func TestARefusedReplyIsNotTakenForOneOfOurCalls(t *testing.T) {
	transport := mustDial(t, DialHTTP, listen(t, NewServer(serveAgent)))
	assert.Contains(t, exchange(t, transport, `{"jsonrpc":"2.0","id":1,"result":0}`), `"id":null,"error":{"code":-32600`)
}

func TestASessionsStreamIsOpenedAgain(t *testing.T) {
	var ended atomic.Bool
	conn := initialized(t, mustDial(t, DialHTTP, behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		return r.Method == "GET" && r.Header.Get(sessionHeader) != "" && !ended.Swap(true)
	})), nil)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	assert.NoError(t, conn.Call(ctx, "m", object{"sessionId": "s"}, nil))
}

func TestEventsFromAnotherServer(t *testing.T) {
	transport := mustDial(t, DialHTTP, behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == "GET" {
			fmt.Fprint(w, "event: message\r\ndata: {\"id\":1,\r\ndata: \"result\":not parsed\r\n\r\ndata: {\"result\":\"")
			for range 65 {
				fmt.Fprint(w, strings.Repeat("x", 1<<20))
			}
			fmt.Fprint(w, "\",\"id\":2,\"more\":\""+strings.Repeat("x", 1<<20)+"\"}\n\ndata: next\n\ndata: cut short")
		}
		return r.Method == "GET"
	}))
	exchange(t, transport, initializeFrame)

	m, err := transport.Read()
	require.NoError(t, err)
	assert.Equal(t, &peer.Message{Frame: []byte("{\"id\":1,\n\"result\":not parsed")}, m)

	_, err = transport.Read()
	var bad *peer.FrameError
	require.ErrorAs(t, err, &bad)
	assert.Equal(t, peer.IntID(2), bad.Call)

	m, err = transport.Read()
	require.NoError(t, err)
	assert.Equal(t, "next", string(m.Frame))
	_, err = transport.Read()
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestWebSocketIgnoresBinaryMessages(t *testing.T) {
	conn, resp, err := websocket.Dial(t.Context(), listen(t, NewServer(serveAgent)), nil) //nolint:bodyclose // Dial closes it
	require.NoError(t, err)
	defer conn.Close(websocket.StatusNormalClosure, "")
	assert.NotEmpty(t, resp.Header.Get(connectionHeader))

	require.NoError(t, conn.Write(t.Context(), websocket.MessageBinary, []byte("not JSON")))
	require.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(initializeFrame)))
	kind, reply, err := conn.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, websocket.MessageText, kind)
	assert.Equal(t, `{"jsonrpc":"2.0","id":0,"result":{}}`, string(reply))
}

func TestDialling(t *testing.T) {
	s := NewServer(serveAgent)
	url := listen(t, s)
	bare := strings.TrimSuffix(strings.TrimPrefix(url, "http://"), endpoint)
	for _, dial := range []func(context.Context, string) (peer.Transport, error){DialWS, DialHTTP} {
		initialized(t, mustDial(t, dial, "ws://"+bare), nil).Close()
		for _, bad := range []string{"", bare, "ftp://" + bare} {
			_, err := dial(t.Context(), bad)
			assert.ErrorContains(t, err, "is not a server's URL")
		}
	}

	silent := behind(t, func(http.ResponseWriter, *http.Request) bool { return true })
	assert.ErrorContains(t, mustDial(t, DialHTTP, silent).Write(&peer.Message{Frame: []byte(initializeFrame)}), "is this an ACP server?")
	_, err := DialWS(t.Context(), silent)
	assert.ErrorContains(t, err, "cannot connect to "+silent)
}
