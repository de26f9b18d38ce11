package remote

import (
	"context"
	"io"
	"net"
	"net/http"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

func TestOnlyAnIdleSocketIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSockets(1)
		near, far := net.Pipe()
		s.changed(far, http.StateNew)
		s.changed(far, http.StateActive)
		time.Sleep(2 * idleTimeout)

		start := time.Now()
		s.changed(far, http.StateIdle)
		_, err := near.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, idleTimeout, time.Since(start))
	})
}

func TestANewSocketDisplacesOnlyAnIdleOne(t *testing.T) {
	s := newSockets(2)
	arrive := func(states ...http.ConnState) (isOpen func() bool) {
		_, socket := net.Pipe()
		for _, state := range append([]http.ConnState{http.StateNew}, states...) {
			s.changed(socket, state)
		}
		t.Cleanup(func() { s.changed(socket, http.StateClosed) })
		return func() bool { return socket.SetDeadline(time.Time{}) == nil }
	}
	arrive(http.StateActive, http.StateHijacked)
	busy, idle := arrive(http.StateActive), arrive(http.StateActive, http.StateIdle)
	second, third := arrive(http.StateActive), arrive()
	require.Equal(t, []bool{true, false, true, false}, []bool{busy(), idle(), second(), third()})
}

// A watchedListener hands out a weak pointer to each socket that it accepts.
type watchedListener struct {
	net.Listener
	accepted chan weak.Pointer[net.TCPConn]
}

func (l watchedListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err == nil {
		l.accepted <- weak.Make(socket.(*net.TCPConn))
	}
	return socket, err
}

func TestSocketCutWithAStreamOpenIsFreed(t *testing.T) {
	l, err := Listen("127.0.0.1:0")
	require.NoError(t, err)
	watched := watchedListener{l, make(chan weak.Pointer[net.TCPConn], 8)}
	server := NewServer(func(t peer.Transport) {
		peer.New(t, peer.Options{Handler: func(context.Context, *peer.Request) (any, error) { return nil, nil }})
	})
	defer server.Close()
	go func() { _ = server.Serve(watched) }()

	transport, err := DialHTTP(t.Context(), "http://"+l.Addr().String()+endpoint)
	require.NoError(t, err)
	conn := peer.New(transport, peer.Options{})
	defer conn.Close()
	require.NoError(t, conn.Call(t.Context(), "initialize", nil, nil))
	require.NoError(t, conn.Call(t.Context(), "answered on the stream", nil, nil))

	socket := <-watched.accepted
	socket.Value().Close()
	require.Eventually(t, func() bool {
		runtime.GC()
		return socket.Value() == nil
	}, 30*time.Second, 20*time.Millisecond)
}
