package remote

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// A serverConn is the server's end of an HTTP connection: POSTs come in, and
// events go out.
type serverConn struct {
	closer
	closed    chan struct{}
	in        chan received // unbuffered, so that a 202 means that the message was read
	out       *outbox
	initReply chan []byte // receives the reply to initialize
	routes    routes      // of the client's requests
	asked     routes      // of the server's own, until they are cancelled
	sharing   bool        // all events go on the connection's stream

	mu    sync.Mutex
	holds int
	slot  *slot // idle while there are no holds
}

// toInitReply is the route of the reply to initialize. No header can name it as a session.
const toInitReply = "\n"

func (s *Server) newConn(id string, slot *slot) *serverConn {
	closed := make(chan struct{})
	c := &serverConn{
		closed:    closed,
		in:        make(chan received),
		initReply: make(chan []byte, 1),
		slot:      slot,
		out: &outbox{
			closed:  closed,
			opened:  make(chan struct{}, 1),
			slots:   &s.streams,
			streams: map[string]*eventStream{},
			kept:    map[string][][]byte{},
			room:    account{budget: &s.kept},
		},
	}
	c.close = sync.OnceFunc(func() {
		s.forget(id)
		close(closed)
		c.out.discard()
		slot.release()
	})
	return c
}

func (c *serverConn) Read() (*peer.Message, error) {
	select {
	case r := <-c.in:
		return r.message, r.err
	case <-c.closed:
		return nil, io.EOF
	}
}

func (c *serverConn) Write(m *peer.Message) error {
	if isClosed(c.closed) {
		return net.ErrClosed
	}
	parsed := *m
	_ = parsed.Parse() // what is not a message goes on the connection's stream
	session := c.route(&parsed)
	if session == toInitReply {
		c.initReply <- bytes.Clone(m.Frame)
		return nil
	}
	if c.sharing {
		session = ""
	}
	return c.out.send(session, m.Frame)
}

// route returns the session on whose stream m goes.
func (c *serverConn) route(m *peer.Message) string {
	switch m.Method {
	case "":
		return c.routes.take(m.ID.String())
	case "$/cancel_request": // it names no session, and on another stream could overtake its request
		return c.asked.take(string(jsonscan.Lookup(m.Body.JSON, "requestId")))
	}
	session := sessionIn(m.Body.JSON)
	c.asked.put(m.ID, session)
	return session
}

// hold keeps the connection from being reclaimed until release is called.
func (c *serverConn) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds++
	c.slot.markBusy()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.holds--; c.holds == 0 {
			c.slot.markIdle(c.close, idleTimeout)
		}
	}
}

// deliver reports whether Read took r. Any reply to it goes on the session's stream.
func (c *serverConn) deliver(ctx context.Context, session string, r received) bool {
	if session != "" {
		c.routes.put(r.message.ID, session)
	}
	select {
	case c.in <- r:
		return true
	case <-ctx.Done():
	case <-c.closed:
	}
	if session != "" {
		c.routes.take(r.message.ID.String())
	}
	return false
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
