package peer_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/strategies/gate"
	"github.com/acp-bench/acp-bench/strategies/persite"
	"github.com/acp-bench/acp-bench/strategies/single"
	"github.com/acp-bench/acp-bench/strategies/typed"
	"github.com/acp-bench/acp-bench/transport"
)

var seeds = flag.Uint64("seeds", 24, "how many random mixes TestModel runs")

// TestModel drives two peers with a random mix, under limits so small that every
// line fills. The bubble fails the test if they deadlock.
func TestModel(t *testing.T) {
	const callers = 80
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			peer.ShrinkLimits(t, 1+r.IntN(12), 2*callers)
			synctest.Test(t, func(t *testing.T) {
				m := &model{t: t, locks: map[*peer.Conn]lock{}, overMemory: seed%2 == 1}
				a, b := pipes()
				if m.overMemory {
					a, b = transport.Memory()
				}
				strategy := []peer.Strategy{gate.Strategy{}, persite.Strategy{}, single.Strategy{}, typed.Strategy{}}[seed/2%4]
				var sides [2]*side
				for i, end := range []peer.Transport{a, b} {
					sides[i] = &side{Transport: end, t: t, pauses: rand.New(rand.NewPCG(seed, uint64(i))), unanswered: map[peer.ID]bool{}}
					sides[i].conn = start(t, sides[i], peer.Options{Handler: m.handle, Strategy: strategy})
					m.locks[sides[i].conn] = make(lock, 1)
				}
				var all sync.WaitGroup
				for range callers {
					conn, script := sides[r.IntN(2)].conn, r.Uint64()
					all.Go(func() { m.act(context.Background(), conn, script, 3) })
				}
				all.Wait()

				time.Sleep(24 * time.Hour) // for what was cancelled or notified to finish
				assert.Equal(t, m.notified.Load(), m.noted.Load(), "notifications sent and handled")
				for _, s := range sides {
					s.mu.Lock()
					assert.Empty(t, s.unanswered, "replies were lost")
					s.mu.Unlock()
					assert.Equal(t, make([]int, len(s.conn.Held())), s.conn.Held(), "room was not given back")
				}
				assert.NoError(t, callAtOnce(1, "act", order{}, sides[0].conn, sides[1].conn))
			})
		})
	}
}

type model struct {
	t               *testing.T
	locks           map[*peer.Conn]lock // a side's hooks wait for its own, whose holder sends
	overMemory      bool
	notified, noted atomic.Int64
}

// An order tells a handler what to do, and is what it returns.
type order struct {
	Script  uint64 `json:",string"`
	Depth   int
	Padding string
}

// waiting returns v behind a hook that needs the sender's lock. Over memory the receiver runs
// it again, and then takes none: a peer cannot see a wait for the other side's lock, and
// would get out of it only by its limits on stalls.
func (m *model) waiting(conn *peer.Conn, v order) any {
	var runs atomic.Int32
	return hook(func() ([]byte, error) {
		if runs.Add(1) == 1 || !m.overMemory {
			m.locks[conn] <- struct{}{}
			<-m.locks[conn]
		}
		return codecs[0].Append(nil, v)
	})
}

func (m *model) handle(ctx context.Context, req *peer.Request) (any, error) {
	var o order
	if err := req.Decode(&o); err != nil {
		return nil, err
	}
	if req.ID.IsZero() {
		defer m.noted.Add(1)
	}
	m.act(ctx, req.Conn(), o.Script, o.Depth)
	if o.Script%3 == 0 {
		return m.waiting(req.Conn(), o), nil
	}
	return o, nil
}

// act takes a few steps that script decides. The handlers that they start do the same.
func (m *model) act(ctx context.Context, conn *peer.Conn, script uint64, depth int) {
	r := rand.New(rand.NewPCG(script, 0))
	pause := func() time.Duration { return time.Duration(r.IntN(3)) * time.Duration(r.IntN(200)) * time.Millisecond }
	notify := func(o order) {
		m.notified.Add(1)
		assert.NoError(m.t, conn.Notify(context.WithoutCancel(ctx), "act", o))
	}
	for range r.IntN(4) {
		o := order{r.Uint64(), depth - 1, strings.Repeat("x", r.IntN(2)*r.IntN(4<<10))}
		switch step := r.IntN(10); {
		case step == 0 || depth == 0:
			time.Sleep(pause())
		case step == 1:
			notify(o)
		case step == 2:
			m.locks[conn] <- struct{}{}
			time.Sleep(pause())
			notify(order{})
			<-m.locks[conn]
		case step == 3:
			ctx, cancel := context.WithTimeout(ctx, pause())
			m.call(ctx, conn, o, o)
			cancel()
		case step == 4:
			m.call(ctx, conn, m.waiting(conn, o), o)
		default:
			m.call(ctx, conn, o, o)
		}
	}
}

func (m *model) call(ctx context.Context, conn *peer.Conn, params any, want order) {
	var got order
	if err := conn.Call(ctx, "act", params, &got); ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
		assert.NoError(m.t, err)
		assert.True(m.t, got == want, "the reply to another call")
	}
}

// A side is a transport that reads slowly at times, and pairs requests with replies.
type side struct {
	peer.Transport
	t      *testing.T
	conn   *peer.Conn
	pauses *rand.Rand

	mu         sync.Mutex
	unanswered map[peer.ID]bool
}

func (s *side) Write(m *peer.Message) error {
	if m.Method != "" && !m.ID.IsZero() {
		s.mu.Lock()
		s.unanswered[m.ID] = true
		s.mu.Unlock()
	}
	return s.Transport.Write(m)
}

func (s *side) Read() (*peer.Message, error) {
	m, err := s.Transport.Read()
	if err != nil {
		return nil, err
	}
	if s.pauses.IntN(30) == 0 {
		time.Sleep(time.Duration(s.pauses.IntN(1500)) * time.Millisecond)
	}
	if m.Parse() == nil && m.Method == "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		assert.True(s.t, s.unanswered[m.ID], "a second reply to %s", m.ID)
		delete(s.unanswered, m.ID)
		assert.Nil(s.t, m.Error)
	}
	return m, nil
}
