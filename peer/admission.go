package peer

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"
)

// An admission bounds what one side sends. Its rule:
//
// A message is made (its handler started, or its value encoded) only in its turn.
// Turns go in order, while the messages that are unwritten, or still being made,
// come to less than maxUnwritten. A call is then sent only if the other side has
// room for it, so that one of these peers never has to refuse another. Small
// calls pass large ones that wait, and a share of the room is kept for callbacks,
// since the calls that fill the rest may be waiting for them.
//
// It is guarded by Conn.mu. The inbox bounds what a side receives.
type admission struct {
	unwritten load
	making    int       // turns given in this round, and not ended
	encoding  int32     // of those, the ones to encode a value
	round     int32     // from 1; ends after turnLength, if anything waits for that
	expected  int       // the weight of the largest recent message, at which each turn counts
	turns     list.List // of *waiter
	waking    bool      // the first of those is on its way
	expiring  bool      // the end of the round is set

	unanswered  load
	rooms       [4]list.List  // of *waiter: large callbacks, small ones, large calls of other kinds, small ones
	parked      int           // the bytes that those calls hold
	moved       time.Duration // when a callback that waited last got room
	jammedUntil time.Time     // before which a callback with no room fails at once
}

var (
	maxUnwritten = load{64, 8 << 20}
	maxRequests  = load{16384, 112 << 20} // all that a side takes in at once
	maxCalls     = load{4096, 80 << 20}   // the share of that for calls other than callbacks
)

// turnLength is how long code that makes a message is taken to be working on it.
// After that it is taken to be waiting, and must hold nobody up.
const turnLength = 10 * time.Millisecond

// A load is a number of messages and their weight.
type load struct{ count, bytes int }

func (l *load) add(weight int)    { l.count, l.bytes = l.count+1, l.bytes+weight }
func (l *load) remove(weight int) { l.count, l.bytes = l.count-1, l.bytes-weight }

func (l load) String() string { return fmt.Sprintf("%d or %d MiB", l.count, l.bytes>>20) }

// fits reports whether one more message keeps l within limit. A first always
// does, and small ones have a sixty-fourth more, which large ones cannot take.
func (l load) fits(weight int, limit load) bool {
	if isSmall(weight) {
		limit.bytes += limit.bytes / 64
	}
	return l.count == 0 || l.count < limit.count && l.bytes+weight <= limit.bytes
}

func isSmall(weight int) bool { return weight <= 4<<10 }

// A turn is leave to make a message. The zero turn is none.
type turn struct {
	round    int32
	encoding int32 // 1 if it is to encode a value, and 0 if to start a handler
}

// takeTurn waits for a turn. A handler that is to start goes second in line, so
// that starts alternate with other turns: they neither starve nor pile up results.
func (c *Conn) takeTurn(ctx context.Context, toStart bool) (turn, error) {
	a := &c.admission
	if a.turns.Len() > 0 || !a.hasTurn(a.making) {
		place := a.turns.PushBack(c.newWaiter(0))
		if toStart {
			a.turns.MoveAfter(place, a.turns.Front())
		}
		c.offerTurn()
		if err := c.wait(ctx, &a.turns, place); err != nil {
			return turn{}, err
		}
		a.waking = false
	}
	t := turn{round: a.round}
	if !toStart {
		t.encoding = 1
	}
	a.making++
	a.encoding += t.encoding
	c.offerTurn()
	return t, nil
}

func (a *admission) hasTurn(making int) bool {
	weight := a.expected
	if a.encoding > 0 { // that value may be the first of many large ones
		weight = max(weight, maxUnwritten.bytes/16)
	}
	return a.unwritten.count < maxUnwritten.count && a.unwritten.bytes+making*weight < maxUnwritten.bytes
}

// endTurn gives up *t, if it is a turn, and leaves none there.
func (c *Conn) endTurn(t *turn) {
	if a := &c.admission; t.round == a.round {
		a.making--
		a.encoding -= t.encoding
	}
	*t = turn{}
	c.offerTurn()
}

// made ends a turn, and counts its message as unwritten until written is called.
func (c *Conn) made(t *turn, weight int) {
	a := &c.admission
	a.unwritten.add(weight)
	a.expected = max(weight, a.expected-a.expected/8)
	c.endTurn(t)
}

