package remote

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// idleSockets closes a socket that has carried no request for idleTimeout.
//
// It stands in for http.Server's IdleTimeout, whose timer Go 1.26 starts again
// when an HTTP/2 connection is cut with a stream open. That keeps each dead
// connection's buffers until the timer fires.
type idleSockets struct {
	mu     sync.Mutex
	timers map[net.Conn]*time.Timer
}

// changed is an http.Server's ConnState.
func (s *idleSockets) changed(socket net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if timer := s.timers[socket]; timer != nil {
		timer.Stop()
		delete(s.timers, socket)
	}
	if state == http.StateIdle {
		s.timers[socket] = time.AfterFunc(idleTimeout, func() { socket.Close() })
	}
}
