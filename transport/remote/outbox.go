package remote

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	maxKeptBytes = 64 << 20 // of a connection's messages whose streams are not open
	keptOverhead = 512      // counted on top of a message's length, so that tiny ones are bounded too
)

// An outbox holds a connection's event streams, by session; that of the
// connection itself is under "". It keeps what is sent before its stream opens.
type outbox struct {
	closed <-chan struct{}
	opened chan struct{} // wakes a send that waits for room
	slots  *slots        // the server's, for sessions' streams

	mu        sync.Mutex
	streams   map[string]*eventStream
	kept      map[string][][]byte
	keptBytes int
	room      account
}

// send writes frame on the caller's own goroutine, and so copies it only if it must be kept.
func (o *outbox) send(session string, frame []byte) error {
	var timeout <-chan time.Time
	for {
		stream, kept, retry := o.streamOrKeep(session, frame)
		switch {
		case kept:
			return nil
		case stream != nil:
			if stream.send(frame) {
				return nil
			}
			o.detach(stream) // a client drops half an event, so it can go on the next stream
			continue
		case timeout == nil:
			timeout = time.After(stallTimeout)
		}
		select {
		case <-retry:
		case <-o.opened:
		case <-o.closed:
			return net.ErrClosed
		case <-timeout:
			return fmt.Errorf("the limit of %d MiB of messages that await their event stream, or the server's for all connections, "+
				"is reached, and no room came in %v", maxKeptBytes>>20, stallTimeout)
		}
	}
}

// streamOrKeep returns the session's stream or, if that is not open, keeps frame
// if there is room. If it is the server that has none, retry says when it may have.
func (o *outbox) streamOrKeep(session string, frame []byte) (_ *eventStream, kept bool, retry <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	total := o.keptBytes + len(frame) + keptOverhead
	switch stream := o.streams[session]; {
	case isClosed(o.closed):
		return nil, false, nil
	case stream != nil, o.keptBytes > 0 && total > maxKeptBytes:
		return stream, false, nil
	}
	if retry = o.room.hold(total); retry == nil {
		o.kept[session], o.keptBytes = append(o.kept[session], bytes.Clone(frame)), total
	}
	return nil, retry == nil, retry
}

// serve answers a GET with a stream, until the client or the connection goes.
// Any session is served, since a client opens its stream before session/load.
func (o *outbox) serve(w http.ResponseWriter, r *http.Request) *statusError {
	stream := &eventStream{out: o, session: r.Header.Get(sessionHeader), w: w, broken: make(chan struct{})}
	w.Header().Set("Content-Type", eventsType)
	w.Header().Set("Cache-Control", "no-cache")
	if refusal := o.attach(stream); refusal != nil {
		return refusal
	}
	defer o.detach(stream)

	// The writing is left to other goroutines, so that this one can cut it short.
	defer stream.end()
	go stream.keepOpen()
	select {
	case <-r.Context().Done():
	case <-stream.broken:
	case <-o.closed:
	}
	return nil
}

func (o *outbox) attach(stream *eventStream) *statusError {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.streams[stream.session] != nil {
		return &statusError{http.StatusConflict, "that stream is open already"}
	}
	if stream.session != "" {
		if stream.slot = o.slots.take(); stream.slot == nil {
			return &statusError{http.StatusTooManyRequests,
				fmt.Sprintf("the server's limit of %d streams of sessions is reached; close those of sessions that have ended", o.slots.limit)}
		}
	}
	o.streams[stream.session] = stream
	o.wake()
	return nil
}

func (o *outbox) detach(stream *eventStream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.streams[stream.session] != stream {
		return
	}
	delete(o.streams, stream.session)
	if stream.slot != nil {
		stream.slot.release()
	}
}

// catchUp writes what is kept for a stream that is in use, and reports whether all of it went.
func (o *outbox) catchUp(stream *eventStream) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for session := stream.session; len(o.kept[session]) > 0; {
		frame := o.kept[session][0]
		o.mu.Unlock()
		went := stream.event(frame)
		o.mu.Lock()
		if !went || o.kept == nil {
			return false
		}
		frames := o.kept[session]
		if frames[0], o.kept[session] = nil, frames[1:]; len(frames) == 1 {
			delete(o.kept, session)
		}
		o.keptBytes -= len(frame) + keptOverhead
		o.room.hold(o.keptBytes)
		o.wake()
	}
	return true
}

// discard drops what is kept, once the connection is closed.
func (o *outbox) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept, o.keptBytes = nil, 0
	o.room.hold(0)
}

// wake has a send that waits for room, now or next, try again.
func (o *outbox) wake() {
	select {
	case o.opened <- struct{}{}:
	default:
	}
}
