package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

// A pipeListener accepts what its dial makes, so that net/http can run in a bubble.
type pipeListener struct {
	accepted chan net.Conn
	closed   chan struct{}
	close    func()
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{} }
func (l *pipeListener) Close() error   { l.close(); return nil }
func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case socket := <-l.accepted:
		return socket, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l.accepted <- far
	return near, nil
}

// A lab is a server in a bubble, with a client of each protocol.
type lab struct {
	*Server
	*pipeListener
	t            *testing.T
	http1, http2 *http.Client
}

const labURL = "http://localhost" + endpoint

func inLab(t *testing.T, test func(*testing.T, *lab)) {
	synctest.Test(t, func(t *testing.T) {
		l := &lab{Server: NewServer(serveAgent), t: t, pipeListener: &pipeListener{accepted: make(chan net.Conn), closed: make(chan struct{})}}
		l.close = sync.OnceFunc(func() { close(l.closed) })
		var http2 http.Protocols
		http2.SetUnencryptedHTTP2(true)
		l.http1 = newClient(&http.Transport{DialContext: l.dial})
		l.http2 = newClient(&http.Transport{DialContext: l.dial, Protocols: &http2})
		go func() { _ = l.Serve(l.pipeListener) }()
		test(t, l)

		require.NoError(t, l.Server.Close())
		time.Sleep(time.Hour)
		synctest.Wait()
		assert.Zero(t, l.connections.taken+l.posts.taken+l.streams.taken, "slots are still taken")
		assert.True(t, l.uploads.shared == 0 && l.uploads.large == nil, "room is still held")
	})
}

// post returns the status, or 0 if none came, and the connection's id.
func (l *lab) post(client *http.Client, id string, length int, body io.Reader) (int, string) {
	req, _ := http.NewRequest("POST", labURL, body)
	req.ContentLength = int64(length)
	req.Header.Set("Content-Type", jsonType)
	req.Header.Set(connectionHeader, id)
	resp, err := client.Do(req)
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header.Get(connectionHeader)
}

func (l *lab) send(id, frame string) (int, string) {
	return l.post(l.http2, id, len(frame), strings.NewReader(frame))
}

// stall starts a POST that stops after sent bytes, and will give its status.
func (l *lab) stall(client *http.Client, length, sent int) <-chan int {
	status := make(chan int, 1)
	rest, sender := io.Pipe()
	time.AfterFunc(10*time.Minute, func() { sender.CloseWithError(io.ErrUnexpectedEOF) })
	go func() {
		code, _ := l.post(client, "", length, struct {
			io.Reader
			io.Closer
		}{io.MultiReader(strings.NewReader(padded(sent)), rest), rest})
		status <- code
	}()
	synctest.Wait()
	return status
}

func (l *lab) webSocket() (*websocket.Conn, error) {
	conn, _, err := websocket.Dial(l.t.Context(), labURL, &websocket.DialOptions{HTTPClient: l.http1}) //nolint:bodyclose // Dial closes it
	return conn, err
}

// padded returns an initialize request of that length.
func padded(length int) string {
	return initializeFrame + strings.Repeat(" ", length-len(initializeFrame))
}

func TestAStalledUploadIsCutOff(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		for _, client := range []*http.Client{l.http1, l.http2} {
			for _, length := range []int{-1, 1 << 20} {
				start := time.Now()
				assert.Equal(t, 408, <-l.stall(client, length, 100<<10))
				assert.Equal(t, uploadTimeout, time.Since(start))
			}
		}

		conn, err := l.webSocket()
		require.NoError(t, err)
		defer func() { _ = conn.CloseNow() }()
		time.Sleep(time.Hour) // between messages there is no deadline
		w, err := conn.Writer(t.Context(), websocket.MessageText)
		require.NoError(t, err)
		_, err = io.WriteString(w, padded(100<<10))
		require.NoError(t, err)
		start := time.Now()
		_, _, err = conn.Read(t.Context())
		require.Error(t, err)
		assert.Equal(t, uploadTimeout, time.Since(start))
	})
}

func TestAnUnwantedBodyThatStallsFreesItsSocket(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		for method, want := range map[string]string{"POST": "415", "DELETE": "400", "PUT": "405"} {
			socket, _ := l.dial(t.Context(), "", "")
			fmt.Fprintf(socket, "%s /acp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{", method)
			require.NoError(t, socket.SetDeadline(time.Now().Add(stallTimeout)))
			all, err := io.ReadAll(bufio.NewReader(socket))
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			assert.Contains(t, string(all), "HTTP/1.1 "+want)
		}
	})
}

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(uploadTimeout / 3)
	return r.Reader.Read(p[:min(len(p), uploadStep)])
}

