package limits

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
)

// againstServer runs test against a fresh child that serves ws and http. It then
// checks that connections old and new still work, and the child's peak memory.
func againstServer(t *testing.T, test func(endpoint string)) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = childEnv("http"), os.Stderr
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	endpoint, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	endpoint = strings.TrimSpace(endpoint)

	var links []link
	join := func() {
		for _, name := range []string{"ws", "http"} {
			l := link{dial(t, name, endpoint)}
			t.Cleanup(func() { l.Close() })
			require.Nil(t, l.call(t, "initialize", "{}").Error)
			links = append(links, l)
		}
	}
	join()
	test(endpoint)
	join()
	for _, l := range links {
		assert.Nil(t, l.call(t, "ping", "{}").Error)
	}
	checkPeak(t, cmd.Process.Pid)
}

// atOnce runs do n times, several at a time.
func atOnce(t *testing.T, n int, do func(i int) error) {
	var all errgroup.Group
	all.SetLimit(8)
	for i := range n {
		all.Go(func() error { return do(i) })
	}
	require.NoError(t, all.Wait())
}

func httpClient(t *testing.T, http2 bool) *http.Client {
	transport := &http.Transport{Protocols: new(http.Protocols), MaxIdleConnsPerHost: 16}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func TestAbandonedInitializes(t *testing.T) {
	posts := 1500
	if os.Getenv("ACP_BENCH_FULL") == "1" {
		posts = 20_000
	}
	againstServer(t, func(endpoint string) {
		client, ids := httpClient(t, false), make([]string, posts)
		atOnce(t, posts, func(i int) error {
			resp, err := client.Post(endpoint, "application/json", strings.NewReader(string(request(0, "initialize", "{}"))))
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			ids[i] = resp.Header.Get("Acp-Connection-Id")
			assert.Equal(t, http.StatusOK, resp.StatusCode)
			_, err = io.Copy(io.Discard, resp.Body)
			return err
		})
		for id, want := range map[string]int{ids[0]: http.StatusNotFound, ids[posts-1]: http.StatusAccepted} {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, endpoint, nil)
			req.Header.Set("Acp-Connection-Id", id)
			resp, err := client.Do(req)
			require.NoError(t, err)
			resp.Body.Close()
			assert.Equal(t, want, resp.StatusCode)
		}
	})
}

func TestSilentSockets(t *testing.T) {
	heavy(t)
	againstServer(t, func(endpoint string) {
		target, _ := url.Parse(endpoint)
		atOnce(t, 10_000, func(int) error {
			socket, err := net.Dial("tcp", target.Host)
			if err == nil {
				t.Cleanup(func() { socket.Close() })
				fmt.Fprint(socket, "POST /acp HTTP/1.1\r\nPadding: ", strings.Repeat("x", 15_000))
			}
			return err
		})
	})
}

func TestSilentWebSockets(t *testing.T) {
	heavy(t)
	againstServer(t, func(endpoint string) {
		var open atomic.Int64
		atOnce(t, 10_000, func(int) error {
			conn, _, err := websocket.Dial(t.Context(), endpoint, nil) //nolint:bodyclose // Dial closes it
			if err == nil {
				open.Add(1)
				context.AfterFunc(conn.CloseRead(t.Context()), func() { open.Add(-1) })
			}
			return err
		})
		assert.Eventually(t, func() bool { return open.Load() <= 1024 }, 10*time.Second, 10*time.Millisecond)
	})
}

// A stalledBody gives its text, and then nothing until it is closed.
type stalledBody struct {
	io.Reader
	*io.PipeWriter
}

