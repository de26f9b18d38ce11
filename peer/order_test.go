package peer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

// These tests are of ordinary prompt turns: what comes first, and what may wait.

// overOSPipes returns a connection to far, through the system's own buffers.
func overOSPipes(t *testing.T, near, far peer.Handler) *peer.Conn {
	fromNear, toFar, err := os.Pipe()
	require.NoError(t, err)
	fromFar, toNear, err := os.Pipe()
	require.NoError(t, err)
	start(t, transport.Stream(fromNear, toNear), peer.Options{Handler: far})
	return start(t, transport.Stream(fromFar, toFar), peer.Options{Handler: near})
}

func calling(method string) peer.Handler {
	return func(ctx context.Context, req *peer.Request) (any, error) {
		return nil, req.Conn().Call(ctx, method, nil, nil)
	}
}

func TestRequestStartsAfterEarlierNotifications(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		var seen atomic.Int64
		client := methods{
			"update": func(context.Context, *peer.Request) (any, error) {
				time.Sleep(20 * time.Second) // each is progress, so two are not too long
				seen.Add(1)
				return nil, nil
			},
			"permission": func(context.Context, *peer.Request) (any, error) { return seen.Load(), nil },
		}
		_, agent := connect(client.handle, nil)
		for want := int64(2); want < 500; want += 2 {
			var got int64
			require.NoError(t, agent.Notify(t.Context(), "update", nil))
			require.NoError(t, agent.Notify(t.Context(), "update", nil))
			require.NoError(t, agent.Call(t.Context(), "permission", nil, &got))
			require.Equal(t, want, got)
		}
	})
}

func TestRequestOvertakesOnlyWhileANotificationCallsBack(t *testing.T) {
	var handled atomic.Bool
	handler := methods{
		"update": func(ctx context.Context, req *peer.Request) (any, error) {
			time.Sleep(time.Second)
			err := req.Conn().Call(ctx, "question", nil, nil)
			time.Sleep(time.Second)
			handled.Store(true)
			return nil, err
		},
		"handled": func(context.Context, *peer.Request) (any, error) { return handled.Load(), nil },
	}
	onWire(t, handler.handle, func(t *testing.T, w *wire) {
		require.NoError(t, w.send(`{"jsonrpc":"2.0","method":"update"}`))
		require.NoError(t, w.request(7, "handled")) // it came before the call, but the answer may depend on it
		assert.Contains(t, w.receive()+w.receive(), `"id":7,"result":false`)
		require.NoError(t, w.send(`{"id":1,"result":null}`))
		require.NoError(t, w.request(8, "handled"))
		assert.Contains(t, w.receive(), `"id":8,"result":true`)
	})
}

// crowd starts twelve prompts, of which eight have room, in the sessions that
// session names. It returns their stop reasons, each on a channel.
func crowd(t *testing.T, connect connector, session func(i int) string) (acp.AgentConn, []chan acp.StopReason) {
	conn, _ := connect(nil, acp.Agent{
		Prompt: func(ctx context.Context, _ acp.ClientConn, _ acp.PromptRequest) (acp.PromptResponse, error) {
			<-ctx.Done()
			return acp.PromptResponse{}, ctx.Err()
		},
		CloseSession: func(context.Context, acp.ClientConn, acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
			return acp.CloseSessionResponse{}, nil
		},
		Extension: returning(nil, nil),
	}.Handler())
	agent := acp.AgentConn{Conn: conn}
	text := []acp.ContentBlock{acp.TextContent{Text: strings.Repeat("x", 90_000)}.AsContentBlock()}
	stopped := make([]chan acp.StopReason, 12)
	for i := range stopped {
		stopped[i] = make(chan acp.StopReason, 1)
		go func() {
			result, _ := agent.Prompt(t.Context(), acp.PromptRequest{SessionID: acp.SessionID(session(i)), Prompt: text})
			stopped[i] <- result.StopReason
		}()
		time.Sleep(time.Second)
	}
	return agent, stopped
}

func ownSession(i int) string { return fmt.Sprint(i) }

