package remote

import (
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
)

// A call is a request of the client's whose reply may open or close a session's stream.
type call struct {
	method, session string
	stream          *sessionStream // that its reply comes on, if a session's
}

func (c call) starts() bool { return c.method == "session/new" || c.method == "session/fork" }
func (c call) ends() bool   { return c.method == "session/close" || c.method == "session/delete" }

// noteOutgoing returns the session that m belongs to, if any, having opened its stream.
func (c *clientConn) noteOutgoing(m *peer.Message, connected bool) (session string, err error) {
	if m.Method == "" {
		return c.routes.take(m.ID.String()), nil
	}
	sent, replies := call{method: m.Method, session: sessionIn(m.Body.JSON)}, 1
	if m.ID.IsZero() {
		replies = 0
	}
	if connected && sent.session != "" {
		if sent.stream, err = c.follow(sent.session, replies); err != nil {
			return "", err
		}
	}
	if replies > 0 && (sent.stream != nil || sent.starts()) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.calls[m.ID.String()] = sent
	}
	return sent.session, nil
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
		_, _ = c.follow(started, 0) // the session's first message tries again, and reports a failure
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
	f := sent.stream
	if f == nil {
		return sent
	}
	f.calls--
	if reopens := sent.method == "session/load" || sent.method == "session/resume"; succeeded && (reopens || sent.ends()) {
		f.ended = !reopens
	}
	if f.ended && f.calls == 0 && !c.mayShare {
		c.unfollow(sent.session, f)
	}
	return sent
}