// Each upload stops just short of its end. The server must get rid of them all.
func TestStalledUploads(t *testing.T) {
	heavy(t)
	const uploads = 3000
	part := text(1 << 20)
	post := func(ctx context.Context, client *http.Client, endpoint string, length int) {
		never, closer := io.Pipe()
		defer context.AfterFunc(ctx, func() { closer.Close() })()
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, stalledBody{io.MultiReader(strings.NewReader(part), never), closer})
		req.Header.Set("Content-Type", "application/json")
		req.ContentLength = int64(length)
		if resp, err := client.Do(req); err == nil {
			resp.Body.Close()
			assert.Contains(t, []int{http.StatusRequestTimeout, http.StatusServiceUnavailable}, resp.StatusCode)
		}
	}
	for name, stall := range map[string]func(ctx context.Context, t *testing.T, endpoint string){
		"http2": func(ctx context.Context, t *testing.T, endpoint string) {
			post(ctx, httpClient(t, true), endpoint, len(part)+1)
		},
		"http1": func(ctx context.Context, t *testing.T, endpoint string) {
			// net/http's client would wait for its own body before it reported a failure.
			target, _ := url.Parse(endpoint)
			socket, err := net.Dial("tcp", target.Host)
			if assert.NoError(t, err) {
				defer socket.Close()
				defer context.AfterFunc(ctx, func() { socket.Close() })()
				smallBuffer(socket)
				fmt.Fprintf(socket, "POST /acp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n", len(part)+1)
				_, _ = io.Copy(socket, io.LimitReader(strings.NewReader(part), int64(len(part))))
				_, _ = io.Copy(io.Discard, socket)
			}
		},
		"ws": func(ctx context.Context, _ *testing.T, endpoint string) {
			client := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
				socket, err := new(net.Dialer).DialContext(ctx, network, addr)
				smallBuffer(socket)
				return socket, err
			}}}
			conn, _, err := websocket.Dial(ctx, endpoint, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
			if err != nil {
				return // displaced already
			}
			defer func() { _ = conn.CloseNow() }()
			if w, err := conn.Writer(ctx, websocket.MessageText); err == nil {
				_, _ = io.Copy(w, io.LimitReader(strings.NewReader(part), int64(len(part))))
			}
			_, _, _ = conn.Read(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // most of the time goes on waiting for deadlines
			againstServer(t, func(endpoint string) {
				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
				defer cancel()
				var all sync.WaitGroup
				for range uploads {
					all.Go(func() { stall(ctx, t, endpoint) })
					time.Sleep(time.Millisecond)
				}
				all.Wait()
				assert.NoError(t, ctx.Err(), "an upload was never cut off")
			})
		})
	}
}

// smallBuffer keeps the kernel from holding a megabyte for each stalled socket.
func smallBuffer(socket net.Conn) {
	if tcp, ok := socket.(*net.TCPConn); ok {
		_ = tcp.SetWriteBuffer(64 << 10)
	}
}

func TestLargeUploadsFromManyConnections(t *testing.T) {
	heavy(t)
	frame := request(0, "m", text(30<<20))
	for _, name := range []string{"ws", "http"} {
		t.Run(name, func(t *testing.T) {
			againstServer(t, func(endpoint string) {
				var all sync.WaitGroup
				links := make([]link, 24)
				for i := range links {
					l := link{dial(t, name, endpoint)}
					defer l.Close()
					require.Nil(t, l.call(t, "initialize", "{}").Error)
					links[i] = l
					all.Go(func() { assert.NoError(t, l.send(frame)) })
				}
				all.Wait()
				for _, l := range links {
					assert.Nil(t, l.receive(t).Error)
				}
			})
		})
	}
}

func TestSessionsWithoutEnd(t *testing.T) {
	heavy(t)
	againstServer(t, func(endpoint string) {
		conn := peer.New(dial(t, "http", endpoint), peer.Options{})
		defer conn.Close()
		require.NoError(t, conn.Call(t.Context(), "initialize", nil, nil))
		atOnce(t, 20_000, func(i int) error {
			return conn.Call(t.Context(), "session/prompt", map[string]string{"sessionId": fmt.Sprint(i)}, nil)
		})
	})
}
