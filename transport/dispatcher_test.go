package transport_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// Each test here is in a bubble, which fails if an exchange leaves a goroutine behind.

func TestPingsShareAResultThatIsNeverWrittenTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pings sync.WaitGroup
		for i := range 20 {
			pings.Go(func() {
				d := transport.Dispatcher{Server: peer.Options{Strategy: unchecked{}}, Identity: i}
				var got object
				assert.NoError(t, d.Call(t.Context(), "ping", nil, &got))
				assert.Equal(t, object{"_meta": object{"io.modelcontextprotocol/serverInfo": i}}, got)
			})
		}
		pings.Wait()

		var plain object
		require.NoError(t, new(transport.Dispatcher).Call(t.Context(), "ping", nil, &plain))
		assert.Equal(t, object{}, plain)
		assert.ErrorContains(t, new(transport.Dispatcher).Call(t.Context(), "other", nil, nil), "Method not found")
	})
}

func TestEachRequestHasAServerOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var servers []*peer.Conn
		kept := object{"_meta": object{"a": "b"}}
		d := transport.Dispatcher{Identity: "me", Key: "who", Server: peer.Options{Handler: func(_ context.Context, req *peer.Request) (any, error) {
			servers = append(servers, req.Conn())
			return kept, nil
		}}}
		for range 2 {
			var got object
			require.NoError(t, d.Call(t.Context(), "m", nil, &got))
			assert.Equal(t, object{"_meta": object{"a": "b", "who": "me"}}, got)
			<-servers[len(servers)-1].Done()
		}
		assert.NotSame(t, servers[0], servers[1])
		assert.Equal(t, object{"_meta": object{"a": "b"}}, kept)
	})
}

func TestListenerIsGuarded(t *testing.T) {
	for name, server := range map[string]peer.Handler{
		"notifies": func(ctx context.Context, req *peer.Request) (any, error) {
			return nil, req.Conn().Notify(ctx, "m", nil)
		},
		"calls": func(ctx context.Context, req *peer.Request) (any, error) {
			_ = req.Conn().Call(ctx, "m", nil, nil)
			return nil, nil
		},
	} {
		for how, act := range map[string]func(){"returns": func() {}, "panics": func() { panic("boom") }, "exits": runtime.Goexit} {
			t.Run(name+"/"+how, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					heard := false
					d := transport.Dispatcher{Server: peer.Options{Handler: server}, Listener: func(context.Context, *peer.Request) (any, error) {
						heard = true
						act()
						return nil, nil
					}}
					if err := d.Call(t.Context(), "m", nil, nil); how == "returns" {
						assert.NoError(t, err)
					} else {
						assert.ErrorContains(t, err, "listener did not return")
					}
					assert.True(t, heard)
				})
			})
		}
	}
}

func TestCancellingAnExchangeEndsItsServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := transport.Dispatcher{Server: peer.Options{Handler: func(ctx context.Context, _ *peer.Request) (any, error) {
			<-ctx.Done()
			return nil, nil
		}}}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, d.Call(ctx, "m", nil, nil), context.DeadlineExceeded)
	})
}
