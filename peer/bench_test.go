package peer_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// BenchmarkWaitingHandlers reports how many times as long as a 20 ms sleep each
// round of 500 calls takes. With handlers that do not sleep, that is what the
// transport alone costs.
func BenchmarkWaitingHandlers(b *testing.B) {
	const callers, sleep = 500, 20 * time.Millisecond
	for _, path := range []string{"memory", "pipes", "ws", "http"} {
		for _, d := range []time.Duration{sleep, 0} {
			b.Run(fmt.Sprintf("path=%s/sleep=%v", path, d), func(b *testing.B) {
				callInTurn(b, serving(b, path, sleeping(d)), callers, b.N)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(sleep), "sleeps/op")
			})
		}
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, c := range []struct{ size, callers int }{{1 << 10, 1}, {1 << 10, 64}, {1 << 20, 1}} {
		b.Run(fmt.Sprintf("size=%d/callers=%d", c.size, c.callers), func(b *testing.B) {
			callInTurn(b, serving(b, "pipes", returning(strings.Repeat("x", c.size), nil)), c.callers, b.N/c.callers)
		})
	}
}

// callInTurn times so many callers, each of which makes so many calls.
func callInTurn(b *testing.B, conn *peer.Conn, callers, calls int) {
	b.ResetTimer()
	defer b.StopTimer()
	var all errgroup.Group
	for range callers {
		all.Go(func() (err error) {
			for i := 0; i < calls && err == nil; i++ {
				err = conn.Call(context.Background(), "m", nil, nil)
			}
			return err
		})
	}
	require.NoError(b, all.Wait())
}

// serving returns a connection to handler, over a real transport.
func serving(b *testing.B, path string, handler peer.Handler) *peer.Conn {
	serve := func(t peer.Transport) { peer.New(t, peer.Options{Handler: handler}) }
	var near, far peer.Transport
	switch path {
	case "memory":
		near, far = transport.Memory()
		serve(far)
	case "pipes":
		fromNear, toFar, err := os.Pipe()
		require.NoError(b, err)
		fromFar, toNear, err := os.Pipe()
		require.NoError(b, err)
		near = transport.Stream(fromFar, toFar)
		serve(transport.Stream(fromNear, toNear))
	default:
		l, err := remote.Listen("127.0.0.1:0")
		require.NoError(b, err)
		server := remote.NewServer(serve)
		b.Cleanup(func() { server.Close() })
		go server.Serve(l) //nolint:errcheck // dialling would fail
		dial := remote.DialWS
		if path == "http" {
			dial = remote.DialHTTP
		}
		near, err = dial(b.Context(), "http://"+l.Addr().String())
		require.NoError(b, err)
	}
	conn := peer.New(near, peer.Options{})
	b.Cleanup(func() { conn.Close() })
	require.NoError(b, conn.Call(b.Context(), "initialize", nil, nil))
	return conn
}
