package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport"
)

func heavy(t *testing.T) {
	if os.Getenv("ACP_BENCH_FULL") != "1" {
		t.Skip("moves hundreds of megabytes; set ACP_BENCH_FULL=1 to run it")
	}
}

func text(length int) string { return `{"text":"` + strings.Repeat("x", length) + `"}` }

func requireError(t *testing.T, m *peer.Message, code int, text string) {
	t.Helper()
	require.NotNil(t, m.Error)
	require.Equal(t, code, m.Error.Code)
	require.Contains(t, m.Error.Error(), text)
}

// sendAll sends n frames in the background, and counts them as they go.
func (l link) sendAll(n int, frame func(i int) []byte) (sent *atomic.Int64, wait func() error) {
	sent = new(atomic.Int64)
	var sending errgroup.Group
	sending.Go(func() error {
		for i := range n {
			if err := l.send(frame(i)); err != nil {
				return err
			}
			sent.Add(1)
		}
		return nil
	})
	return sent, sending.Wait
}

// A ledger holds the ids that have been answered.
type ledger map[peer.ID]bool

func (seen ledger) next(t *testing.T, l link) *peer.Message {
	t.Helper()
	m := l.receive(t)
	require.False(t, seen[m.ID], "a second reply to %s", m.ID)
	seen[m.ID] = true
	return m
}

func TestLineTenTimesTheLimit(t *testing.T) {
	heavy(t)
	var buffer []byte
	huge := func(head, tail string) []byte {
		if buffer == nil {
			buffer = make([]byte, 10*peer.MaxFrame, 10*peer.MaxFrame+1)
		}
		for n := copy(buffer, "x"); n < len(buffer); n *= 2 {
			copy(buffer[n:], buffer[:n])
		}
		copy(buffer, head)
		copy(buffer[len(buffer)-len(tail):], tail)
		return buffer
	}
	overEach(t, func(t *testing.T, l link) {
		for _, ends := range [][2]string{
			{`{"jsonrpc":"2.0","id":7,"method":"m","params":"`, `"}`},
			{`{"jsonrpc":"2.0","params":"`, `","method":"m","id":7}`},
		} {
			require.NoError(t, l.send(huge(ends[0], ends[1])))
			reply := l.receive(t)
			requireError(t, reply, peer.CodeInvalidRequest, "frame limit of 64 MiB")
			require.Equal(t, peer.IntID(7), reply.ID)
		}

		// As a reply, it fails the child's call.
		require.NoError(t, l.send(request(8, "ask", "{}")))
		question := l.receive(t)
		require.NoError(t, l.send(huge(`{"jsonrpc":"2.0","result":"`, `","id":`+question.ID.String()+`}`)))
		replies := map[string]*peer.Message{}
		for len(replies) == 0 || len(replies) == 1 && strings.HasSuffix(t.Name(), "http") { // which reports the 413 too
			m := l.receive(t)
			replies[m.ID.String()] = m
		}
		require.Contains(t, replies, "8")
		requireError(t, replies["8"], peer.CodeInternal, "frame limit of 64 MiB")
	}, "stdio", "ws", "http")
}

// Memory has no lines to measure, so there it is the sender that refuses.
func TestParamsPastTheLimitsInMemory(t *testing.T) {
	heavy(t)
	refused := func(t *testing.T, limit string, params func() any) {
		overEach(t, func(t *testing.T, _ link) {
			near, far := transport.Memory()
			serve(far)
			conn := peer.New(near, peer.Options{})
			defer conn.Close()
			assert.ErrorContains(t, conn.Call(t.Context(), "m", params(), nil), limit)
			assert.NoError(t, conn.Call(t.Context(), "m", nil, nil))
		}, "memory")
	}
	t.Run("depth", func(t *testing.T) {
		refused(t, "10000 levels", func() (nested any) {
			for range 100_000 {
				nested = []any{nested}
			}
			return nested
		})
	})
	t.Run("length", func(t *testing.T) {
		refused(t, "frame limit of 64 MiB", func() any { return strings.Repeat("x", peer.MaxFrame) })
	})
}

