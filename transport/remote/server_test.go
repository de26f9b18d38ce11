package remote

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

// A visitor calls a server's handler as a client would, with no socket, in a bubble.
type visitor struct {
	t      *testing.T
	server *Server
	id     string
	far    *peer.Conn
}

func visit(t *testing.T, test func(*testing.T, *visitor)) {
	synctest.Test(t, func(t *testing.T) {
		v := &visitor{t: t}
		v.server = NewServer(func(t peer.Transport) { v.far = peer.New(t, peer.Options{Handler: agent, Logger: quiet}) })
		defer v.server.Close()
		w := v.do("POST", initializeFrame)
		require.Equal(t, 200, w.Code)
		require.Equal(t, `{"jsonrpc":"2.0","id":0,"result":{}}`, w.Body.String())
		v.id = w.Header().Get(connectionHeader)
		synctest.Wait()
		test(t, v)
	})
}

// request takes headers as names and values in turn. An empty value removes one.
func (v *visitor) request(method, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, "http://127.0.0.1:80/acp", strings.NewReader(body))
	headers = append([]string{"Content-Type", jsonType, "Accept", eventsType, connectionHeader, v.id}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Del(headers[i]); headers[i+1] != "" {
			r.Header.Set(headers[i], headers[i+1])
		}
	}
	return r
}

func (v *visitor) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	v.server.serveHTTP(w, r)
	return w
}

func (v *visitor) do(method, body string, headers ...string) *httptest.ResponseRecorder {
	return v.serve(v.request(method, body, headers...))
}

func (v *visitor) call(id, method, params, session string) {
	frame := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params)
	require.Equal(v.t, 202, v.do("POST", frame, sessionHeader, session).Code)
	synctest.Wait()
}

// open opens a stream. The function returned closes it, and gives what came.
func (v *visitor) open(session string) (drop func() string) {
	ctx, cancel := context.WithCancel(v.t.Context())
	body := make(chan string, 1)
	go func() { body <- v.serve(v.request("GET", "", sessionHeader, session).WithContext(ctx)).Body.String() }()
	synctest.Wait()
	return func() string {
		cancel()
		return <-body
	}
}

func TestStatuses(t *testing.T) {
	const prompt = `{"jsonrpc":"2.0","id":1,"method":"m","params":{"sessionId":"s"}}`
	visit(t, func(t *testing.T, v *visitor) {
		defer v.open("")()
		for _, c := range []struct {
			status       int
			method, body string
			headers      []string
		}{
			{202, "POST", prompt, []string{sessionHeader, "s", "Content-Type", "Application/JSON; charset=utf-8"}},
			{202, "POST", "\uFEFF" + `{"jsonrpc":"2.0","method":"m"}`, nil},
			{403, "POST", prompt, []string{"Origin", "http://localhost:3000"}},
			{400, "POST", prompt, nil},
			{400, "POST", prompt, []string{sessionHeader, "other"}},
			{400, "POST", prompt, []string{connectionHeader, ""}},
			{400, "POST", `{"jsonrpc":"2.0","method":"initialize"}`, []string{connectionHeader, ""}},
			{400, "POST", `[`, nil},
			{501, "POST", ` [` + prompt + `]`, nil},
			{404, "POST", prompt, []string{connectionHeader, "unknown"}},
			{415, "POST", prompt, []string{"Content-Type", "text/plain"}},
			{403, "POST", prompt, []string{"Origin", "https://example.com"}},
			{403, "POST", prompt, []string{"Origin", "null"}},
			{403, "GET", "", []string{"Origin", "http://localhost.example.com", "Upgrade", "websocket"}},
			{406, "GET", "", []string{"Accept", jsonType}},
			{400, "GET", "", []string{connectionHeader, ""}},
			{404, "GET", "", []string{connectionHeader, "unknown"}},
			{409, "GET", "", []string{"Accept", "text/html, text/event-stream;q=0.9"}},
			{405, "PUT", "", nil},
			{400, "DELETE", "", []string{connectionHeader, ""}},
			{202, "DELETE", "", nil},
			{404, "DELETE", "", nil},
		} {
			assert.Equal(t, c.status, v.do(c.method, c.body, c.headers...).Code, "%+v", c)
		}
		for host, status := range map[string]int{"localhost": 405, "[::1]:80": 405, "example.com": 403, "127.0.0.1.example.com:80": 403, "": 403} {
			r := v.request("PUT", "")
			r.Host = host
			assert.Equal(t, status, v.serve(r).Code, host)
		}
		assert.Equal(t, 404, v.serve(httptest.NewRequest("GET", "http://localhost/other", nil)).Code)
	})
}

func TestOnlyNamedOriginsAreAccepted(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		require.NoError(t, v.server.AllowOrigin("http://LocalHost:3000/"))
		require.NoError(t, v.server.AllowOrigin("https://app.example:443"))
		for _, bad := range []string{"", "*", "null", "localhost:3000", "//localhost", "http://*.example", "http://a/b", "http://u@a", "http://a?q"} {
			assert.Error(t, v.server.AllowOrigin(bad), bad)
		}
		for origin, status := range map[string]int{
			"http://localhost:3000": 200, "https://app.example": 200,
			"http://localhost:3001": 403, "https://localhost:3000": 403, "http://127.0.0.1:3000": 403, "http://localhost": 403,
		} {
			w := v.do("OPTIONS", "", "Origin", origin)
			assert.Equal(t, status, w.Code, origin)
			assert.Equal(t, status == 200, w.Header().Get("Access-Control-Allow-Origin") == origin, origin)
		}
	})
}

