package remote

import (
	"net"
	"net/http"
	"sync"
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
	open  sync.Map // net.Conn to *slot
}

func newSockets(limit int) *sockets {
	return &sockets{slots: slots{limit: limit, maxIdle: maxIdleSockets}}
}

// changed is an http.Server's ConnState.
func (s *sockets) changed(socket net.Conn, state http.ConnState) {
	if state == http.StateNew {
		if tcp, ok := socket.(interface{ SetWriteBuffer(int) error }); ok {
			_ = tcp.SetWriteBuffer(socketBuffer) // it works without
		}
		if slot := s.slots.take(); slot != nil {
			s.open.Store(socket, slot)
		} else {
			socket.Close()
		}
	}
	stored, _ := s.open.Load(socket)
	switch slot, _ := stored.(*slot); {
	case slot == nil:
	case state == http.StateActive:
		slot.markBusy()
	case state == http.StateNew || state == http.StateIdle:
		slot.markIdle(func() { socket.Close() }, idleTimeout)
	default: // closed, or a WebSocket, which counts as a connection
		slot.release()
		s.open.Delete(socket)
	}
}
