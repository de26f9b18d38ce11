package remote

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// sockets closes a socket that has carried no request for idleTimeout, or
// sooner if a new one needs its seat.
//
// It stands in for http.Server's IdleTimeout, whose timer Go 1.26 starts again
// when an HTTP/2 connection is cut with a stream open. That keeps each dead
// connection's buffers until the timer fires.
type sockets struct {
	seats seats

	mu   sync.Mutex
	open map[net.Conn]*lease
}

func newSockets(limit int) *sockets {
	return &sockets{seats: seats{limit: limit, spare: maxIdleSockets}, open: map[net.Conn]*lease{}}
}

// changed is an http.Server's ConnState.
func (s *sockets) changed(socket net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch l := s.open[socket]; {
	case state == http.StateNew:
		if seat := s.seats.take(); seat != nil {
			l = newLease(seat, func() { socket.Close() })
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

// A lease is a seat that is lost after idleTimeout out of use, and is on offer until then.
type lease struct {
	seat  *seat
	evict func()
	timer *time.Timer
}

// newLease returns a lease that is busy.
func newLease(s *seat, evict func()) *lease {
	l := &lease{s, evict, time.AfterFunc(idleTimeout, evict)}
	l.timer.Stop()
	return l
}

func (l *lease) busy() {
	l.timer.Stop()
	l.seat.keep()
}

func (l *lease) idle() {
	l.timer.Reset(idleTimeout)
	l.seat.offer(l.evict)
}

func (l *lease) end() {
	l.timer.Stop()
	l.seat.leave()
}
