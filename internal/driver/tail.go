package driver

import (
	"strings"
	"sync"
)

// A tail is a Writer that keeps the end of what it is given.
type tail struct {
	mu   sync.Mutex
	text []byte
}

// Enough to hold the first line of a Go crash, which its stack traces follow.
const tailLength = 16 << 10

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > 2*tailLength {
		t.text = append(t.text[:0], t.text[len(t.text)-tailLength:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text[max(0, len(t.text)-tailLength):]))
}