func TestNestingFarPastTheLimit(t *testing.T) {
	const levels = 1_000_000
	overEach(t, func(t *testing.T, l link) {
		for _, frame := range []string{
			`{"jsonrpc":"2.0","id":7,"method":"m","params":` + strings.Repeat("[", levels) + strings.Repeat("]", levels) + `}`,
			`{"params":` + strings.Repeat(`{"a":`, levels) + "0" + strings.Repeat("}", levels) + `,"jsonrpc":"2.0","method":"m","id":7}`,
		} {
			require.NoError(t, l.send([]byte(frame)))
			reply := l.receive(t)
			requireError(t, reply, peer.CodeInvalidRequest, "limit of 10000 levels")
			require.Equal(t, peer.IntID(7), reply.ID)
		}
	})
}

// floodOfRequests sends requests whose handlers block, of which only the first few can be admitted.
func floodOfRequests(t *testing.T, requests, admitted int, params string) {
	overEach(t, func(t *testing.T, l link) {
		t.Parallel() // the first refusal takes a second
		_, wait := l.sendAll(requests, func(i int) []byte { return request(i, "block", params) })
		seen := ledger{}
		for range requests - admitted {
			requireError(t, seen.next(t, l), peer.CodeInternal, "limit on requests at once, 16384 or 112 MiB")
		}
		require.NoError(t, wait())
		require.NoError(t, l.send(notification("release", "{}")))
		for range admitted {
			require.Nil(t, seen.next(t, l).Error)
		}
	})
}

func TestFloodOfSmallRequests(t *testing.T) {
	heavy(t)
	floodOfRequests(t, 20_000, 16_384, "{}")
}

func TestFloodOfLargeRequests(t *testing.T) {
	heavy(t)
	floodOfRequests(t, 500, 111, text(1<<20))
}

func TestFloodOfNotifications(t *testing.T) {
	heavy(t)
	const size, queued, total = 64 << 10, 1700, 8000 // the queue holds a few more than queued
	overEach(t, func(t *testing.T, l link) {
		file := filepath.Join(t.TempDir(), "go on")
		require.NoError(t, l.send(notification("await", fmt.Sprintf(`{"file":%q}`, file))))
		params := text(size)
		sent, wait := l.sendAll(total, func(int) []byte { return notification("count", params) })

		require.Eventually(t, func() bool { return sent.Load() >= queued }, time.Minute, 10*time.Millisecond)
		for before := int64(0); before != sent.Load(); time.Sleep(200 * time.Millisecond) {
			before = sent.Load()
		}
		assert.Less(t, sent.Load(), int64(queued+1000), "the sender was not made to wait")

		require.NoError(t, os.WriteFile(file, nil, 0o600))
		require.NoError(t, wait())
		require.NoError(t, l.send(notification("report", "{}")))
		assert.Equal(t, "counted "+strconv.Itoa(total), l.receive(t).Method)
	})
}

func TestReaderThatStops(t *testing.T) {
	heavy(t)
	const requests = 600 // for results that are each made afresh
	overEach(t, func(t *testing.T, l link) {
		_, wait := l.sendAll(requests, func(i int) []byte { return request(i, "text", `{"length":1048576}`) })
		require.NoError(t, wait())
		time.Sleep(time.Second) // for the child to use all the memory that it would
		seen := ledger{}
		for range requests {
			require.Len(t, seen.next(t, l).Body.JSON, 1<<20+len(`""`))
		}
	})
}

func TestReplyOverTheLimit(t *testing.T) {
	heavy(t)
	overEach(t, func(t *testing.T, l link) {
		reply := l.call(t, "text", fmt.Sprintf(`{"length":%d}`, peer.MaxFrame))
		requireError(t, reply, peer.CodeInternal, "frame limit of 64 MiB")
	})
}

func TestFrameAtTheLimit(t *testing.T) {
	heavy(t)
	overEach(t, func(t *testing.T, l link) {
		room := peer.MaxFrame - len(request(0, "m", text(0)))
		require.Nil(t, l.call(t, "m", text(room)).Error)
		requireError(t, l.call(t, "m", text(room+1)), peer.CodeInvalidRequest, "frame limit of 64 MiB")
	}, "stdio", "ws", "http")
}
