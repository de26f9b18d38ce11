package remote

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
)

type update struct {
	SessionID string `json:"sessionId"`
	N         int    `json:"n"`
}

// Each session has updates from before the reply to session/new to after that to
// session/close, which nobody asked for.
func TestAnyNumberOfSessionsKeepTheirOrder(t *testing.T) {
	const sessions, updates = 320, 6
	overEach(t, func(t *testing.T, dial dialer) {
		accepted := make(chan *peer.Conn, 1)
		s := NewServer(func(t peer.Transport) {
			accepted <- peer.New(t, peer.Options{Handler: func(ctx context.Context, req *peer.Request) (any, error) {
				var u update
				if err := req.Decode(&u); err != nil || req.Method == "initialize" {
					return nil, err
				}
				if req.Method == "session/new" {
					u = update{fmt.Sprint(u.N), 0}
				}
				if err := req.Conn().Notify(ctx, "session/update", u); err != nil {
					return nil, err
				}
				return u, req.Conn().Notify(ctx, "session/update", update{u.SessionID, u.N + 1})
			}})
		})
		s.streams.limit = 1

		next, done := map[string]int{}, make(chan struct{}, sessions)
		near := initialized(t, dial(t, s), func(_ context.Context, req *peer.Request) (any, error) {
			var u update
			assert.NoError(t, req.Decode(&u))
			assert.Equal(t, next[u.SessionID], u.N)
			if next[u.SessionID]++; u.N == updates-1 {
				done <- struct{}{}
			}
			return nil, nil
		})
		far := <-accepted
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var all errgroup.Group
		all.SetLimit(16)
		for i := range sessions {
			all.Go(func() error {
				id := fmt.Sprint(i)
				assert.NoError(t, near.Call(ctx, "session/new", object{"n": i}, nil))
				assert.NoError(t, near.Call(ctx, "session/close", update{id, 2}, nil))
				assert.NoError(t, far.Notify(ctx, "session/update", update{id, 4}))
				return far.Notify(ctx, "session/update", update{id, 5})
			})
		}
		require.NoError(t, all.Wait())
		for range sessions {
			select {
			case <-done:
			case <-ctx.Done():
				t.Fatal("an update is missing")
			}
		}
	})
}

func TestACallbackMayComeBeforeItsSessionIsKnown(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		near := initialized(t, dial(t, NewServer(func(t peer.Transport) {
			peer.New(t, peer.Options{Handler: func(ctx context.Context, req *peer.Request) (any, error) {
				if req.Method == "initialize" {
					return nil, nil
				}
				return update{SessionID: "s"}, req.Conn().Call(ctx, "echo", update{SessionID: "s"}, nil)
			}})
		})), agent)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.NoError(t, near.Call(ctx, "session/new", nil, nil))
	})
}

func TestAnotherServersStreamClosesWithItsSession(t *testing.T) {
	prompted, finish := make(chan struct{}), make(chan struct{})
	s := NewServer(func(t peer.Transport) {
		peer.New(t, peer.Options{Handler: func(_ context.Context, req *peer.Request) (any, error) {
			switch req.Method {
			case "session/prompt":
				close(prompted)
				<-finish
			case "session/delete":
				return nil, peer.MethodNotFound(req.Method)
			}
			return object{}, nil
		}})
	})
	var opened, closed atomic.Int64
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "GET" && r.Header.Get(sessionHeader) != "" {
			opened.Add(1)
			defer closed.Add(1)
		}
		r.Header.Del("Prefer")
		s.serveHTTP(w, r)
	})
	conn := initialized(t, mustDial(t, DialHTTP, listen(t, s)), nil)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	call := func(method string) error { return conn.Call(ctx, method, object{"sessionId": "s"}, nil) }
	allClosed := func() bool { return closed.Load() == opened.Load() }

	require.Error(t, call("session/delete"))
	var prompt errgroup.Group
	prompt.Go(func() error { return call("session/prompt") })
	<-prompted
	require.NoError(t, call("session/close"))
	require.NoError(t, call("m"))
	close(finish)
	require.NoError(t, prompt.Wait())
	assert.EqualValues(t, 1, opened.Load(), "it stays open while the session does, or a reply is due")
	require.Eventually(t, allClosed, time.Minute, time.Millisecond)

	for range 3 {
		require.NoError(t, call("session/resume"))
		require.NoError(t, call("session/close"))
	}
	require.Eventually(t, allClosed, time.Minute, time.Millisecond)
}

// The peers' own limits are tested elsewhere, so these loads stay within them.
func TestCallsInBothDirectionsAtOnce(t *testing.T) {
	overEach(t, func(t *testing.T, dial dialer) {
		accepted := make(chan *peer.Conn, 1)
		near := initialized(t, dial(t, NewServer(func(t peer.Transport) { accepted <- peer.New(t, peer.Options{Handler: agent}) })), agent)
		far := <-accepted
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()

		const sessions = 128
		for i := range sessions {
			require.NoError(t, near.Call(ctx, "session/load", object{"sessionId": fmt.Sprint(i)}, nil))
		}
		large := strings.Repeat("x", 1<<20)
		var all sync.WaitGroup
		for _, conn := range []*peer.Conn{near, far} {
			for i := range 3 * sessions {
				method, params := "session/prompt", object{"sessionId": fmt.Sprint(i % sessions)}
				if i%50 == 0 {
					method, params["text"] = "echo", large
				}
				all.Go(func() { assert.NoError(t, conn.Call(ctx, method, params, nil)) })
			}
		}
		all.Wait()
	})
}
