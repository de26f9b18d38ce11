package peer_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/transport"
)

func sleeping(d time.Duration) peer.Handler {
	return func(context.Context, *peer.Request) (any, error) {
		time.Sleep(d)
		return nil, nil
	}
}

// callAtOnce makes n calls on each of conns, and returns the first error.
func callAtOnce(n int, method string, params any, conns ...*peer.Conn) error {
	var callers errgroup.Group
	for range n {
		for _, conn := range conns {
			callers.Go(func() error { return conn.Call(context.Background(), method, params, nil) })
		}
	}
	return callers.Wait()
}

func TestWaitingHandlersAllStartAtOnce(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		near, _ := connect(nil, sleeping(20*time.Millisecond))
		began := time.Now() // by the bubble's clock
		require.NoError(t, callAtOnce(500, "m", nil, near))
		assert.Equal(t, 20*time.Millisecond, time.Since(began))
	})
}

// The handlers are slow, so that a side that sent too much would be refused.
func TestCallersWaitForRoom(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		handler := methods{"slow": sleeping(time.Minute), "ask": func(ctx context.Context, req *peer.Request) (any, error) {
			time.Sleep(time.Minute)
			return nil, req.Conn().Call(ctx, "slow", nil, nil)
		}}.handle
		near, far := connect(handler, handler)
		began := time.Now()
		require.NoError(t, callAtOnce(4200, "ask", nil, near, far))
		assert.Equal(t, 4*time.Minute, time.Since(began), "4,096 go at once, and then the rest")
	})
}

func TestWaitForRoomEnds(t *testing.T) {
	onWire(t, nil, func(t *testing.T, w *wire) {
		go io.Copy(io.Discard, w.out) //nolint:errcheck // it ends with the connection
		call := func(patience time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			return w.Call(ctx, "m", nil, nil)
		}
		for range 4096 {
			go call(time.Second) //nolint:errcheck // it times out
		}
		synctest.Wait()
		assert.ErrorIs(t, call(10*time.Second), context.DeadlineExceeded)

		// Cancelled calls that are never answered give up their room in time.
		called := inBackground(func() error { return call(time.Hour) })
		time.Sleep(time.Minute)
		require.NoError(t, w.send(`{"id":4098,"result":null}`))
		assert.NoError(t, <-called)

		failed := inBackground(func() error { return callAtOnce(4200, "m", nil, w.Conn) })
		synctest.Wait()
		w.in.Close()
		assert.ErrorIs(t, <-failed, peer.ErrClosed)
	})
}

func TestCallbacksThatNestForEverFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		opts := peer.Options{Handler: func(ctx context.Context, req *peer.Request) (any, error) {
			return nil, req.Conn().Call(ctx, "m", nil, nil)
		}}
		start(t, a, opts)
		assert.ErrorContains(t, start(t, b, opts).Call(t.Context(), "m", nil, nil), "callbacks at once, 16384 or 112 MiB")
	})
}

// Past the bytes that may wait for room, a call is encoded a second time. Its hook
// may then wait too, and must not keep the holder of its lock from sending.
func TestAHookThatWaitsTheSecondTimeHoldsNobodyUp(t *testing.T) {
	peer.ShrinkLimits(t, 8, 8)
	overBoth(t, func(t *testing.T, connect connector) {
		near, _ := connect(nil, sleeping(time.Second))
		mutex := make(lock, 1)
		params := hook(func() ([]byte, error) {
			mutex <- struct{}{}
			<-mutex
			return json.Marshal(strings.Repeat("x", 10<<10))
		})
		called := inBackground(func() error { return callAtOnce(8, "m", params, near) })
		time.Sleep(time.Second / 2)
		mutex <- struct{}{}
		time.Sleep(5 * time.Second)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.NoError(t, near.Notify(ctx, "n", nil))
		<-mutex
		assert.NoError(t, <-called)
		time.Sleep(time.Second)
	})
}

// Callbacks fill their room, and each then needs a deeper one. That must end soon,
// however many are in line, and whatever else the connection is doing.
func TestJammedCallbacksFailTogether(t *testing.T) {
	peer.ShrinkLimits(t, 30, 4)
	overBoth(t, func(t *testing.T, connect connector) {
		asking := func(method string) peer.Handler {
			return func(ctx context.Context, req *peer.Request) (any, error) {
				time.Sleep(time.Second)
				return nil, req.Conn().Call(ctx, method, nil, nil)
			}
		}
		handler := methods{"first": asking("second"), "second": asking("last"), "last": returning(nil, nil)}.handle
		near, far := connect(handler, handler)
		called := inBackground(func() error { return callAtOnce(30, "first", nil, near, far) })
		for range 29 {
			time.Sleep(time.Second)
			require.NoError(t, near.Notify(t.Context(), "last", nil))
		}
		require.Len(t, called, 1, "calls are still waiting")
		assert.ErrorContains(t, <-called, "callbacks at once, 34 or")
		assert.NoError(t, callAtOnce(2, "first", nil, near, far))
	})
}

