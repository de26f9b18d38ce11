package peer_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestReplayIsHandledInOrderBeforeTheCallReturns(t *testing.T) {
	const replay = 100_000
	overBoth(t, func(t *testing.T, connect connector) {
		handled := 0
		near, _ := connect(func(_ context.Context, req *peer.Request) (any, error) {
			if handled == 0 {
				time.Sleep(time.Second) // by when the reply is waiting behind all the rest
			}
			var n int
			if req.Decode(&n) == nil && n == handled && req.Seq == uint64(n+1) {
				handled++
			}
			return nil, nil
		}, func(ctx context.Context, req *peer.Request) (_ any, err error) {
			for n := 0; n < replay && err == nil; n++ {
				err = req.Conn().Notify(context.WithoutCancel(ctx), "update", n)
			}
			return nil, err
		})
		require.NoError(t, near.Call(t.Context(), "load", nil, nil))
		assert.Equal(t, replay, handled)
	})
}

func TestNotificationsOutliveAHandlerThatDoesNotReturn(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		var seen []string
		near, _ := connect(nil, func(ctx context.Context, req *peer.Request) (any, error) {
			seen = append(seen, req.Method)
			return actor.handle(ctx, req)
		})
		sent := []string{"panic", "goexit", "plain", "unknown", "nil"}
		for _, method := range sent {
			require.NoError(t, near.Notify(t.Context(), method, nil))
		}
		synctest.Wait()
		assert.Equal(t, sent, seen)
	})
}

// rally calls back with one less than it was given, and returns the length of the rally.
func rally(ctx context.Context, req *peer.Request) (any, error) {
	var n int
	if err := req.Decode(&n); err != nil || n == 0 {
		return 0, err
	}
	if err := req.Conn().Notify(ctx, "rally", 0); err != nil {
		return nil, err
	}
	err := req.Conn().Call(ctx, "rally", n-1, &n)
	return n + 1, err
}

func TestHandlersCallBack(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		near, far := connect(rally, rally)
		var callers sync.WaitGroup
		for range 20 {
			for _, conn := range []*peer.Conn{near, far} {
				callers.Go(func() {
					var n int
					assert.NoError(t, conn.Call(t.Context(), "rally", 20, &n))
					assert.Equal(t, 20, n)
				})
			}
		}
		callers.Wait()
	})
}

func TestNotificationHandlersCallBack(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		lengths := make(chan any, 2)
		handler := methods{"rally": rally, "begin": func(ctx context.Context, req *peer.Request) (any, error) {
			n, err := rally(ctx, req)
			assert.NoError(t, err)
			lengths <- n
			return nil, nil
		}}.handle
		near, far := connect(handler, handler)
		require.NoError(t, near.Notify(t.Context(), "begin", 6))
		require.NoError(t, far.Notify(t.Context(), "begin", 6))
		assert.Equal(t, []any{6, 6}, []any{<-lengths, <-lengths})
	})
}

func TestCancellingACallCancelsItsHandler(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		cause := make(chan error, 1)
		near, _ := connect(nil, func(ctx context.Context, _ *peer.Request) (any, error) {
			<-ctx.Done()
			cause <- context.Cause(ctx)
			return "too late", nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var result string
		assert.ErrorIs(t, near.Call(ctx, "wait", nil, &result), context.DeadlineExceeded)
		assert.ErrorContains(t, <-cause, "cancelled")
		synctest.Wait()
		assert.Empty(t, result)
	})
}

func TestCancellationDoesNotOvertakeItsRequest(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, w.Call(ctx, "m", nil, nil), context.DeadlineExceeded) // though nothing has been read
		assert.Equal(t, `{"jsonrpc":"2.0","id":1,"method":"m"}`, w.receive())
		assert.Equal(t, `{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":1}}`, w.receive())
		assert.Empty(t, w.finish())
	})
}

