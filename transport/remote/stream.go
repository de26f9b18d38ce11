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

// An eventStream is the response to one GET.
type eventStream struct {
	session string
	slot    *slot         // nil for a connection's own stream
	behind  chan struct{} // says that messages have been kept for it

	mu     sync.Mutex
	w      http.ResponseWriter
	rc     *http.ResponseController
	broken chan struct{} // closed, under mu, once w may not be used
}

func newEventStream(w http.ResponseWriter, session string) *eventStream {
	return &eventStream{
		session: session,
		behind:  make(chan struct{}, 1),
		w:       w,
		rc:      http.NewResponseController(w),
		broken:  make(chan struct{}),
	}
}

// use gives write the stream to itself, and reports whether what it wrote went.
// If not, the stream is broken.
func (s *eventStream) use(write func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClosed(s.broken) {
		return false
	}
	went := write() && s.rc.Flush() == nil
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

// keepOpen calls catchUp at first and whenever the stream is behind, and keeps the
// stream alive, until it is broken.
func (s *eventStream) keepOpen(catchUp func() bool) {
	for write := catchUp; s.use(write); {
		select {
		case <-s.broken:
		case <-s.behind:
			write = catchUp
		case <-time.After(keepAlive):
			write = s.comment
		}
	}
}

// end waits for any write in progress, though not for long, and forbids more.
func (s *eventStream) end() {
	if !s.mu.TryLock() {
		_ = s.rc.SetWriteDeadline(time.Now().Add(closeTimeout)) // without one, the write takes its time
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if !isClosed(s.broken) {
		close(s.broken)
	}
}
