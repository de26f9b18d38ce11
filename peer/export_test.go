package peer

import "testing"

// ShrinkLimits leaves room, until the test ends, for so many calls and so many
// more callbacks, for two unwritten messages, and for two notifications ahead.
func ShrinkLimits(t *testing.T, calls, callbacks int) {
	a, b, c, d := maxCalls, maxRequests, maxUnwritten, maxReadAhead
	t.Cleanup(func() { maxCalls, maxRequests, maxUnwritten, maxReadAhead = a, b, c, d })
	maxCalls, maxRequests.count = load{calls, calls << 11}, calls+callbacks
	maxUnwritten, maxReadAhead.count = load{2, 8 << 10}, 2
}

// ShrinkRequests leaves room, until the test ends, for so many bytes of calls and callbacks together.
func ShrinkRequests(t *testing.T, bytes int) {
	old := maxRequests
	t.Cleanup(func() { maxRequests = old })
	maxRequests.bytes = bytes
}

// ShrinkInbox leaves room, until the test ends, for so many bytes of notifications.
func ShrinkInbox(t *testing.T, bytes int) {
	old := maxNotifications
	t.Cleanup(func() { maxNotifications = old })
	maxNotifications.bytes = bytes
}

// Held lists the room, turns and places in line that have not been given back.
func (c *Conn) Held() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	a, in := &c.admission, &c.inbox
	held := []int{a.making, int(a.encoding), a.turns.Len(), len(c.calls), len(c.prompts), len(in.replies), len(in.cancellable), in.answering}
	for _, l := range []load{a.unwritten, a.unanswered, in.requests, in.unstarted.load, in.notifications.load, in.chores} {
		held = append(held, l.count, l.bytes)
	}
	return held
}

// Parked returns the bytes that calls hold while they wait for room.
func (c *Conn) Parked() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.admission.parked
}
