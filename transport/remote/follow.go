package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// reopenDelay is the pause before a session's stream is opened again, if the
// server ends it and not the connection.
const reopenDelay = 250 * time.Millisecond

// begin takes the response to initialize, and follows the connection's stream.
func (c *clientConn) begin(resp *http.Response) error {
	id := resp.Header.Get(connectionHeader)
	if id == "" {
		return fmt.Errorf("the response to the first POST has no %s header; is this an ACP server?", connectionHeader)
	}
	c.mu.Lock()
	c.id = id
	c.mu.Unlock()

	frame, err := readFrame(resp.Body)
	if _, oversized := errors.AsType[*peer.FrameError](err); err != nil && !oversized {
		return err
	}
	go func() {
		c.pass("", frame, err)
		events, err := c.open(c.ctx, "")
		if err == nil {
			err = c.pump(c.ctx, "", events)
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

// follow opens a session's stream, unless that is done already.
func (c *clientConn) follow(session string) error {
	c.mu.Lock()
	if c.streams[session] != nil || isClosed(c.ending) {
		c.mu.Unlock()
		return nil
	}
	ctx, stop := context.WithCancel(c.ctx)
	c.streams[session] = stop
	c.pumps.Add(1)
	c.mu.Unlock()

	events, err := c.open(ctx, session)
	if err != nil {
		c.unfollow(session)
		c.pumps.Done()
		return err
	}
	go func() {
		defer c.pumps.Done()
		if err := c.pumpSession(ctx, session, events); err != nil && ctx.Err() == nil {
			c.end(fmt.Errorf("the event stream of session %q failed: %w", session, err))
		}
	}()
	return nil
}

func (c *clientConn) unfollow(session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stop := c.streams[session]; stop != nil {
		stop()
		delete(c.streams, session)
	}
}

func (c *clientConn) open(ctx context.Context, session string) (io.ReadCloser, error) {
	req := c.request(ctx, http.MethodGet, session)
	req.Header.Set("Accept", eventsType)
	resp, err := c.do(req)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func (c *clientConn) pumpSession(ctx context.Context, session string, events io.ReadCloser) error {
	for {
		err := c.pump(ctx, session, events)
		if err != nil {
			return err
		}
		select {
		case <-c.ending:
			return nil
		case <-time.After(reopenDelay):
		}
		events, err = c.open(ctx, session)
		if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound {
			c.unfollow(session) // it has ended, or the connection has
			return nil
		} else if err != nil {
			return err
		}
	}
}

// pump passes a stream's events to Read, and returns nil at its clean end.
func (c *clientConn) pump(ctx context.Context, session string, stream io.ReadCloser) error {
	defer stream.Close()
	for events := newEventReader(stream); ctx.Err() == nil; {
		frame, err := events.next()
		if errors.Is(err, errEventsEnded) {
			return nil
		} else if _, oversized := errors.AsType[*peer.FrameError](err); err != nil && !oversized {
			return err
		}
		c.pass(session, frame, err)
	}
	return context.Cause(ctx)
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

// noteOutgoing returns the session that m belongs to, if any.
func (c *clientConn) noteOutgoing(m *peer.Message) (session string) {
	if m.Method != "" {
		session = sessionIn(m.Body.JSON)
	}
	if m.ID.IsZero() {
		return session
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Method {
	case "":
		session = c.routes[m.ID]
		delete(c.routes, m.ID)
	case "session/new", "session/fork":
		c.lifecycle[m.ID.String()] = ""
	case "session/close", "session/delete":
		c.lifecycle[m.ID.String()] = session
	}
	return session
}

// noteIncoming learns what it must from m. Of a reply, which may be large, it
// reads only the first few members unless that starts a session.
func (c *clientConn) noteIncoming(session string, m *peer.Message) {
	kind := jsonscan.First(m.Frame, "method", "result", "error")
	if kind == "method" {
		if session != "" && m.Parse() == nil && !m.ID.IsZero() { // the peer is spared this parse
			c.mu.Lock()
			defer c.mu.Unlock()
			c.routes[m.ID] = session
		}
		return
	}

	c.mu.Lock()
	var id string
	if len(c.lifecycle) > 0 {
		id = string(jsonscan.Lookup(m.Frame, "id"))
	}
	ended, awaited := c.lifecycle[id]
	delete(c.lifecycle, id)
	c.mu.Unlock()
	switch {
	case !awaited || kind != "result":
	case ended != "":
		c.unfollow(ended)
	default:
		if started := sessionIn(jsonscan.Lookup(m.Frame, "result")); started != "" {
			_ = c.follow(started) // the session's first message tries again, and reports a failure
		}
	}
}
