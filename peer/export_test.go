package peer

import "testing"

// ShrinkLimits leaves room, until the test ends, for so many calls and callbacks,
// and for two unsent messages.
func ShrinkLimits(t *testing.T, calls, callbacks int) {
	a, b, c := maxCalls, maxCallbacks, maxUnsent
	t.Cleanup(func() { maxCalls, maxCallbacks, maxUnsent = a, b, c })
	maxCalls, maxCallbacks.count, maxUnsent.count = load{calls, calls << 11}, callbacks, 2
}

// Held counts the room, turns and places in line that have not been given back.
func (c *Conn) Held() int {
	a := &c.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	n := a.waiting + a.turns + a.asleep
	for _, l := range a.held {
		n += l.count + l.bytes
	}
	return n
}
