package remote

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// keepAlive is the time between comments on a stream. Node's fetch gives up on
// a silent one.
const keepAlive = 15 * time.Second

// An eventStream is the response to one GET. Any goroutine may write to it.
type eventStream struct {
	out     *outbox
	session string
	slot    *slot // nil for a connection's own stream

	mu     sync.Mutex
	w      http.ResponseWriter
	broken chan struct{} // closed, under mu, once w may not be used
}

// send writes what is kept for the stream and then frame, unless that is nil, and
// reports whether all of it went. If not, the stream is broken.
func (s *eventStream) send(frame []byte) bool {
	return s.use(func() bool { return s.out.catchUp(s) && (frame == nil || s.event(frame)) })
}

// use gives write the stream to itself, and flushes what it wrote.
func (s *eventStream) use(write func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClosed(s.broken) {
		return false
	}
	went := write() && http.NewResponseController(s.w).Flush() == nil
	if !went {
		close(s.broken)
	}
	return went
}

func (s *eventStream) event(frame []byte) bool {
	// A failure is sticky, so the last write reports it.
	_, _ = io.WriteString(s.w, "data: ")
	_, _ = s.w.Write(frame)
	_, err := io.WriteString(s.w, "\n\n")
	return err == nil
}

func (s *eventStream) comment() bool {
	_, err := io.WriteString(s.w, ":\n\n")
	return err == nil
}

// keepOpen sends what is kept, and then keeps the stream alive until it is broken.
func (s *eventStream) keepOpen() {
	for open := s.send(nil); open; open = s.use(s.comment) {
		select {
		case <-s.broken:
		case <-time.After(keepAlive):
		}
	}
}

// end waits for any write in progress, though not for long, and forbids more.
func (s *eventStream) end() {
	if !s.mu.TryLock() {
		_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(closeTimeout)) // without one, the write takes its time
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if !isClosed(s.broken) {
		close(s.broken)
	}
}
