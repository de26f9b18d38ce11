package load

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/internal/measure/timing"
)

// A mux has many requests in flight on a session's link. A reply that is not
// awaited, or not right, fails them all.
type mux struct {
	session *Session
	ctx     context.Context
	fail    context.CancelCauseFunc
	stopped chan struct{}

	turns   atomic.Int64
	sending sync.Mutex
	waiting sync.Map // id to *pending
}

type pending struct {
	hand  *timing.Hand
	index int
	done  chan struct{}
}

func (s *Session) multiplex(ctx context.Context) *mux {
	m := &mux{session: s, stopped: make(chan struct{})}
	m.ctx, m.fail = context.WithCancelCause(ctx)
	go func() {
		defer close(m.stopped)
		for m.ctx.Err() == nil {
			if err := m.receive(); err != nil {
				m.fail(err)
			}
		}
	}()
	return m
}

func (m *mux) stop() {
	m.fail(nil)
	<-m.stopped
}

func (m *mux) get(key string) error {
	hand := m.session.loaded[key]
	p := &pending{hand, int(m.turns.Add(1) % int64(hand.Len())), make(chan struct{})}
	id, request := hand.Request(p.index)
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

func (m *mux) receive() error {
	reply, err := m.session.link.Borrow(m.ctx)
	if err != nil {
		return err
	}
	waiter, ok := m.waiting.LoadAndDelete(timing.ReplyID(reply))
	if !ok {
		return fmt.Errorf("wrong reply: a line of %d bytes answers no request in flight", len(reply))
	}
	p := waiter.(*pending)
	if err := p.hand.Check(p.index, reply); err != nil {
		return err
	}
	close(p.done)
	return nil
}
