package remote

import (
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// A call is a request of the client's whose reply may open or close a session's stream.
type call struct{ method, session string }

func (c call) starts() bool { return c.method == "session/new" || c.method == "session/fork" }

// noteOutgoing returns the session that m belongs to, if any, having opened its stream.
func (c *clientConn) noteOutgoing(m *peer.Message, connected bool) (session string, err error) {
	if m.Method == "" {
		return c.routes.take(m.ID.String()), nil
	}
	session = sessionIn(m.Body.JSON)
	if sent := (call{m.Method, session}); !m.ID.IsZero() && (session != "" || sent.starts()) {
		c.mu.Lock()
		c.calls[m.ID.String()] = sent
		c.mu.Unlock()
	}
	if connected && session != "" {
		err = c.follow(session)
	}
	return session, err
}

// noteIncoming learns what it must from m. Of a reply, which may be large, it
// reads only the first few members unless that starts a session.
func (c *clientConn) noteIncoming(session string, m *peer.Message) {
	e := jsonscan.PeekEnvelope(m.Frame)
	if e.HasMethod() {
		if session != "" && m.Parse() == nil { // the peer is spared this parse
			c.routes.put(m.ID, session)
		}
		return
	}
	if !c.answered(string(e.ID), e.Result != nil).starts() {
		return
	}
	if started := sessionIn(e.Result); started != "" {
		_ = c.follow(started) // the session's first message tries again, and reports a failure
	}
}

// answered forgets the call with that id, and returns it.
//
// A session's stream is closed once the session is, and no reply is due on it:
// that to a prompt may well come after that to session/close.
func (c *clientConn) answered(id string, succeeded bool) call {
	c.mu.Lock()
	defer c.mu.Unlock()
	sent := c.calls[id]
	delete(c.calls, id)
	f := c.followed[sent.session]
	if f == nil {
		return sent
	}
	if succeeded {
		switch sent.method {
		case "session/close", "session/delete":
			f.ended = true
		case "session/load", "session/resume":
			f.ended = false
		}
	}
	if f.ended && !c.awaitsReplyIn(sent.session) {
		c.unfollow(sent.session, f)
	}
	return sent
}

func (c *clientConn) awaitsReplyIn(session string) bool {
	for _, sent := range c.calls {
		if sent.session == session {
			return true
		}
	}
	return false
}
