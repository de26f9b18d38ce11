package peer_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/transport"
)

// These tests are of timing. Those of memory are in internal/e2e/limits.

// weighing returns a parsed message that counts for about so many MiB.
func weighing(mib int, id peer.ID, method string) *peer.Message {
	return &peer.Message{ID: id, Method: method, Frame: ballast[:mib<<20]}
}

var ballast = make([]byte, 50<<20)

func TestHandlerLimit(t *testing.T) {
	peer.ShrinkLimits(t, 4000, 96)
	onWire(t, untilCancelled, func(t *testing.T, w *wire) {
		for id := range 4097 {
			require.NoError(t, w.request(id, "m"))
		}
		assert.Regexp(t, `"id":4096,"error".*limit on requests at once, 4096 or`, w.receive())

		// Whoever has seen a reply can use its place.
		require.NoError(t, w.send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":0}}`))
		assert.Contains(t, w.receive(), `"id":0,"error":{"code":-32800`)
		require.NoError(t, w.request(0, "m"))
		replies := strings.Join(w.finish(), "\n")
		assert.Equal(t, 4096, strings.Count(replies, "-32800"))
	})
}

func TestLargeRequestsWaitBrieflyForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		start(t, a, peer.Options{Handler: methods{"wait": untilCancelled, "brief": func(context.Context, *peer.Request) (any, error) {
			time.Sleep(time.Second / 2)
			return nil, nil
		}}.handle})
		ask := func(method string, ids ...int64) (errs []*peer.Error) {
			sent := inBackground(func() (err error) {
				for _, id := range ids {
					err = b.Write(weighing(50, peer.IntID(id), method))
				}
				return err
			})
			for range 5 {
				m, err := b.Read()
				require.NoError(t, err)
				errs = append(errs, m.Error)
			}
			require.NoError(t, <-sent)
			return errs
		}
		assert.Equal(t, make([]*peer.Error, 5), ask("brief", 1, 2, 3, 4, 5))

		began := time.Now() // by the bubble's clock
		for _, err := range ask("wait", 1, 2, 3, 4, 5, 6, 7) {
			assert.ErrorContains(t, err, "16384 or 112 MiB")
		}
		assert.Less(t, time.Since(began), 2*time.Second, "only the first refusal waits")
	})
}

func TestFullInbox(t *testing.T) {
	for pause, want := range map[time.Duration]string{24 * time.Second: "", 31 * time.Second: "limit of 112 MiB of queued notifications"} {
		t.Run(fmt.Sprint(pause), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, b := transport.Memory()
				var handled atomic.Int64
				conn := start(t, a, peer.Options{Handler: func(ctx context.Context, _ *peer.Request) (any, error) {
					select {
					case <-time.After(pause):
						handled.Add(1)
					case <-ctx.Done():
					}
					return nil, nil
				}})
				for sent := int64(0); sent < 10 && b.Write(weighing(50, peer.ID{}, "m")) == nil; sent++ {
					assert.LessOrEqual(t, sent-handled.Load(), int64(2), "two are queued, and the reader holds one")
				}
				b.Close()
				if err := conn.Wait(); want == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, want)
				}
			})
		})
	}
}

// The last message fits only once two handlers have finished.
func TestFullInboxGivesEachHandlerItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		conn := start(t, a, peer.Options{Handler: sleeping(20 * time.Second)})
		for _, size := range []int{1, 50, 50, 50} {
			assert.NoError(t, b.Write(weighing(size, peer.ID{}, "m")))
		}
		time.Sleep(2 * time.Minute)
		b.Close()
		assert.NoError(t, conn.Wait())
	})
}

func TestHandlersArePutOffWhileRepliesAreNotRead(t *testing.T) {
	var started atomic.Int64
	onWire(t, func(context.Context, *peer.Request) (any, error) { return started.Add(1), nil }, func(t *testing.T, w *wire) {
		for id := range 100 {
			require.NoError(t, w.request(id, "m"))
			synctest.Wait()
		}
		time.Sleep(time.Hour)
		assert.EqualValues(t, 64, started.Load())
		assert.Len(t, w.finish(), 100)
	})
}

