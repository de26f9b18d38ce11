package peer_test

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func TestCloseFailsCallsOnBothSides(t *testing.T) {
	overBoth(t, func(t *testing.T, connect connector) {
		near, far := connect(untilCancelled, untilCancelled)
		fromNear := inBackground(func() error { return near.Call(t.Context(), "m", nil, nil) })
		fromFar := inBackground(func() error { return far.Call(t.Context(), "m", nil, nil) })
		synctest.Wait()

		require.NoError(t, near.Close())
		assert.ErrorIs(t, <-fromNear, peer.ErrClosed)
		assert.ErrorIs(t, <-fromFar, peer.ErrClosed)
		assert.NoError(t, near.Wait())
		<-far.Done()
		assert.ErrorIs(t, near.Call(t.Context(), "m", nil, nil), peer.ErrClosed)
		assert.ErrorIs(t, near.Notify(t.Context(), "m", nil), peer.ErrClosed)
		assert.NoError(t, near.Close())
	})
}

func TestEndOfInputIsAnsweredFirst(t *testing.T) {
	handler := methods{"wait": untilCancelled, "ask": actor["ask"], "slow": func(ctx context.Context, _ *peer.Request) (any, error) {
		time.Sleep(time.Second / 2)
		return "done", ctx.Err()
	}}
	onWire(t, handler.handle, func(t *testing.T, w *wire) {
		require.NoError(t, w.request(1, "ask"))
		w.receive()
		require.NoError(t, w.request(2, "slow"))
		require.NoError(t, w.request(3, "wait"))
		replies := w.finish()
		require.Len(t, replies, 3)
		assert.Regexp(t, `"id":1,"error".*end of input`, replies[0])
		assert.Contains(t, replies[1], `"id":2,"result":"done"`)
		assert.Contains(t, replies[2], `"id":3,"error":{"code":-32800`)
		assert.NoError(t, w.Wait())
	})
}

func TestEndOfInputDoesNotCancelWhatASlowReaderPutOff(t *testing.T) {
	onWire(t, func(ctx context.Context, _ *peer.Request) (any, error) { return "done", ctx.Err() }, func(t *testing.T, w *wire) {
		for id := range 50 {
			require.NoError(t, w.request(id, "m"))
			synctest.Wait()
		}
		w.in.Close()
		time.Sleep(10 * time.Second)
		for range 50 {
			assert.Contains(t, w.receive(), `"result":"done"`)
		}
		assert.NoError(t, w.Wait())
	})
}

func TestEndOfInputGivesUpOnAHandlerInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		defer close(released)
		w := newWire(t, until(released))
		require.NoError(t, w.request(1, "m"))
		assert.Empty(t, w.finish())
		assert.ErrorContains(t, w.Wait(), "no progress for 25s")
	})
}

// A faulty transport has some of its methods replaced.
type faulty struct {
	peer.Transport
	read, write, close func() error
}

func (f faulty) Read() (*peer.Message, error) {
	m, err := f.Transport.Read()
	if err == nil && f.read != nil {
		err = f.read()
	}
	return m, err
}

func (f faulty) Write(m *peer.Message) error {
	if m.Method == "" && f.write != nil {
		return f.write()
	}
	return f.Transport.Write(m)
}

func (f faulty) Close() error {
	if f.close != nil {
		_ = f.close()
	}
	return f.Transport.Close()
}

func TestTransportFailureEndsTheConnection(t *testing.T) {
	for want, fail := range map[string]func() error{
		assert.AnError.Error(): func() error { return assert.AnError },
		"unexpected EOF":       func() error { return io.ErrUnexpectedEOF },
		"panicked: boom":       func() error { panic("boom") },
		"did not return":       func() error { runtime.Goexit(); return nil },
	} {
		for _, side := range []string{"read", "write"} {
			t.Run(side+"/"+want, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var failures atomic.Int64
					counted := func() error { failures.Add(1); return fail() }
					a, b := pipes()
					broken := map[string]faulty{"read": {Transport: a, read: counted}, "write": {Transport: a, write: counted}}[side]
					near, far := start(t, broken, peer.Options{}), start(t, b, peer.Options{Handler: untilCancelled})
					pending := inBackground(func() error { return near.Call(t.Context(), "m", nil, nil) })
					synctest.Wait()

					assert.ErrorIs(t, far.Call(t.Context(), "m", nil, nil), peer.ErrClosed)
					assert.ErrorContains(t, near.Wait(), want)
					err := <-pending
					assert.ErrorIs(t, err, peer.ErrClosed)
					assert.ErrorIs(t, err, near.Wait())
					assert.EqualValues(t, 1, failures.Load(), "no second reply is tried")
				})
			})
		}
	}
}

func TestNothingIsWrittenOnceCloseBegins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := transport.Memory()
		slowToClose := faulty{Transport: a, close: func() error { time.Sleep(time.Second); return nil }}
		near, far := start(t, slowToClose, peer.Options{Handler: untilCancelled}), start(t, b, peer.Options{})
		called := inBackground(func() error { return far.Call(t.Context(), "m", nil, nil) })
		synctest.Wait()
		near.Close()
		assert.ErrorIs(t, <-called, peer.ErrClosed)
	})
}

// Standard output is such a transport: closing it does not end a blocked write.
func TestCloseFreesThoseWhoWaitBehindAStuckWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		defer close(released)
		a, b := transport.Memory()
		near := start(t, faulty{Transport: a, write: func() error { <-released; return nil }}, peer.Options{})
		require.NoError(t, b.Write(&peer.Message{ID: peer.IntID(1), Method: "m"}))
		synctest.Wait()
		notified := inBackground(func() error { return near.Notify(context.Background(), "m", nil) })
		synctest.Wait()
		near.Close()
		assert.ErrorIs(t, <-notified, peer.ErrClosed)
	})
}

func TestASlowEncodeHoldsNoOtherReplyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		released := make(chan struct{})
		slow := hook(func() ([]byte, error) { <-released; return []byte("0"), nil })
		w := newWire(t, methods{"slow": returning(slow, nil), "fast": returning(1, nil)}.handle)
		require.NoError(t, w.request(1, "slow"))
		synctest.Wait()
		require.NoError(t, w.request(2, "fast"))
		assert.Contains(t, w.receive(), `"id":2`)
		close(released)
		assert.Contains(t, w.receive(), `"id":1`)
	})
}
