package driver

import (
	"regexp"
	"strings"
	"sync"
)

// An excerpt is a Writer that keeps the two ends of what it is given. Most
// languages give the reason for a crash last. Go gives it first, so if that comes
// later than the start, it is kept in the start's place.
type excerpt struct {
	mu         sync.Mutex
	start, end []byte
	crashed    bool // start is that of a crash
}

const (
	startLength = 2 << 10
	endLength   = 16 << 10
)

var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): `)

// crashIn returns where a Go crash begins in text, or 0.
func crashIn(text string) int {
	if at := goCrash.FindStringIndex(text); at != nil {
		return at[0]
	}
	return 0
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.end = append(e.end, p...); len(e.end) <= 2*endLength {
		return len(p), nil
	}
	cut := len(e.end) - endLength
	if !e.crashed {
		if at := goCrash.FindIndex(e.end); at != nil && at[0] < cut {
			e.start, e.crashed = append(e.start[:0], e.end[at[0]:at[0]+startLength]...), true
		} else if e.start == nil {
			e.start = append(e.start, e.end[:startLength]...)
		}
	}
	e.end = append(e.end[:0], e.end[cut:]...)
	return len(p), nil
}

func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.start == nil {
		return strings.TrimSpace(string(e.end))
	}
	return strings.TrimSpace(string(e.start) + "\n…\n" + string(e.end))
}