func TestWhatCannotBeSentWritesNothing(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for range 10 { // more often than sends may be under way, in case each kept its place
			for _, params := range []any{[]any{"good", make(chan int)}, hook(func() ([]byte, error) { panic("boom") })} {
				assert.ErrorContains(t, w.Call(t.Context(), "m", params, nil), "cannot encode params")
				assert.ErrorContains(t, w.Notify(t.Context(), "m", params), "cannot encode params")
			}
			go w.Call(t.Context(), "m", hook(func() ([]byte, error) { runtime.Goexit(); return nil, nil }), nil) //nolint:errcheck // it does not return
			assert.ErrorContains(t, w.Call(t.Context(), "", nil, nil), "method name is empty")
			assert.ErrorIs(t, w.Call(cancelled, "m", nil, nil), context.Canceled)
		}
		synctest.Wait()
		sent := inBackground(func() error { return w.Notify(t.Context(), "fine", nil) })
		assert.Equal(t, `{"jsonrpc":"2.0","method":"fine"}`, w.receive())
		assert.NoError(t, <-sent)
		assert.Empty(t, w.finish())
	})
}

func TestMistakenTypes(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		near, _ := connect(nil, rally)
		var e *peer.Error
		require.ErrorAs(t, near.Call(t.Context(), "rally", "a string", nil), &e)
		assert.Equal(t, peer.CodeInvalidParams, e.Code)
		assert.ErrorContains(t, near.Call(t.Context(), "rally", 0, new(string)), "cannot decode the result")
		assert.ErrorContains(t, near.Call(t.Context(), "rally", 0, 0), "need a non-nil pointer")
		assert.ErrorContains(t, near.Call(t.Context(), "rally", make(chan int), nil), "cannot encode params")
	})
}

func TestBrokenReplyFailsItsCall(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		called := inBackground(func() error { return w.Call(t.Context(), "m", nil, nil) })
		w.receive()
		require.NoError(t, w.send(`{"id":1,"result":{"n":NaN}}`))
		assert.ErrorContains(t, <-called, "unusable reply")
		assert.Contains(t, w.receive(), `"id":null,"error":{"code":-32700`)
	})
}

func TestReplyWithEmptyRequestMembers(t *testing.T) {
	for _, members := range []string{`"method":null,"params":null`, `"method":""`} {
		onWire(t, nil, func(t *testing.T, w *wire) {
			var n int
			called := inBackground(func() error { return w.Call(t.Context(), "m", nil, &n) })
			w.receive()
			require.NoError(t, w.send(`{"jsonrpc":"2.0","id":1,`+members+`,"result":7,"error":null}`))
			assert.NoError(t, <-called)
			assert.Equal(t, 7, n)
			assert.Empty(t, w.finish())

			bad := peer.Oversized(strings.NewReader(`{"jsonrpc":"2.0","id":1,` + members + `,"result":7}`))
			assert.Equal(t, peer.IntID(1), bad.Call)
		})
	}
}

// A request that arrives during a callback skips the queue only while that
// notification is being handled.
func TestOrderReturnsAfterACallback(t *testing.T) {
	var replayed bool
	var resume chan struct{}
	onWire(t, func(ctx context.Context, req *peer.Request) (any, error) {
		switch req.Method {
		case "callback":
			return nil, req.Conn().Call(ctx, "m", nil, nil)
		case "update":
			time.Sleep(time.Second)
			replayed = true
			return nil, nil
		}
		<-resume
		err := req.Conn().Call(ctx, "load", nil, nil)
		return replayed, err
	}, func(t *testing.T, w *wire) {
		resume = make(chan struct{})
		require.NoError(t, w.send(`{"jsonrpc":"2.0","method":"callback"}`))
		w.receive()
		require.NoError(t, w.request(9, "prompt"))
		require.NoError(t, w.send(`{"id":1,"result":null}`))
		synctest.Wait()

		close(resume)
		w.receive()
		require.NoError(t, w.send(`{"jsonrpc":"2.0","method":"update"}`))
		require.NoError(t, w.send(`{"id":2,"result":null}`))
		assert.Contains(t, w.receive(), `"id":9,"result":true`)
	})
}

func TestAbandonedReplyIsNotKeptInTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		conn := start(t, a, peer.Options{Handler: untilCancelled})
		require.NoError(t, b.Write(&peer.Message{Method: "stuck"}))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		called := inBackground(func() error { return conn.Call(ctx, "m", nil, nil) })
		request, err := b.Read()
		require.NoError(t, err)
		reply := &peer.Message{ID: request.ID}
		kept := weak.Make(reply)
		require.NoError(t, b.Write(reply))
		require.ErrorIs(t, <-called, context.DeadlineExceeded)

		runtime.GC()
		assert.Nil(t, kept.Value())
	})
}