func TestHandlersKeepPaceWithASlowReader(t *testing.T) {
	const requests = 2000
	var started atomic.Int64
	onWire(t, func(context.Context, *peer.Request) (any, error) { return started.Add(1), nil }, func(t *testing.T, w *wire) {
		for id := range requests {
			require.NoError(t, w.request(id, "m"))
			synctest.Wait()
		}
		for read := range int64(requests) {
			require.Less(t, started.Load()-read, int64(requests/4), "results are piling up")
			w.receive()
			synctest.Wait()
		}
	})
}

func TestSenderThatNeverReadsIsDropped(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		sent := 0
		for w.send("not JSON") == nil {
			sent++
			require.Less(t, sent, 3000)
		}
		assert.ErrorContains(t, w.Wait(), "has read no reply for 25s")
	})
}

func TestBurstOfQuickRequestsIsNotRefused(t *testing.T) {
	const burst = 4200
	peer.ShrinkLimits(t, 4000, 96)
	onWire(t, returning(nil, nil), func(t *testing.T, w *wire) {
		sent := inBackground(func() (err error) {
			for id := 0; id < burst && err == nil; id++ {
				err = w.request(id, "m")
			}
			return err
		})
		synctest.Wait() // by when the reader is as far ahead of the handlers as it can get
		for range burst {
			require.NotContains(t, w.receive(), "error")
		}
		require.NoError(t, <-sent)
	})
}

func TestOnlyTheFirstRefusalWaitsForRepliesToBeRead(t *testing.T) {
	peer.ShrinkLimits(t, 4000, 96)
	onWire(t, returning(nil, nil), func(t *testing.T, w *wire) {
		began := time.Now()
		for id := range 4200 {
			require.NoError(t, w.request(id, "m"))
		}
		assert.Less(t, time.Since(began), 2*time.Second)
		replies := w.finish()
		assert.Len(t, replies, 4200)
		assert.Contains(t, strings.Join(replies, ""), "limit on requests at once")
	})
}

// A handler that calls back needs the reader to get past the whole replay.
func TestInboxHoldsALongReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		release := make(chan struct{})
		defer close(release)
		start(t, a, peer.Options{Handler: until(release)})
		update := &peer.Message{Method: "session/update", Frame: ballast[:400]}
		var err error
		for n := 0; n < 100_000 && err == nil; n++ {
			err = b.Write(update)
		}
		assert.NoError(t, err)
	})
}

func TestResultDeeperThanTheReceiversLimit(t *testing.T) {
	call := func(ends func() (a, b peer.Transport), s peer.Strategy, levels int) error {
		var deep any
		for range levels {
			deep = []any{deep}
		}
		if _, err := codec.Std().Append(nil, deep); err != nil {
			t.Skip("this release of encoding/json refuses it at the sender")
		}
		a, b := ends()
		start(t, a, peer.Options{Strategy: s, Handler: methods{"deep": returning(deep, nil), "next": returning(nil, nil)}.handle})
		conn := start(t, b, peer.Options{})
		defer func() { assert.NoError(t, conn.Call(t.Context(), "next", nil, nil)) }()
		return conn.Call(t.Context(), "deep", nil, new(any))
	}
	for _, s := range []peer.Strategy{nil, gate.Strategy{}} {
		assert.NoError(t, call(pipes, s, 9_999)) // the envelope is a level too
		assert.ErrorContains(t, call(pipes, s, 10_000), "limit of 10000 levels")
	}
	// In memory, only a decoder has a limit.
	assert.ErrorContains(t, call(transport.Memory, nil, 10_001), "cannot decode the result")
	assert.NoError(t, call(transport.Memory, gate.Strategy{}, 10_001))
}
