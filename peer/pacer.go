package peer

import (
	"sync"
	"time"
)

const (
	maxBacklog = 4 // results that await their turn to be sent

	// A flood's handlers could otherwise all start before the first returns, as
	// they do when each must wait for the collector to make room for its result.
	maxFresh = 32
	freshFor = 10 * time.Millisecond
)

// A pacer puts off the start of handlers while their results would only pile
// up. It counts results, because their size is not known until they are encoded.
type pacer struct {
	mu       sync.Mutex
	mayStart sync.Cond
	stopped  bool
	backlog  int
	fresh    int  // handlers that are running, and started in this batch
	batch    uint // ends freshFor after it is found full: its handlers are evidently slow
	ending   bool // the batch's end is scheduled
}

// start waits until a handler may start, and returns its batch.
func (p *pacer) start() (batch uint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.stopped && (p.backlog >= maxBacklog || p.fresh >= maxFresh) {
		if p.fresh >= maxFresh && !p.ending {
			p.ending = true
			time.AfterFunc(freshFor, func() {
				p.change(func() { p.batch, p.fresh, p.ending = p.batch+1, 0, false })
			})
		}
		p.mayStart.Wait()
	}
	p.fresh++
	p.mayStart.Signal() // each waiter wakes the next
	return p.batch
}

// returned notes that a handler of the batch given has a result to send.
func (p *pacer) returned(batch uint) {
	p.change(func() {
		if p.backlog++; batch == p.batch {
			p.fresh--
		}
	})
}

// sending notes that a result's turn has come.
func (p *pacer) sending() { p.change(func() { p.backlog-- }) }

// stop ends all waiting, now and later.
func (p *pacer) stop() { p.change(func() { p.stopped = true }) }

func (p *pacer) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.mayStart.Signal()
}