func TestBodyOfUnknownLength(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		for status, padding := range map[int]int{202: 0, 413: peer.MaxFrame} {
			r := v.request("POST", `{"jsonrpc":"2.0","id":1,"method":"m"}`+strings.Repeat(" ", padding))
			r.ContentLength = -1
			assert.Equal(t, status, v.serve(r).Code)
		}
	})
}

func events(frames ...string) (text string) {
	for _, frame := range frames {
		text += `data: {"jsonrpc":"2.0",` + frame + "}\n\n"
	}
	return text
}

func TestRoutingIsTheSameBeforeAndAfterStreamsOpen(t *testing.T) {
	for _, early := range []bool{true, false} {
		visit(t, func(t *testing.T, v *visitor) {
			drop := map[string]func() string{}
			open := func() { drop[""], drop["a"], drop["b"] = v.open(""), v.open("a"), v.open("b") }
			if early {
				open()
			}
			v.call(`0`, "session/new", `{}`, "")
			v.call(`null`, "update", `{"sessionId":"a","n":1}`, "a")
			v.call(`""`, "m", `{"sessionId":"b"}`, "b")
			v.call(`null`, "m", `{}`, "")
			v.call(`1`, "session/load", `{"sessionId":"b","n":1}`, "b")
			v.call(`1`, "session/prompt", `{"sessionId":"a"}`, "a")
			require.Equal(t, 202, v.do("POST", `{"jsonrpc":"2.0","id":1,"result":"yes"}`, sessionHeader, "a").Code)
			if synctest.Wait(); !early {
				open()
			}

			assert.Equal(t, events(`"id":0,"result":{"sessionId":"s1"}`, `"id":null,"result":{}`, `"id":1,"result":{}`), drop[""]())
			assert.Equal(t, events(`"method":"session/update","params":{"n":0,"sessionId":"a"}`, `"id":null,"result":{}`,
				`"id":1,"method":"session/request_permission","params":{"sessionId":"a"}`, `"id":1,"result":"yes"`), drop["a"]())
			assert.Equal(t, events(`"id":"","result":{}`, `"method":"session/update","params":{"n":0,"sessionId":"b"}`), drop["b"]())

			v.call(`2`, "m", `{}`, "a")
			assert.Equal(t, events(`"id":2,"result":{}`), v.open("a")(), "a stream opened again has only what is new")
		})
	}
}

func TestACancellationFollowsItsRequest(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		own, session := v.open(""), v.open("a")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, v.far.Call(ctx, "m", object{"sessionId": "a"}, nil), context.DeadlineExceeded)
		synctest.Wait()
		assert.Empty(t, own())
		assert.Equal(t, events(`"id":1,"method":"m","params":{"sessionId":"a"}`, `"method":"$/cancel_request","params":{"requestId":1}`), session())

		// However a request ends, its session is forgotten.
		c, _ := v.server.find(v.request("GET", ""))
		asked := func() (n int) {
			for range c.asked.Range {
				n++
			}
			return n
		}
		for i, reply := range []string{`{"id":2,"result":0}`, `{"id":3,"result":}`} {
			v.call(fmt.Sprint(i), "session/prompt", `{"sessionId":"a"}`, "a")
			require.Equal(t, 1, asked())
			v.do("POST", reply)
			synctest.Wait()
		}
		assert.Zero(t, asked())
	})
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	for _, opens := range []bool{true, false} {
		visit(t, func(t *testing.T, v *visitor) {
			c, _ := v.server.find(v.request("GET", ""))
			require.NoError(t, c.Write(&peer.Message{Method: "m", Frame: make([]byte, maxKeptBytes-keptOverhead)}))
			v.call("1", "m", "{}", "")
			if !opens {
				assert.ErrorContains(t, v.far.Wait(), "limit of 64 MiB of messages that await their event stream")
				assert.Nil(t, v.server.kept.large, "the server has its room back")
				return
			}
			time.Sleep(stallTimeout - time.Second)
			assert.True(t, strings.HasSuffix(v.open("")(), "\x00\n\n"+events(`"id":1,"result":{}`)))
			assert.Zero(t, c.out.keptBytes)
		})
	}
}

func TestIdleConnectionIsReclaimed(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		time.Sleep(idleTimeout - time.Second)
		v.call("1", "m", "{}", "s")
		time.Sleep(idleTimeout - time.Second)

		drop := v.open("")
		time.Sleep(10*idleTimeout + time.Second)
		assert.Equal(t, strings.Repeat(":\n\n", int(10*idleTimeout/keepAlive)), drop())
		assert.False(t, isClosed(v.far.Done()))

		time.Sleep(idleTimeout + time.Second)
		assert.True(t, isClosed(v.far.Done()))
		assert.Empty(t, v.server.conns)
		assert.Equal(t, 404, v.do("GET", "").Code)
	})
}

func TestAbandonedInitializeLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := &visitor{t: t, server: NewServer(func(peer.Transport) {})}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Equal(t, 503, v.serve(v.request("POST", initializeFrame).WithContext(ctx)).Code)
		assert.Empty(t, v.server.conns)

		require.NoError(t, v.server.Close())
		assert.Equal(t, 503, v.do("POST", initializeFrame).Code)
	})
}

// An exposed listener only claims to be on every interface.
type exposed struct{ net.Listener }

func (exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 80} }

func TestLoopbackOnly(t *testing.T) {
	for _, addr := range []string{"", ":0", "8080", "0.0.0.0:0", "[::]:0", "127.0.0.1"} {
		_, err := Listen(addr)
		assert.ErrorContains(t, err, "give a loopback address", addr)
	}
	l, err := Listen("localhost:0")
	require.NoError(t, err)
	assert.ErrorContains(t, NewServer(nil).Serve(exposed{l}), "give a loopback address")
	assert.ErrorIs(t, l.Close(), net.ErrClosed)
}
