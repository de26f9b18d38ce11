package remote

import (
	"container/list"
	"sync"
)

// seats bounds how many of something a server has. When all are taken, a
// newcomer gets the one that has been on offer for longest, so that what clients
// have abandoned cannot keep the others out.
type seats struct {
	limit int
	spare int // if not 0, the number on offer from which a newcomer displaces one, though seats are free

	mu      sync.Mutex
	taken   int
	offered list.List // of *seat, oldest first
}

// A seat's methods do nothing once it has been left, or given to another.
type seat struct {
	of    *seats
	gone  bool
	place *list.Element // in offered
	evict func()
}

// take returns nil if all seats are taken and none is on offer.
func (s *seats) take() *seat {
	s.mu.Lock()
	switch oldest := s.offered.Front(); {
	case s.taken < s.limit && (s.spare == 0 || s.offered.Len() < s.spare):
		s.taken++
	case oldest != nil:
		loser := oldest.Value.(*seat)
		loser.withdraw()
		loser.gone = true
		defer loser.evict() // unlocked
	default:
		s.mu.Unlock()
		return nil
	}
	s.mu.Unlock()
	return &seat{of: s}
}

// offer lets a newcomer have the seat, after all that are on offer already.
// Its holder learns of that by a call of evict.
func (s *seat) offer(evict func()) {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if s.withdraw(); !s.gone {
		s.evict, s.place = evict, s.of.offered.PushBack(s)
	}
}

// keep takes back an offer.
func (s *seat) keep() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.withdraw()
}

func (s *seat) leave() {
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if s.withdraw(); !s.gone {
		s.gone = true
		s.of.taken--
	}
}

func (s *seat) withdraw() {
	if s.place != nil {
		s.of.offered.Remove(s.place)
		s.place = nil
	}
}
