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

	idle        chan *Request // received from by workers with nothing to do
	idleWorkers atomic.Int32
	lastID      atomic.Int64
	pausedUntil atomic.Pointer[time.Time] // for notifications, at the other side's request

	// Methods that use these and do not lock mu themselves need it held.
	// No user code runs under it.
	mu          sync.Mutex
	changed     sync.Cond // wakes await
	clock       clock
	admission   admission
	inbox       inbox
	calls       map[string]*call // awaiting replies, by ID.key
	noMoreCalls error            // set once no reply can come
	prompts     []*prompt
}

// New starts a connection on t, which it closes when the connection ends.
func New(t Transport, opts Options) *Conn {
	c := &Conn{
		opts:      opts,
		done:      make(chan struct{}),
		idle:      make(chan *Request),
		admission: admission{round: 1},
		inbox:     inbox{cancellable: map[string]*Request{}},
		calls:     map[string]*call{},
	}
	c.changed.L = &c.mu
	c.out = outlet{Transport: t, conn: c, busy: make(chan struct{}, 1)}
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
		c.cancel(closedBy(cause))
		c.mu.Lock()
		c.failCalls(closedBy(cause))
		c.changed.Broadcast()
		if c.clock.running = true; c.clock.timer != nil { // so that nothing starts it again
			c.clock.timer.Stop()
		}
		c.mu.Unlock()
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

// An outlet is a transport with its writes serialised. Messages come to it
// already encoded, so that no encoding happens under its lock.
type outlet struct {
	Transport
	conn *Conn
	busy chan struct{} // a lock that can be given up on, in case Close cannot end a Write
}

var errWriteAbandoned = errors.New("the transport's Write did not return")

// Write ends the connection if it fails.
func (o *outlet) Write(m *Message) error {
	if err := o.lock(context.Background()); err != nil {
		return err
	}
	return o.writeLocked(m)
}

func (o *outlet) lock(ctx context.Context) error {
	select {
	case o.busy <- struct{}{}: // this is much quicker than the select below
		return nil
	default:
	}
	select {
	case o.busy <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-o.conn.done:
		return closedBy(o.conn.err)
	}
}

// writeLocked writes, and then unlocks.
func (o *outlet) writeLocked(m *Message) (err error) {
	defer func() { <-o.busy }()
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