// The prompts and the room are a hundredth of their real sizes, which make limits tries.
func TestSmallCallsPassLargeOnes(t *testing.T) {
	peer.ShrinkLimits(t, 380, 100)
	overBoth(t, func(t *testing.T, connect connector) {
		agent, stopped := crowd(t, connect, ownSession)
		began := time.Now()
		require.NoError(t, agent.Call(t.Context(), "_ping", nil, nil))
		_, err := agent.CloseSession(t.Context(), acp.CloseSessionRequest{SessionID: "0"})
		require.NoError(t, err)
		assert.Equal(t, acp.StopReasonCancelled, <-stopped[0])
		assert.Zero(t, time.Since(began))
	})
}

func TestSmallCallPassesWaitingHandlersAfterALargeReply(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		near, _ := connect(nil, methods{
			"large": returning(strings.Repeat("x", 9e6), nil), "wait": untilCancelled, acp.MethodCloseSession: returning(nil, nil),
		}.handle)
		require.NoError(t, near.Call(t.Context(), "large", nil, nil))
		inBackground(func() error { return callAtOnce(1000, "wait", nil, near) })
		synctest.Wait()
		began := time.Now()
		require.NoError(t, near.Call(t.Context(), acp.MethodCloseSession, nil, nil))
		assert.Less(t, time.Since(began), time.Second/2)
	})
}

func TestCancelReachesAPromptThatWaitsForRoom(t *testing.T) {
	peer.ShrinkLimits(t, 380, 100)
	overBoth(t, func(t *testing.T, connect connector) {
		agent, stopped := crowd(t, connect, ownSession)
		require.NoError(t, agent.Cancel(t.Context(), acp.CancelNotification{SessionID: "10"}))
		assert.Equal(t, acp.StopReasonCancelled, <-stopped[10])
		_, err := agent.CloseSession(t.Context(), acp.CloseSessionRequest{SessionID: "11"})
		require.NoError(t, err)
		assert.Equal(t, acp.StopReasonCancelled, <-stopped[11])
		synctest.Wait()
		for _, others := range stopped[:10] {
			assert.Empty(t, others)
		}

		agent, stopped = crowd(t, connect, func(int) string { return "shared" })
		require.NoError(t, agent.Cancel(t.Context(), acp.CancelNotification{SessionID: "shared"}))
		for _, reason := range stopped {
			assert.Equal(t, acp.StopReasonCancelled, <-reason)
		}
	})
}

// The other side has room for nine of the twelve, even with the share of callbacks.
func TestCancelEndsAPromptThatCannotHaveRoom(t *testing.T) {
	peer.ShrinkLimits(t, 380, 100)
	peer.ShrinkRequests(t, 850_000)
	overBoth(t, func(t *testing.T, connect connector) {
		agent, stopped := crowd(t, connect, func(int) string { return "shared" })
		began := time.Now()
		require.NoError(t, agent.Cancel(t.Context(), acp.CancelNotification{SessionID: "shared"}))
		for _, reason := range stopped {
			assert.Equal(t, acp.StopReasonCancelled, <-reason)
		}
		assert.Zero(t, time.Since(began))
	})
}

func TestCancelWaitsForAPromptThatIsBeingEncoded(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		slow := hook(func() ([]byte, error) { time.Sleep(time.Second); return []byte(`{"sessionId":"s"}`), nil })
		inBackground(func() error { return w.Call(t.Context(), acp.MethodPrompt, slow, nil) })
		synctest.Wait()
		inBackground(func() error { return w.Notify(t.Context(), acp.MethodCancel, object{"sessionId": "s"}) })
		assert.Contains(t, w.receive(), acp.MethodPrompt)
		assert.Contains(t, w.receive(), acp.MethodCancel)
	})
}

func TestCallsThatWaitInACrowdAreEncodedAgain(t *testing.T) {
	peer.ShrinkLimits(t, 10, 10)
	overBoth(t, func(t *testing.T, connect connector) {
		near, _ := connect(nil, func(ctx context.Context, req *peer.Request) (any, error) {
			time.Sleep(time.Second)
			return actor["echo"](ctx, req)
		})
		var callers errgroup.Group
		for i := range 20 {
			callers.Go(func() error {
				var got string
				want := strings.Repeat(fmt.Sprint(i%10), 9000)
				err := near.Call(t.Context(), "m", want, &got)
				assert.True(t, got == want)
				return err
			})
		}
		synctest.Wait()
		assert.Less(t, near.Parked(), 30_000)
		require.NoError(t, callers.Wait())
	})
}

