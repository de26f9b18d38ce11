package remote

import (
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

	frame, rejection := readFrame(resp.Body)
	if isFatal(rejection) {
		return rejection
	}
	events, err := c.open("")
	go func() {
		c.pass("", frame, rejection)
		if err == nil {
			err = c.pump("", events)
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

// follow opens a session's stream, unless that is done already. It then stays
// open, since replies may come even after that to session/close.
func (c *clientConn) follow(session string) error {
	c.mu.Lock()
	if c.followed[session] || isClosed(c.ending) {
		c.mu.Unlock()
		return nil
	}
	c.followed[session] = true
	c.pumps.Add(1)
	c.mu.Unlock()
	unfollow := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.followed, session)
		c.pumps.Done()
	}

	events, err := c.open(session)
	if err != nil {
		unfollow()
		return err
	}
	go func() {
		defer unfollow()
		if err := c.pumpSession(session, events); err != nil {
			c.end(fmt.Errorf("the event stream of session %q failed: %w", session, err))
		}
	}()
	return nil
}

func (c *clientConn) open(session string) (io.ReadCloser, error) {
	req := c.request(c.ctx, http.MethodGet, session)
	req.Header.Set("Accept", eventsType)
	resp, err := c.do(req)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func (c *clientConn) pumpSession(session string, events io.ReadCloser) error {
	for {
		err := c.pump(session, events)
		if err != nil {
			return err
		}
		select {
		case <-c.ending:
			return nil
		case <-time.After(reopenDelay):
		}
		events, err = c.open(session)
		if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound {
			return nil // the session has ended, or the connection has
		} else if err != nil {
			return err
		}
	}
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
		c.starting[m.ID.String()] = true
	}
	return session
}

// noteIncoming learns what it must from m. Of a reply, which may be large, it
// reads only the first few members unless that starts a session.
func (c *clientConn) noteIncoming(session string, m *peer.Message) {
	if jsonscan.First(m.Frame, "method", "result", "error") == "method" {
		if session != "" && m.Parse() == nil && !m.ID.IsZero() { // the peer is spared this parse
			c.mu.Lock()
			defer c.mu.Unlock()
			c.routes[m.ID] = session
		}
		return
	}

	c.mu.Lock()
	var id string
	if len(c.starting) > 0 {
		id = string(jsonscan.Lookup(m.Frame, "id"))
	}
	starts := c.starting[id]
	delete(c.starting, id)
	c.mu.Unlock()
	if !starts {
		return
	}
	if started := sessionIn(jsonscan.Lookup(m.Frame, "result")); started != "" {
		_ = c.follow(started) // the session's first message tries again, and reports a failure
	}
}
