package remote

import (
	"sync"
	"sync/atomic"
)

const (
	allowance  = 16 << 10 // what an account holds without asking, so that small messages never wait
	sharedRoom = 16 << 20
)

// A budget bounds the bytes that a server holds for all its connections. Its
// accounts share sharedRoom, and one at a time may outgrow that. So one can
// always finish, even if all need more before they can give any back.
type budget struct {
	waiting atomic.Int32 // uploads

	mu     sync.Mutex
	shared int
	large  *account
	freed  chan struct{} // closed when room is given back; nil if nobody waits
}

// An account is one holder's part of a budget. It is not for concurrent use.
type account struct {
	budget *budget
	held   int // past the allowance
}

// hold makes the account's total n, and returns nil. If there is no room, which
// is never so for less than it had, it returns a channel that says when to try again.
func (a *account) hold(n int) (retry <-chan struct{}) {
	if n = max(0, n-allowance); n == a.held {
		return nil
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()

	shared, large := b.shared, b.large
	if large == a {
		large = nil
	} else {
		shared -= a.held
	}
	switch {
	case shared+n <= sharedRoom:
		shared += n
	case large == nil:
		large = a
	default:
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		return b.freed
	}
	if b.freed != nil && (shared < b.shared || large == nil) {
		close(b.freed)
		b.freed = nil
	}
	a.held, b.shared, b.large = n, shared, large
	return nil
}
