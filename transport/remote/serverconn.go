package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/acp-bench/acp-bench/peer"
)

// maxPosting bounds the bodies that are being read, or await the reader, on one
// connection. One full frame leaves room for others.
const maxPosting = peer.MaxFrame + 16<<20

// A serverConn is the server's end of an HTTP connection: POSTs come in, and
// events go out.
type serverConn struct {
	in       chan received // unbuffered, so that a 202 means that the message was read
	posting  *semaphore.Weighted
	out      *outbox
	greeting chan []byte // receives the reply to initialize
	closed   chan struct{}
	close    func()

	mu         sync.Mutex
	initialize peer.ID            // until it is answered
	routes     map[peer.ID]string // the sessions of unanswered requests that have one
	holds      int
	idle       *time.Timer // runs while there are no holds
}

func newServerConn(initialize peer.ID, forget func()) *serverConn {
	closed := make(chan struct{})
	c := &serverConn{
		in:         make(chan received),
		posting:    semaphore.NewWeighted(maxPosting),
		out:        newOutbox(closed),
		greeting:   make(chan []byte, 1),
		closed:     closed,
		initialize: initialize,
		routes:     map[peer.ID]string{},
	}
	c.close = sync.OnceFunc(func() {
		forget()
		close(closed)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.idle.Stop()
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = time.AfterFunc(idleTimeout, c.close)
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
		return c.out.send(sessionIn(parsed.Body.JSON), m.Frame)
	}

	c.mu.Lock()
	session := c.routes[parsed.ID]
	delete(c.routes, parsed.ID)
	greets := !parsed.ID.IsZero() && parsed.ID == c.initialize
	if greets {
		c.initialize = peer.ID{}
	}
	c.mu.Unlock()
	if greets {
		c.greeting <- bytes.Clone(m.Frame)
		return nil
	}
	return c.out.send(session, m.Frame)
}

// hold keeps the connection from being reclaimed until release is called.
func (c *serverConn) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds++
	c.idle.Stop()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.holds--; c.holds == 0 && !isClosed(c.closed) {
			c.idle.Reset(idleTimeout)
		}
	}
}

// reserve waits for room to read a body.
func (c *serverConn) reserve(ctx context.Context, weight int64) *statusError {
	if c.posting.TryAcquire(weight) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	if c.posting.Acquire(ctx, weight) == nil {
		return nil
	}
	return &statusError{http.StatusServiceUnavailable, fmt.Sprintf("the limit of %d MiB of POSTs at once is reached", maxPosting>>20)}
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