// streaming sends so many updates of that length, and counts them, until it is cancelled.
func streaming(updates, length int, sent *atomic.Int64) peer.Handler {
	text := json.RawMessage(`"` + strings.Repeat("x", length) + `"`)
	return func(ctx context.Context, req *peer.Request) (_ any, err error) {
		for i := 0; i < updates && err == nil; i++ {
			if err = req.Conn().Notify(ctx, "update", text); err == nil {
				sent.Add(1)
			}
		}
		return nil, err
	}
}

func TestCancelledTurnEndsSoonForASlowClient(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		var sent atomic.Int64
		turn, cancel := context.WithCancel(t.Context())
		client, _ := connect(sleeping(10*time.Millisecond), methods{
			"prompt": func(_ context.Context, req *peer.Request) (any, error) {
				_, _ = streaming(20_000, 4<<10, &sent)(turn, req)
				return "cancelled", nil
			},
			"cancel": func(context.Context, *peer.Request) (any, error) { cancel(); return nil, nil },
		}.handle)
		ended := inBackground(func() error { return client.Call(t.Context(), "prompt", nil, nil) })
		time.Sleep(10 * time.Second)
		began := time.Now()
		require.NoError(t, client.Notify(t.Context(), "cancel", nil))
		require.NoError(t, <-ended)
		assert.Less(t, time.Since(began), time.Second)
	})
}

func TestCancelledTurnEndsSoonAfterAHitch(t *testing.T) {
	for _, hitch := range []time.Duration{2 * time.Second, 4500 * time.Millisecond, 14 * time.Second} {
		t.Run(hitch.String(), func(t *testing.T) {
			overBoth(t, func(t *testing.T, connect connector) {
				var once sync.Once
				turn, cancel := context.WithCancel(t.Context())
				client, _ := connect(func(context.Context, *peer.Request) (any, error) {
					once.Do(func() { time.Sleep(hitch) })
					time.Sleep(10 * time.Millisecond)
					return nil, nil
				}, methods{
					"prompt": func(_ context.Context, req *peer.Request) (any, error) {
						_, _ = streaming(2000, 4<<10, new(atomic.Int64))(turn, req)
						return "cancelled", nil
					},
					"cancel": func(context.Context, *peer.Request) (any, error) { cancel(); return nil, nil },
				}.handle)
				ended := inBackground(func() error { return client.Call(t.Context(), "prompt", nil, nil) })
				time.Sleep(hitch)
				began := time.Now()
				require.NoError(t, client.Notify(t.Context(), "cancel", nil))
				require.NoError(t, <-ended)
				assert.Less(t, time.Since(began), time.Second)
			})
		})
	}
}

// The handler waits for a worker, whose reply is behind the queued updates.
func TestReaderGivesWayToAWorkersCallback(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		var first sync.Once
		worker := make(lock, 1)
		client, _ := connect(func(ctx context.Context, req *peer.Request) (any, error) {
			worker <- struct{}{}
			go func() {
				first.Do(func() {
					time.Sleep(time.Second / 2)
					assert.NoError(t, req.Conn().Call(ctx, "question", nil, nil))
				})
				<-worker
			}()
			return nil, nil
		}, methods{"prompt": streaming(300, 1<<10, new(atomic.Int64)), "question": returning(nil, nil)}.handle)
		began := time.Now()
		require.NoError(t, client.Call(t.Context(), "prompt", nil, nil))
		assert.Less(t, time.Since(began), 2*time.Second)
	})
}

// Each handler waits to write, while the reader that could take it is pushing back.
func TestNotificationHandlersThatNotifyDoNotDeadlock(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		var noted atomic.Int64
		handler := methods{"note": func(context.Context, *peer.Request) (any, error) { return noted.Add(1), nil },
			"begin": func(ctx context.Context, req *peer.Request) (_ any, err error) {
				time.Sleep(time.Second)
				for i := 0; i < 2000 && err == nil; i++ {
					err = req.Conn().Notify(ctx, "note", nil)
				}
				return nil, err
			}}.handle
		near, far := connect(handler, handler)
		require.NoError(t, errors.Join(near.Notify(t.Context(), "begin", nil), far.Notify(t.Context(), "begin", nil)))
		time.Sleep(10 * time.Second)
		assert.EqualValues(t, 4000, noted.Load())
	})
}