func (c *Conn) written(weight int) {
	c.admission.unwritten.remove(weight)
	c.offerTurn()
}

// offerTurn wakes the first in line, who will wake the next.
func (c *Conn) offerTurn() {
	switch a := &c.admission; {
	case a.turns.Len() == 0 || a.waking:
	case a.hasTurn(a.making):
		a.waking = true
		serve(&a.turns, nil)
	case a.hasTurn(0) && !a.expiring:
		a.expiring = true
		time.AfterFunc(turnLength, c.endRound)
	}
}

// endRound stops counting the turns that are out. It also ages what is expected,
// since handlers that only wait make no message to do so.
func (c *Conn) endRound() {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &c.admission
	a.round, a.making, a.encoding, a.expiring = a.round+1, 0, 0, false
	a.expected -= a.expected / 8
	c.offerTurn()
}

var errJammed = errors.New("callbacks are jammed")

// takeRoom waits until the other side has room for a call.
func (c *Conn) takeRoom(ctx context.Context, weight int, callback bool) error {
	a := &c.admission
	i := callbackLines
	if callback {
		i = 0
	}
	if isSmall(weight) {
		i++
	}
	if line := &a.rooms[i]; line.Len() > 0 || !a.hasRoom(i, weight) {
		if callback && time.Now().Before(a.jammedUntil) {
			return errJammed
		}
		defer c.offerRoom() // to those who were behind it
		err := c.wait(ctx, line, line.PushBack(c.newWaiter(weight)))
		if err == nil || !errors.Is(context.Cause(ctx), errHurried) {
			return err
		}
		if !a.hasRoom(0, weight) {
			return errHurried
		}
	}
	a.unanswered.add(weight)
	return nil
}

// callbackLines is how many of the lines for room, from the first, are for callbacks.
const callbackLines = 2

func (a *admission) hasRoom(line, weight int) bool {
	if line < callbackLines {
		return a.unanswered.fits(weight, maxRequests)
	}
	return a.unanswered.fits(weight, maxCalls)
}

func (c *Conn) freeRoom(weight int) {
	c.admission.unanswered.remove(weight)
	c.offerRoom()
}

// offerRoom serves each line for as long as its first call fits.
func (c *Conn) offerRoom() {
	a := &c.admission
	for i := range a.rooms {
		for line := &a.rooms[i]; line.Len() > 0 && a.hasRoom(i, first(line).weight); {
			a.unanswered.add(first(line).weight)
			serve(line, nil)
			if i < callbackLines {
				a.moved = c.clock.now
			}
		}
	}
}

// findJam declares a jam, here and at the other side, once no callback has got
// room for too long: those that hold it may each be waiting for a deeper one.
func (c *Conn) findJam() {
	a := &c.admission
	for i := range callbackLines {
		if line := &a.rooms[i]; line.Len() > 0 && c.clock.now-max(first(line).since, a.moved) > jamTimeout {
			a.jam()
			go c.notify(context.Background(), jamMethod, nil) //nolint:errcheck // a failure ends the connection
		}
	}
}

// jam fails the callbacks that wait for room, and for a while any that would.
// Otherwise the chains that were behind them would fill the room, on either
// side, and wait as long again.
func (a *admission) jam() {
	a.jammedUntil = time.Now().Add(stallTimeout)
	for i := range callbackLines {
		for line := &a.rooms[i]; line.Len() > 0; {
			serve(line, errJammed)
		}
	}
}

// A waiter is a place in a line.
type waiter struct {
	weight int
	since  time.Duration
	served chan error
}

func (c *Conn) newWaiter(weight int) *waiter {
	return &waiter{weight, c.watch(), make(chan error, 1)}
}

func first(line *list.List) *waiter { return line.Front().Value.(*waiter) }

func serve(line *list.List, err error) { line.Remove(line.Front()).(*waiter).served <- err }

// wait unlocks c.mu until a place in line is served, or given up.
func (c *Conn) wait(ctx context.Context, line *list.List, place *list.Element) (err error) {
	served := place.Value.(*waiter).served
	c.mu.Unlock()
	select {
	case err = <-served:
	case <-ctx.Done():
		err = ctx.Err()
	case <-c.done:
		err = closedBy(c.err)
	}
	c.mu.Lock()
	if line.Remove(place); len(served) > 0 {
		return <-served
	}
	return err
}
