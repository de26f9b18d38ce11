package peer

import (
	"container/list"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// An admission decides all that waits on a connection, by one rule.
//
// A message takes room for as long as it is held, and waits in line when there
// is none. A call takes the room that it will need at the other side, so two
// peers never overfill each other, and their readers never stop for a request.
// Code that makes a message, whose size nobody knows yet, waits for a turn. None
// is given while too much is unsent, and only a few at once; but a turn lapses
// as soon as a processor is free, so code that waits holds nobody up.
type admission struct {
	done     <-chan struct{} // ends all waiting
	knocking atomic.Int32    // goroutines that wait for mu

	mu      sync.Mutex
	held    [needs]load
	lines   [needs]list.List // of *waiter
	freed   [needs]time.Time // when such room was last freed while anything waited
	jammed  [needs]bool      // one waited for it in vain, and none has been freed since
	waiting int
	spoken  bool // this side has sent a request or notification

	turns   int  // given in this round, and not ended
	asleep  int  // of those, the ones whose goroutines have yet to run
	round   uint // ends when its turns lapse
	lapsing bool
	served  need // the line that last got a turn
}

// A need is what something waits for.
type need uint8

const (
	nothing need = iota

	turnToReply
	turnToHandle
	turnToNotify
	turnToCall
	turnToCallBack

	roomForCall     // at the other side, until its reply comes
	roomForCallback // the same for a handler's call, which other calls may be waiting for
	roomForRequest  // until its reply is made
	roomForNotification
	roomForChore // a refusal or a log record, which has a goroutine
	roomForReply // until it is written
	roomForSend  // the same, for a request or notification

	allStarted
	allFinished

	needs
)

func (n need) isTurn() bool { return turnToReply <= n && n <= turnToCallBack }

// A load is a number of messages and their weight.
type load struct{ count, bytes int }

func (l load) plus(m load) load { return load{l.count + m.count, l.bytes + m.bytes} }

// fits reports whether one more message keeps l within limit. A first always does.
func (l load) fits(bytes int, limit load) bool {
	return l.count == 0 || l.count < limit.count && l.bytes+bytes <= limit.bytes
}

var (
	maxCalls         = load{4096, MaxFrame + 16<<20} // one full frame leaves room for others
	maxCallbacks     = load{3 * 4096, MaxFrame + 1<<20}
	maxNotifications = load{math.MaxInt, 64 << 20}
	maxChores        = load{2048, 1 << 20}
	maxUnsent        = load{64, 8 << 20}
)

const maxTurns = 4

// allows is the rule, but for the number of turns.
func (a *admission) allows(n need, bytes int) bool {
	switch n {
	case turnToReply, turnToHandle, turnToNotify:
		return a.held[roomForReply].plus(a.held[roomForSend]).fits(0, maxUnsent)
	case turnToCall:
		return a.allows(turnToNotify, 0) && a.lines[roomForCall].Len() == 0
	case turnToCallBack:
		return a.allows(turnToNotify, 0) && a.lines[roomForCallback].Len() == 0
	case roomForCall:
		return a.held[n].fits(bytes, maxCalls)
	case roomForCallback:
		return a.held[n].fits(bytes, maxCallbacks)
	case roomForRequest:
		return a.held[n].fits(bytes, a.maxRequests())
	case roomForNotification:
		return a.held[n].fits(bytes, maxNotifications)
	case roomForChore:
		return a.held[n].fits(bytes, maxChores)
	case allStarted:
		return a.lines[turnToHandle].Len()+a.asleep == 0
	case allFinished:
		return a.held[roomForRequest].count+a.held[roomForNotification].count+a.held[roomForChore].count+a.held[roomForReply].count == 0
	default: // it is made already
		return true
	}
}

// progress returns when there was last a sign that a wait for n will end.
func (a *admission) progress(n need) time.Time {
	if n == roomForCallback { // they may be waiting for each other while all else flows
		return a.freed[n]
	}
	return slices.MaxFunc(a.freed[:roomForSend], time.Time.Compare) // this side's own talk is no sign
}

// maxRequests is all that a peer like this one can have sent.
func (a *admission) maxRequests() load {
	if !a.spoken {
		return maxCalls // it has nothing to call back about
	}
	return maxCalls.plus(maxCallbacks)
}

// requestLimit names the limit that a request was refused for.
func (a *admission) requestLimit() string {
	a.lock()
	defer a.unlock()
	limit := a.maxRequests()
	if a.held[roomForRequest].count >= limit.count {
		return fmt.Sprintf("the limit of %d handlers at once is reached", limit.count)
	}
	return fmt.Sprintf("the limit of %d MiB of requests at once is reached", limit.bytes>>20)
}
