package remote

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// socketBuffer is what the system may hold for a client, at each end. Left alone it
// grows to megabytes, which a slow client must get through before a cancelled turn ends.
const socketBuffer = 256 << 10

// sockets closes a socket that has carried no request for idleTimeout, or
// sooner if a new one needs its slot.
//
// It stands in for http.Server's IdleTimeout, whose timer Go 1.26 starts again
// when an HTTP/2 connection is cut with a stream open. That keeps each dead
// connection's buffers until the timer fires.
type sockets struct {
	slots slots

	mu   sync.Mutex
	open map[net.Conn]*lease
}

func newSockets(limit int) *sockets {
	return &sockets{slots: slots{limit: limit, maxIdle: maxIdleSockets}, open: map[net.Conn]*lease{}}
}

// changed is an http.Server's ConnState.
func (s *sockets) changed(socket net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch l := s.open[socket]; {
	case state == http.StateNew:
		if tcp, ok := socket.(interface{ SetWriteBuffer(int) error }); ok {
			_ = tcp.SetWriteBuffer(socketBuffer) // it works without
		}
		if slot := s.slots.take(); slot != nil {
			l = newLease(slot, func() { socket.Close() })
			l.idle()
			s.open[socket] = l
		} else {
			socket.Close()
		}
	case l == nil:
	case state == http.StateActive:
		l.busy()
	case state == http.StateIdle:
		l.idle()
	default: // closed, or a WebSocket, which counts as a connection
		l.end()
		delete(s.open, socket)
	}
}

// A lease is a slot that is lost after idleTimeout out of use, and is idle until then.
type lease struct {
	slot  *slot
	evict func()
	timer *time.Timer
}

// newLease returns a lease that is busy.
func newLease(s *slot, evict func()) *lease {
	l := &lease{s, evict, time.AfterFunc(idleTimeout, evict)}
	l.timer.Stop()
	return l
}

func (l *lease) busy() {
	l.timer.Stop()
	l.slot.markBusy()
}

func (l *lease) idle() {
	l.timer.Reset(idleTimeout)
	l.slot.markIdle(l.evict)
}

func (l *lease) end() {
	l.timer.Stop()
	l.slot.release()
}