func TestStreamsThatAreAnsweredInKindKeepMoving(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		const updates = 1000
		var noted atomic.Int64
		handler := methods{
			"prompt": streaming(updates, 1<<10, new(atomic.Int64)),
			"update": func(ctx context.Context, req *peer.Request) (any, error) {
				time.Sleep(time.Millisecond)
				return nil, req.Conn().Notify(ctx, "note", nil)
			},
			"note": func(context.Context, *peer.Request) (any, error) { return noted.Add(1), nil },
		}.handle
		near, far := connect(handler, handler)
		inBackground(func() error { return near.Call(t.Context(), "prompt", nil, nil) })
		inBackground(func() error { return far.Call(t.Context(), "prompt", nil, nil) })
		time.Sleep(20 * time.Second)
		assert.EqualValues(t, 2*updates, noted.Load())
	})
}

func TestSenderStaysCloseToASlowClient(t *testing.T) {
	var sent, handled, lead atomic.Int64
	client := overOSPipes(t, func(context.Context, *peer.Request) (any, error) {
		time.Sleep(100 * time.Microsecond)
		lead.Store(max(lead.Load(), sent.Load()-handled.Add(1)))
		return nil, nil
	}, streaming(1000, 4<<10, &sent))
	require.NoError(t, client.Call(t.Context(), "prompt", nil, nil))
	assert.EqualValues(t, 1000, handled.Load())
	assert.Less(t, lead.Load(), int64(400), "at 10 ms each, that is how late a cancelled turn ends")
}

func TestEveryUpdateCallsBack(t *testing.T) {
	for name, c := range map[string]struct{ updates, length, queue int }{
		"100 MB":              {1000, 100 << 10, 112 << 20},
		"more than the queue": {3000, 4 << 10, 7 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			peer.ShrinkInbox(t, c.queue)
			var sent, answered atomic.Int64
			client := overOSPipes(t, func(ctx context.Context, req *peer.Request) (any, error) {
				if assert.NoError(t, req.Conn().Call(ctx, "question", nil, nil)) {
					answered.Add(1)
				}
				return nil, nil
			}, methods{"prompt": streaming(c.updates, c.length, &sent), "question": sleeping(100 * time.Microsecond)}.handle)
			require.NoError(t, client.Call(t.Context(), "prompt", nil, nil))
			assert.EqualValues(t, c.updates, answered.Load())
		})
	}
}

// A sender that will not pause costs the callback, and not the connection.
func TestCallbackFailsIfItsReplyIsPastAFullQueue(t *testing.T) {
	peer.ShrinkInbox(t, 64<<10)
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		failure := make(chan error, 1)
		start(t, a, peer.Options{Handler: methods{"ask": func(ctx context.Context, req *peer.Request) (any, error) {
			failure <- req.Conn().Call(ctx, "question", nil, nil)
			return nil, nil
		}}.handle})
		other := start(t, b, peer.Options{Handler: untilCancelled})
		require.NoError(t, b.Write(&peer.Message{Method: "ask"}))
		for range 100 {
			require.NoError(t, b.Write(&peer.Message{Method: "update", Frame: ballast[:4<<10]}))
		}
		assert.ErrorContains(t, <-failure, "behind more notifications than the limit")
		assert.ErrorContains(t, other.Call(t.Context(), "next", nil, nil), "Method not found")
	})
}

// A lock is a mutex that a bubble's clock can wait for.
type lock chan struct{}