// Each kind of user code waits, in many messages at once, for a handler that needs
// a request, a notification and a call to get through.
func TestWaitingUserCodeHoldsNothingUp(t *testing.T) {
	type scene struct {
		wait   func()
		hook   hook
		opts   *peer.Options
		end    *peer.Transport
		params any
		notify bool
	}
	waitingError := func(s *scene) error { return errorFunc(func() string { s.wait(); return "boom" }) }
	for name, set := range map[string]func(*scene) peer.Handler{
		"result":     func(s *scene) peer.Handler { return returning(s.hook, nil) },
		"error data": func(s *scene) peer.Handler { return returning(nil, &peer.Error{Data: s.hook}) },
		"error text": func(s *scene) peer.Handler { return returning(nil, waitingError(s)) },
		"params":     func(s *scene) peer.Handler { s.params = s.hook; return returning(nil, nil) },
		"stamp": func(s *scene) peer.Handler {
			s.opts.Stamp = &peer.Stamp{Value: s.hook}
			return returning(object{}, nil)
		},
		"logger": func(s *scene) peer.Handler {
			s.opts.Logger = slog.New(waitingHandler{slog.DiscardHandler, s.wait})
			return returning(nil, assert.AnError)
		},
		"a notification's error": func(s *scene) peer.Handler { s.notify = true; return returning(nil, waitingError(s)) },
		"protocol log": func(s *scene) peer.Handler {
			*s.end = transport.Logged(*s.end, io.Discard)
			return func(context.Context, *peer.Request) (any, error) {
				var calls atomic.Int32
				return hook(func() ([]byte, error) {
					if calls.Add(1) > 1 { // past the check
						s.wait()
					}
					return []byte("0"), nil
				}), nil
			}
		},
	} {
		for kind, ends := range map[string]func() (a, b peer.Transport){"bytes": pipes, "values": transport.Memory} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					const calls = 200
					released := make(chan struct{})
					var waiting atomic.Int32
					a, b := ends()
					s := &scene{wait: func() { waiting.Add(1); <-released }, opts: &peer.Options{Strategy: gate.Strategy{}}, end: &b}
					s.hook = func() ([]byte, error) { s.wait(); return []byte("0"), nil }
					s.opts.Handler = methods{"m": set(s), "talk": func(ctx context.Context, req *peer.Request) (any, error) {
						return nil, errors.Join(req.Conn().Notify(ctx, "m", nil), req.Conn().Call(ctx, "m", nil, nil))
					}}.handle
					start(t, b, *s.opts)
					near := start(t, a, peer.Options{Handler: returning(nil, nil)})

					var callers sync.WaitGroup
					for range calls {
						callers.Go(func() {
							if s.notify {
								assert.NoError(t, near.Notify(t.Context(), "m", nil))
							} else {
								assert.NotErrorIs(t, near.Call(t.Context(), "m", s.params, nil), peer.ErrClosed)
							}
						})
					}
					time.Sleep(2 * time.Second)
					assert.EqualValues(t, calls, waiting.Load())
					assert.NoError(t, near.Call(t.Context(), "talk", nil, nil))
					close(released)
					callers.Wait()
				})
			})
		}
	}
}

// A waitingHandler is a log handler that waits at each record.
type waitingHandler struct {
	slog.Handler
	wait func()
}

func (waitingHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h waitingHandler) Handle(context.Context, slog.Record) error {
	h.wait()
	return nil
}

func TestReaderDoesNotWaitForTheLogger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logging := make(chan struct{})
		a, b := pipes()
		start(t, a, peer.Options{Logger: slog.New(waitingHandler{slog.DiscardHandler, func() { logging <- struct{}{} }})})
		require.NoError(t, b.Write(&peer.Message{Frame: []byte(`{"id":null,"error":{"code":-32700}}`)}))
		assert.ErrorContains(t, start(t, b, peer.Options{}).Call(t.Context(), "m", nil, nil), "Method not found")
		<-logging
	})
}