func TestASlowUploadIsNotCutOff(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		status, _ := l.post(l.http2, "", 10*uploadStep, slowReader{strings.NewReader(padded(10 * uploadStep))})
		assert.Equal(t, 200, status)
	})
}

func TestUploadsWaitForRoom(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		start := time.Now()
		l.stall(l.http1, peer.MaxFrame, allowance-1) // which is given no room
		l.stall(l.http1, peer.MaxFrame, 2*allowance)
		l.stall(l.http1, sharedRoom, 2*allowance)
		status, _ := l.send("", initializeFrame)
		assert.Equal(t, 200, status)
		assert.Zero(t, time.Since(start), "a small one gets by")

		status, _ = l.send("", padded(1<<20))
		assert.Equal(t, 200, status)
		assert.Equal(t, uploadTimeout, time.Since(start))

		hog := account{budget: &l.uploads}
		defer hog.hold(0)
		synctest.Wait()
		require.Nil(t, hog.hold(peer.MaxFrame))
		assert.Equal(t, 503, <-l.stall(l.http2, peer.MaxFrame, 2*allowance))
	})
}

func TestAccountsThatAllGrowAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b budget
		var mu sync.Mutex
		total, most := 0, 0
		add := func(n int) {
			mu.Lock()
			defer mu.Unlock()
			total += n
			most = max(most, total)
		}
		var all sync.WaitGroup
		for range 20 {
			all.Go(func() {
				a := account{budget: &b}
				for n := 1 << 20; n <= peer.MaxFrame; n += 1 << 20 {
					for retry := a.hold(n); retry != nil; retry = a.hold(n) {
						<-retry
					}
					add(1 << 20)
					time.Sleep(time.Millisecond)
				}
				add(-peer.MaxFrame)
				a.hold(0)
			})
		}
		all.Wait()
		assert.LessOrEqual(t, most, sharedRoom+peer.MaxFrame+20*allowance)
	})
}

func TestANewPostDisplacesTheOldestUpload(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.posts.limit = 2
		start := time.Now()
		first, second := l.stall(l.http2, 1000, 100), l.stall(l.http2, 1000, 100)
		status, _ := l.send("", initializeFrame)
		assert.Equal(t, 200, status)
		assert.Equal(t, 503, <-first)
		assert.Zero(t, time.Since(start))
		assert.Equal(t, 408, <-second)
	})
}

func TestANewConnectionDisplacesOnlyAnUnusedOne(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.connections.limit = 2
		use := func() {
			conn, err := l.webSocket()
			require.NoError(t, err)
			require.NoError(t, conn.Write(t.Context(), websocket.MessageText, []byte(initializeFrame)))
			_, _, err = conn.Read(t.Context())
			require.NoError(t, err)
			conn.CloseRead(t.Context())
		}
		silent, err := l.webSocket()
		require.NoError(t, err)
		dropped := silent.CloseRead(t.Context())
		synctest.Wait()
		_, abandoned := l.send("", initializeFrame)
		use()
		synctest.Wait()
		assert.Error(t, dropped.Err())
		status, _ := l.send(abandoned, `{"jsonrpc":"2.0","method":"m"}`)
		assert.Equal(t, 202, status)

		synctest.Wait()
		use()
		status, _ = l.send(abandoned, `{"jsonrpc":"2.0","method":"m"}`)
		assert.Equal(t, 404, status)

		status, _ = l.send("", initializeFrame)
		assert.Equal(t, 503, status)
		_, err = l.webSocket()
		assert.ErrorContains(t, err, "503")
	})
}

func TestStreamsAreBoundedInAll(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		v.server.streams.limit = 1
		drop := v.open("a")
		v.id = v.do("POST", initializeFrame, connectionHeader, "").Header().Get(connectionHeader)
		defer v.open("")()
		assert.Equal(t, 429, v.do("GET", "", sessionHeader, "b").Code)
		drop()

		v.call("1", "m", "{}", "b")
		drop = v.open("b")
		assert.Equal(t, events(`"id":1,"result":{}`), drop())
	})
}

func TestWhatIsKeptIsBoundedInAll(t *testing.T) {
	visit(t, func(t *testing.T, v *visitor) {
		large := &peer.Message{Method: "m", Frame: make([]byte, sharedRoom+allowance)}
		first, _ := v.server.find(v.request("GET", ""))
		require.NoError(t, first.Write(large))

		v.id = v.do("POST", initializeFrame, connectionHeader, "").Header().Get(connectionHeader)
		second, _ := v.server.find(v.request("GET", ""))
		start := time.Now()
		time.AfterFunc(time.Second, first.close)
		require.NoError(t, second.Write(large))
		assert.Equal(t, time.Second, time.Since(start))
	})
}
