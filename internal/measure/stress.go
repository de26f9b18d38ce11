package measure

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/internal/driver"
)

// Stress puts the subject under the load that params give, on the session's path.
func (s *Session) Stress(ctx context.Context, params contract.Stress) (got contract.Stressed, err error) {
	ctx, cancel := driver.Within(ctx, time.Duration(params.Ns)+2*stepTimeout)
	defer cancel()
	if params.Path = s.path; s.path.InProcess() {
		err = s.Process.Call(ctx, contract.MethodStress, params, &got)
		return got, err
	}

	m := &mux{session: s}
	m.ctx, m.fail = context.WithCancelCause(ctx)
	defer m.fail(nil)
	received := make(chan error)
	go func() {
		err := m.receive()
		m.fail(err)
		received <- err
	}()
	got, err = stress.Run(ctx, params, func() error { return m.get(params.Key) }, func() error { return m.get(params.Behind) })
	m.fail(errLoadEnded)
	if last := <-received; err == nil && !errors.Is(last, errLoadEnded) {
		err = last
	}
	return got, err
}

var errLoadEnded = errors.New("the load has ended")

// A mux has many requests in flight on a session's link. A reply that is not
// awaited, or not right, fails them all.
type mux struct {
	session *Session
	ctx     context.Context
	fail    context.CancelCauseFunc

	turns   atomic.Int64
	sending sync.Mutex
	waiting sync.Map // id to *pending
}

type pending struct {
	set   *loaded
	index int
	done  chan struct{}
}

func (m *mux) get(key string) error {
	set := m.session.sets[key]
	p := &pending{set, int(m.turns.Add(1) % int64(len(set.want))), make(chan struct{})}
	id, request := set.request(p.index)
	m.waiting.Store(id, p)
	m.sending.Lock()
	err := m.session.link.Send(m.ctx, request)
	m.sending.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-m.ctx.Done():
		return context.Cause(m.ctx)
	}
}

// receive hands out replies until something fails.
func (m *mux) receive() error {
	for {
		reply, err := m.session.link.Borrow(m.ctx)
		if err != nil {
			return err
		}
		waiter, ok := m.waiting.LoadAndDelete(takeID(reply))
		if !ok {
			return fmt.Errorf("wrong reply: a line of %d bytes answers no request in flight", len(reply))
		}
		p := waiter.(*pending)
		close(p.done) // first, so that the check is no part of its latency
		if err := p.set.check(p.index, reply); err != nil {
			return err
		}
	}
}
