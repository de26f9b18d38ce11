package remote

import (
	"container/list"
	"sync"
	"time"
)

// slots bounds how many of something a server has. When all are taken, a
// newcomer gets the one that has been idle for longest, so that what clients
// have abandoned cannot keep the others out.
type slots struct {
	limit   int
	maxIdle int // if not 0, the number idle from which a newcomer displaces one, though slots are free

	mu    sync.Mutex
	taken int
	idle  list.List // of *slot, oldest first
}

// A slot's methods do nothing once it has been released, or given to another.
type slot struct {
	of    *slots
	gone  bool
	place *list.Element // in idle
	evict func()
	timer *time.Timer // while it is idle, if that is limited
}

// take returns nil if all slots are taken and none is idle.
func (s *slots) take() *slot {
	s.mu.Lock()
	switch oldest := s.idle.Front(); {
	case s.taken < s.limit && (s.maxIdle == 0 || s.idle.Len() < s.maxIdle):
		s.taken++
	case oldest != nil:
		evicted := oldest.Value.(*slot)
		evicted.unlist()
		evicted.gone = true
		defer evicted.evict() // unlocked
	default:
		s.mu.Unlock()
		return nil
	}
	s.mu.Unlock()
	return &slot{of: s}
}

// markIdle lets a newcomer have the slot, after all that are idle already.
// Its holder learns of that by a call of evict, which also comes once the slot
// has been idle for timeout, unless that is 0.
func (s *slot) markIdle(evict func(), timeout time.Duration) {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if s.unlist(); s.gone {
		return
	}
	s.evict, s.place = evict, s.of.idle.PushBack(s)
	if timeout > 0 {
		s.timer = time.AfterFunc(timeout, evict)
	}
}

// markBusy undoes markIdle.
func (s *slot) markBusy() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.unlist()
}

func (s *slot) release() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if s.unlist(); !s.gone {
		s.gone = true
		s.of.taken--
	}
}

func (s *slot) unlist() {
	if s.place != nil {
		s.of.idle.Remove(s.place)
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.place, s.timer = nil, nil
}
