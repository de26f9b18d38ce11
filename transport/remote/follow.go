package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/acp-bench/acp-bench/peer"
)

// reopenDelay is the pause before a session's stream is opened again, if the
// server ends it and not the connection, or has yet to notice that it was closed.
const reopenDelay = 250 * time.Millisecond

// A sessionStream is a session's stream, from when the client asks for it.
type sessionStream struct {
	stop  context.CancelFunc
	ended bool // the session is closed
}

// begin takes the response to initialize, and follows the connection's stream.
func (c *clientConn) begin(resp *http.Response) error {
	id := resp.Header.Get(connectionHeader)
	if id == "" {
		return fmt.Errorf("the response to the first POST has no %s header; is this an ACP server?", connectionHeader)
	}
	c.mu.Lock()
	c.id, c.sharing = id, mentions(resp.Header, "Preference-Applied", preferSharing)
	c.mu.Unlock()

	frame, rejection := readFrame(resp.Body)
	if isFatal(rejection) {
		return rejection
	}
	events, err := c.open(c.ctx, "") //nolint:bodyclose // pump closes it
	go func() {
		c.pass("", frame, rejection)
		if err == nil {
			err = c.pump("", events.Body)
		}
		if err != nil {
			c.end(fmt.Errorf("the connection's event stream failed: %w", err))
		}
		c.mu.Lock()
		close(c.ending)
		c.mu.Unlock()
		c.pumps.Wait() // sessions' streams may have more to give
		c.end(io.EOF)
	}()
	return nil
}

// follow opens a session's stream, unless it has one or needs none.
func (c *clientConn) follow(session string) error {
	c.mu.Lock()
	if c.followed[session] != nil || c.sharing || isClosed(c.ending) {
		c.mu.Unlock()
		return nil
	}
	ctx, stop := context.WithCancel(c.ctx)
	f := &sessionStream{stop: stop}
	c.followed[session] = f
	c.pumps.Add(1)
	c.mu.Unlock()
	unfollow := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unfollow(session, f)
		c.pumps.Done()
	}

	events, err := c.open(ctx, session) //nolint:bodyclose // pump closes it
	if err != nil {
		unfollow()
		return err
	}
	go func() {
		defer unfollow()
		if err := c.pumpSession(ctx, session, events); err != nil && ctx.Err() == nil {
			c.end(fmt.Errorf("the event stream of session %q failed: %w", session, err))
		}
	}()
	return nil
}

// unfollow closes a session's stream. The caller holds mu.
func (c *clientConn) unfollow(session string, f *sessionStream) {
	if f.stop(); c.followed[session] == f {
		delete(c.followed, session)
	}
}

func (c *clientConn) open(ctx context.Context, session string) (*http.Response, error) {
	req := c.request(ctx, http.MethodGet, session)
	req.Header.Set("Accept", eventsType)
	resp, err := c.do(req.Clone(ctx))
	for retries := 4; retries > 0 && hasStatus(err, http.StatusConflict); retries-- {
		time.Sleep(reopenDelay)
		resp, err = c.do(req.Clone(ctx)) // a request that is sent gains cookies
	}
	return resp, err
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.status == status
}

func (c *clientConn) pumpSession(ctx context.Context, session string, events *http.Response) error {
	for events != nil {
		err := c.pump(session, events.Body)
		if err != nil {
			return err
		}
		select {
		case <-c.ending:
			return nil
		case <-time.After(reopenDelay):
		}
		// Not found means that the session has ended, or the connection has.
		if events, err = c.open(ctx, session); err != nil && !hasStatus(err, http.StatusNotFound) { //nolint:bodyclose // pump closes it
			return err
		}
	}
	return nil
}

// pump passes a stream's events to Read, and returns nil at its clean end.
func (c *clientConn) pump(session string, stream io.ReadCloser) error {
	defer stream.Close()
	for events := newEventReader(stream); ; {
		frame, err := events.next()
		if errors.Is(err, errEventsEnded) {
			return nil
		} else if isFatal(err) {
			return err
		}
		c.pass(session, frame, err)
	}
}

// pass gives Read a frame that came on a session's stream, or its rejection.
func (c *clientConn) pass(session string, frame []byte, rejection error) {
	r := received{err: rejection}
	if rejection == nil {
		r.message = &peer.Message{Frame: frame}
		c.noteIncoming(session, r.message)
	}
	select {
	case c.events <- r:
	case <-c.ctx.Done():
	}
}
