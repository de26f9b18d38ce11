package peer

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
)

const (
	tick         = time.Second / 4
	gracePeriod  = time.Second      // without progress, before the reader stops waiting for handlers
	maxHitch     = 15 * time.Second // in a notification's handler, before the reader takes it to be stuck
	jamTimeout   = 15 * time.Second // without room, before callbacks fail; deep chains take seconds more to unwind
	stallTimeout = 25 * time.Second // without progress, before what the peer holds up fails
)

// A clock times all that waits on a connection. It runs only while something is
// under way, and costs a message no system call and no timer. It is guarded by Conn.mu.
type clock struct {
	now      time.Duration // in whole ticks
	event    time.Duration // when anything last happened
	progress time.Duration // when a handler last finished, or a reply was written
	timer    *time.Timer
	running  bool
}

func (k *clock) stalled(since time.Duration) bool { return k.now-since > stallTimeout }

// watch keeps the clock running, and returns its time.
func (c *Conn) watch() time.Duration {
	k := &c.clock
	if k.event = k.now; !k.running {
		if k.running = true; k.timer == nil {
			k.timer = time.AfterFunc(tick, c.onTick)
		} else {
			k.timer.Reset(tick)
		}
	}
	return k.now
}

func (c *Conn) noteProgress() {
	c.clock.progress = c.watch()
	c.changed.Broadcast()
}

// await unlocks c.mu until ready reports true. It gives up if the connection
// ends, or makes no progress for the time given.
func (c *Conn) await(patience time.Duration, ready func() bool) bool {
	for since := c.watch(); !ready(); c.changed.Wait() {
		if c.ended() || c.clock.now-max(since, c.clock.progress) > patience {
			return false
		}
		c.watch()
	}
	return true
}

// onTick ends the waits that have lasted too long.
func (c *Conn) onTick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended() {
		return
	}
	k := &c.clock
	k.now += tick
	c.changed.Broadcast()
	c.findJam()
	c.advance()

	var overdue []string
	for _, call := range c.calls {
		switch {
		case !k.stalled(call.since):
		case call.finished: // some peers answer no request that was cancelled
			c.forget(call)
		case !call.reported:
			overdue = append(overdue, call.method)
		}
	}
	if overdue != nil {
		c.reportDeadlock(overdue)
	}

	in := &c.inbox
	busy := len(c.calls)+in.requests.count+in.notifications.count+in.chores.count+c.admission.unwritten.count > 0
	if k.running = busy && !k.stalled(k.event); k.running {
		k.timer.Reset(tick)
	}
}

// reportDeadlock logs overdue calls, once each, if they look like part of a
// deadlock that is not the peer's to break: one handler may be making such a call,
// while another has long been silent. A lone handler is more likely waiting for a person.
func (c *Conn) reportDeadlock(overdue []string) {
	handlers := 0
	var silent []string
	note := func(r *Request) {
		if r != nil && r.started {
			handlers++
			if r.ctx.calls == 0 && c.clock.stalled(r.ctx.active) {
				silent = append(silent, r.Method)
			}
		}
	}
	note(c.inbox.notifications.head)
	for _, r := range c.inbox.cancellable {
		note(r)
	}
	if handlers < 2 || silent == nil {
		return
	}
	for _, call := range c.calls {
		call.reported = c.clock.stalled(call.since)
	}
	go c.opts.logAt(slog.LevelWarn, "possible deadlock: does a handler hold, across a call, a lock that another needs?",
		slog.String("calls", listMethods(overdue)), slog.String("handlers", listMethods(silent)), slog.Duration("waiting", stallTimeout))
}

func listMethods(methods []string) string {
	slices.Sort(methods)
	var quoted []string
	for _, method := range slices.Compact(methods) {
		quoted = append(quoted, fmt.Sprintf("%.100q", method))
	}
	return abridge(strings.Join(quoted, ", "))
}