func (l lock) around(h peer.Handler) peer.Handler {
	return func(ctx context.Context, req *peer.Request) (any, error) {
		select {
		case l <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		defer func() { <-l }()
		return h(ctx, req)
	}
}

func TestWhatWaitsForAStuckNotificationFails(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		mutex := make(lock, 1)
		_, far := connect(
			methods{"hold": mutex.around(calling("stream")), "update": mutex.around(returning(nil, nil))}.handle,
			streaming(500, 1<<10, new(atomic.Int64)))
		began := time.Now()
		assert.ErrorContains(t, far.Call(t.Context(), "hold", nil, nil), `stream: the reply is behind the notification "update"`)
		assert.Less(t, time.Since(began), 30*time.Second)

		near, _ := connect(nil, methods{"stuck": untilCancelled}.handle)
		require.NoError(t, near.Notify(t.Context(), "stuck", nil))
		began = time.Now()
		assert.ErrorContains(t, callAtOnce(10, "m", nil, near), `the request is behind the notification "stuck"`)
		assert.Less(t, time.Since(began), 30*time.Second)
	})
}

// A journal is a log that a test can read while it is written.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) records(t *testing.T) (all []object) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for line := range bytes.Lines(j.text.Bytes()) {
		all = append(all, object{})
		require.NoError(t, json.Unmarshal(line, &all[len(all)-1]))
	}
	return all
}

func TestDeadlockBetweenHandlersIsLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log journal
		mutex := make(lock, 1)
		a, b := pipes()
		start(t, a, peer.Options{Logger: slog.New(slog.NewJSONHandler(&log, nil)), Handler: methods{
			"hold": mutex.around(calling("relay")), "need": mutex.around(returning(nil, nil)), "ask": calling("person"),
		}.handle})
		far := start(t, b, peer.Options{Handler: methods{"relay": calling("need"), "person": sleeping(time.Hour)}.handle})

		require.NoError(t, far.Call(t.Context(), "ask", nil, nil))
		assert.Empty(t, log.records(t), "a slow answer is no deadlock")

		inBackground(func() error { return far.Call(t.Context(), "hold", nil, nil) })
		time.Sleep(30 * time.Second)
		require.Len(t, log.records(t), 1)
		assert.Subset(t, log.records(t)[0], object{"calls": `"relay"`, "handlers": `"need"`})
		for range 100 {
			time.Sleep(time.Second)
			require.Error(t, far.Call(t.Context(), "other", nil, nil))
		}
		assert.Len(t, log.records(t), 1)
	})
}

func TestDeadlockIsLoggedIfANotificationWasSentLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log journal
		a, b := pipes()
		start(t, a, peer.Options{Logger: slog.New(slog.NewJSONHandler(&log, nil)), Handler: methods{
			"hold": calling("relay"),
			"need": func(ctx context.Context, req *peer.Request) (any, error) {
				time.Sleep(2 * time.Second)
				assert.NoError(t, req.Conn().Notify(ctx, "progress", nil))
				return untilCancelled(ctx, req)
			},
		}.handle})
		far := start(t, b, peer.Options{Handler: methods{"relay": calling("need")}.handle})
		inBackground(func() error { return far.Call(t.Context(), "hold", nil, nil) })
		time.Sleep(30 * time.Second)
		assert.Len(t, log.records(t), 1)
	})
}

func TestManyChainsOfCallbacksFailInGoodTime(t *testing.T) {
	peer.ShrinkLimits(t, 40, 120)
	overBoth(t, func(t *testing.T, connect connector) {
		near, far := connect(calling("m"), calling("m"))
		began := time.Now()
		failures := make([]error, 200)
		var callers sync.WaitGroup
		for i := range failures {
			callers.Go(func() { failures[i] = []*peer.Conn{near, far}[i%2].Call(t.Context(), "m", nil, nil) })
		}
		callers.Wait()
		assert.Less(t, time.Since(began), 20*time.Second, "a busy machine needs the rest of 30 s to fill the room and unwind")
		assert.Equal(t, len(failures), strings.Count(errors.Join(failures...).Error(), "nest too deeply"))
	})
}

// A chain fills the room of the side that began it, and the other side never waits.
func TestOneSidesJamSparesTheOtherTheWait(t *testing.T) {
	peer.ShrinkLimits(t, 4, 12)
	overBoth(t, func(t *testing.T, connect connector) {
		near, far := connect(calling("m"), calling("m"))
		began := time.Now()
		assert.ErrorContains(t, near.Call(t.Context(), "m", nil, nil), "nest too deeply")
		assert.ErrorContains(t, far.Call(t.Context(), "m", nil, nil), "nest too deeply")
		assert.Less(t, time.Since(began), 20*time.Second)
	})
}
