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
	in        chan received // unbuffered, so that a 202 means that the message was read
	out       *outbox
	initReply chan []byte // receives the reply to initialize
	closed    chan struct{}
	close     func()

	mu         sync.Mutex
	initialize peer.ID            // until it is answered
	routes     map[peer.ID]string // the sessions of unanswered requests that have one
	asked      map[string]string  // the same for the server's own requests, until they are cancelled
	holds      int
	lease      *lease // idle while there are no holds
}

func (s *Server) newConn(id string, slot *slot, initialize peer.ID) *serverConn {
	closed := make(chan struct{})
	c := &serverConn{
		in:         make(chan received),
		out:        newOutbox(closed, &s.streams, &s.kept),
		initReply:  make(chan []byte, 1),
		closed:     closed,
		initialize: initialize,
		routes:     map[peer.ID]string{},
		asked:      map[string]string{},
	}
	c.close = sync.OnceFunc(func() {
		s.forget(id)
		close(closed)
		c.out.discard()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lease.end()
	})
	c.lease = newLease(slot, c.close)
	return c
}

func (c *serverConn) CarriesValues() bool { return false }

func (c *serverConn) Close() error {
	c.close()
	return nil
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
	if parsed.Method != "" {
		return c.out.send(c.streamFor(&parsed), m.Frame)
	}

	c.mu.Lock()
	session := c.routes[parsed.ID]
	delete(c.routes, parsed.ID)
	isInitReply := !parsed.ID.IsZero() && parsed.ID == c.initialize
	if isInitReply {
		c.initialize = peer.ID{}
	}
	c.mu.Unlock()
	if isInitReply {
		c.initReply <- bytes.Clone(m.Frame)
		return nil
	}
	return c.out.send(session, m.Frame)
}

// streamFor returns the session on whose stream a request or notification goes.
// A cancellation names no session, and on another stream could overtake its request.
func (c *serverConn) streamFor(m *peer.Message) string {
	if m.Method == "$/cancel_request" {
		return c.settle(string(jsonscan.Lookup(m.Body.JSON, "requestId")))
	}
	session := sessionIn(m.Body.JSON)
	if session != "" && !m.ID.IsZero() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.asked[m.ID.String()] = session
	}
	return session
}

// settle forgets the server's request with that id, and returns its session.
func (c *serverConn) settle(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.asked, id)
	return c.asked[id]
}

// hold keeps the connection from being reclaimed until release is called.
func (c *serverConn) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds++
	c.lease.busy()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.holds--; c.holds == 0 && !isClosed(c.closed) {
			c.lease.idle()
		}
	}
}

// deliver reports whether Read took r.
func (c *serverConn) deliver(ctx context.Context, r received) bool {
	select {
	case c.in <- r:
		return true
	case <-ctx.Done():
	case <-c.closed:
	}
	return false
}

// deliverFor delivers m, and has any reply to it sent on the session's stream.
func (c *serverConn) deliverFor(ctx context.Context, session string, m *peer.Message) bool {
	id := m.ID
	if session == "" || id.IsZero() {
		return c.deliver(ctx, received{message: m})
	}
	c.mu.Lock()
	c.routes[id] = session
	c.mu.Unlock()
	if c.deliver(ctx, received{message: m}) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.routes, id)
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
