package remote

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxStreams   = 4096     // open at once on a connection
	maxKeptBytes = 64 << 20 // of messages whose streams are not open
	keptOverhead = 512      // counted on top of a message's length, so that tiny ones are bounded too

	// keepAlive is the time between comments on a stream. Node's fetch gives up
	// on a silent one.
	keepAlive = 15 * time.Second
)

// An outbox holds a connection's event streams, by session; that of the
// connection itself is under "". It keeps what is sent before its stream opens.
type outbox struct {
	closed <-chan struct{}
	opened chan struct{} // wakes a send that waits for room

	mu        sync.Mutex
	streams   map[string]*eventStream
	kept      map[string][][]byte
	keptBytes int
}

func newOutbox(closed <-chan struct{}) *outbox {
	return &outbox{
		closed:  closed,
		opened:  make(chan struct{}, 1),
		streams: map[string]*eventStream{},
		kept:    map[string][][]byte{},
	}
}

// send writes frame on the caller's own goroutine, and so copies it only if it must be kept.
func (o *outbox) send(session string, frame []byte) error {
	for {
		stream, kept := o.streamOrKeep(session, frame)
		switch {
		case kept:
			return nil
		case stream != nil:
			if stream.send(frame) {
				return nil
			}
			o.detach(session, stream) // a client drops half an event, so it can go on the next stream
			continue
		}
		select {
		case <-o.opened:
		case <-o.closed:
			return net.ErrClosed
		case <-time.After(stallTimeout):
			return fmt.Errorf("the limit of %d MiB of messages that await their event stream is reached, and none has opened for %v",
				maxKeptBytes>>20, stallTimeout)
		}
	}
}

// streamOrKeep returns the session's stream or, if that is not open, keeps frame if there is room.
func (o *outbox) streamOrKeep(session string, frame []byte) (_ *eventStream, kept bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if stream := o.streams[session]; stream != nil {
		return stream, false
	}
	weight := len(frame) + keptOverhead
	if isClosed(o.closed) || o.keptBytes > 0 && o.keptBytes+weight > maxKeptBytes {
		return nil, false
	}
	o.kept[session] = append(o.kept[session], bytes.Clone(frame))
	o.keptBytes += weight
	return nil, true
}

// serve answers a GET with a stream, until the client or the connection goes.
// Any session is served, since a client opens its stream before session/load.
func (o *outbox) serve(w http.ResponseWriter, r *http.Request) *statusError {
	session := r.Header.Get(sessionHeader)
	stream := &eventStream{w: w, rc: http.NewResponseController(w), broken: make(chan struct{})}
	stream.mu.Lock() // until what was kept has gone first
	if refusal := o.attach(session, stream); refusal != nil {
		return refusal
	}
	defer o.detach(session, stream)

	// The writing is left to another goroutine, so that this one can cut it short.
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stream.end()
	writing.Go(func() {
		o.catchUp(session, stream)
		stream.mu.Unlock()
		stream.keepAlive()
	})
	select {
	case <-r.Context().Done():
	case <-stream.broken:
	case <-o.closed:
	}
	return nil
}

func (o *outbox) attach(session string, stream *eventStream) *statusError {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.streams[session] != nil:
		return &statusError{http.StatusConflict, "that stream is open already"}
	case len(o.streams) >= maxStreams:
		return &statusError{http.StatusTooManyRequests, fmt.Sprintf("the limit of %d streams on a connection is reached", maxStreams)}
	}
	o.streams[session] = stream
	return nil
}

func (o *outbox) detach(session string, stream *eventStream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.streams[session] == stream {
		delete(o.streams, session)
	}
}

// catchUp begins a stream, whose lock is held, with what was kept for it.
func (o *outbox) catchUp(session string, stream *eventStream) {
	stream.w.Header().Set("Content-Type", eventsType)
	stream.w.Header().Set("Cache-Control", "no-cache")

	o.mu.Lock()
	frames := o.kept[session] // it cannot grow while the stream is attached
	o.mu.Unlock()
	freed := 0
	for len(frames) > 0 && stream.write(frames[0]) == nil {
		freed += len(frames[0]) + keptOverhead
		frames[0], frames = nil, frames[1:]
	}
	stream.check(stream.rc.Flush())

	o.mu.Lock()
	defer o.mu.Unlock()
	o.keptBytes -= freed
	if o.kept[session] = frames; len(frames) == 0 {
		delete(o.kept, session)
	}
	select {
	case o.opened <- struct{}{}:
	default:
	}
}

// An eventStream is the response to one GET.
type eventStream struct {
	mu     sync.Mutex
	w      http.ResponseWriter
	rc     *http.ResponseController
	broken chan struct{} // closed, under mu, once w may not be used
}

// send reports whether the event went.
func (s *eventStream) send(frame []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !isClosed(s.broken) && s.check(s.write(frame)) && s.check(s.rc.Flush())
}

func (s *eventStream) write(frame []byte) error {
	// A failure is sticky, so the last write reports it.
	_, _ = io.WriteString(s.w, "data: ")
	_, _ = s.w.Write(frame)
	_, err := io.WriteString(s.w, "\n\n")
	return err
}

// check reports whether err is nil, and breaks the stream if not.
func (s *eventStream) check(err error) bool {
	if err != nil && !isClosed(s.broken) {
		close(s.broken)
	}
	return err == nil
}

func (s *eventStream) keepAlive() {
	for {
		select {
		case <-s.broken:
			return
		case <-time.After(keepAlive):
		}
		s.mu.Lock()
		if !isClosed(s.broken) {
			_, _ = io.WriteString(s.w, ":\n\n") // Flush reports a failure
			s.check(s.rc.Flush())
		}
		s.mu.Unlock()
	}
}

// end waits for any write in progress, though not for long, and forbids more.
func (s *eventStream) end() {
	if !s.mu.TryLock() {
		_ = s.rc.SetWriteDeadline(time.Now().Add(closeTimeout)) // without one, the write takes its time
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	s.check(net.ErrClosed)
}
