package peer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A Conn is one end of a connection. Its methods are safe for concurrent use.
type Conn struct {
	opts Options
	out  outlet

	ctx    context.Context // the parent of every handler's context
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error       // why the connection ended; set before over is
	over   atomic.Bool // set as the ending begins, so that what it cancels writes nothing
	ending sync.Once

	pacer    pacer
	sends    chan struct{} // holds a token for each message being encoded or written
	idle     chan *Request // received from by workers with nothing to do
	progress chan struct{} // wakes the reader when the state below has changed
	received uint64        // requests and notifications so far; the reader's alone

	mu           sync.Mutex
	lastID       int64
	calls        map[string]*call    // awaiting replies, by ID.key
	noMoreCalls  error               // set once no reply can come
	running      map[string]*Request // can be cancelled, by ID.key
	unstarted    int                 // requests whose handlers have not begun
	handlers     int                 // requests whose replies have not begun
	unanswered   int                 // requests whose replies have not been written
	requestBytes int
	saturated    bool // a request waited in vain for room, and none has been answered since
	swamped      bool // one waited in vain for a place, and those ahead of it have not all started
	refusalBytes int
	idleWorkers  int
	inbox        inbox
}

// New starts a connection on t, which it closes when the connection ends.
func New(t Transport, opts Options) *Conn {
	c := &Conn{
		opts:     opts,
		done:     make(chan struct{}),
		sends:    make(chan struct{}, maxSends),
		idle:     make(chan *Request),
		progress: make(chan struct{}, 1),
		calls:    map[string]*call{},
		running:  map[string]*Request{},
	}
	c.pacer.mayStart.L = &c.pacer.mu
	c.out = outlet{Transport: t, conn: c, turn: make(chan struct{}, 1)}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	go c.read()
	return c
}

// Close ends the connection at once: pending calls fail, and handlers are
// cancelled and their replies dropped.
func (c *Conn) Close() error {
	c.end(nil)
	return nil
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Wait returns once the connection has ended, with the failure that ended it,
// or nil if it was closed or its input came to a clean end. At the end of input,
// requests already read are answered first.
func (c *Conn) Wait() error {
	<-c.done
	return c.err
}

func (c *Conn) end(cause error) {
	c.ending.Do(func() {
		defer close(c.done)
		c.err = cause
		c.over.Store(true)
		c.pacer.stop()
		c.cancel(closedBy(cause))
		c.failCalls(closedBy(cause))
		_ = c.out.Close() // nobody is left to tell
	})
}

func closedBy(cause error) error {
	if cause == nil {
		return ErrClosed
	}
	return fmt.Errorf("%w: %w", ErrClosed, cause)
}

func (c *Conn) ended() bool { return c.over.Load() }

// update changes the state that the reader may be waiting on.
func (c *Conn) update(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	select {
	case c.progress <- struct{}{}:
	default:
	}
}

// await calls try, with the state locked, until it returns true. It gives up
// when the connection ends or nothing has changed for the time given. Only the
// reader may call it.
func (c *Conn) await(patience time.Duration, try func() bool) bool {
	for {
		c.mu.Lock()
		ok := try()
		c.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-c.progress:
		case <-c.done:
			return false
		case <-time.After(patience):
			return false
		}
	}
}

// An outlet is a transport with its writes serialised. Messages come to it
// already encoded, so that no encoding happens under its lock.
type outlet struct {
	Transport
	conn *Conn
	turn chan struct{} // a lock that can be given up on, in case Close cannot end a Write
}

var errWriteAbandoned = errors.New("the transport's Write did not return")

// Write ends the connection if it fails.
func (o *outlet) Write(m *Message) (err error) {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-o.conn.done:
	}
	if o.conn.ended() {
		return closedBy(o.conn.err)
	}
	err = errWriteAbandoned
	defer func() {
		if v := recover(); v != nil {
			err = errors.New(abnormalEnd("the transport", v))
		}
		if err != nil {
			o.conn.end(err)
			err = closedBy(err)
		}
	}()
	return o.Transport.Write(m)
}
