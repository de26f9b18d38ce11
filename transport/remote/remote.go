// Package remote carries a peer's messages over WebSocket, and over HTTP with
// server-sent events. Both are served on the one endpoint /acp, as ACP's
// "Streamable HTTP & WebSocket Transport" proposal describes.
//
// A POST of initialize, or a WebSocket upgrade, starts a connection. Any other
// POST gets 202, and its reply comes as an event. DELETE ends the connection.
//
// A GET opens the connection's event stream or, with Acp-Session-Id, a session's.
// A session's stream carries the messages that name it in their params, and the
// replies to POSTs that have its header. The connection's carries the rest,
// including the reply to session/load. A message is kept until its stream opens.
//
// There is no authentication, so a [Server] is for loopback only.
package remote

import (
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/internal/chunks"
)

const (
	endpoint       = "/acp"
	allowedMethods = "GET, POST, DELETE"

	connectionHeader = "Acp-Connection-Id"
	sessionHeader    = "Acp-Session-Id"

	jsonType   = "application/json"
	eventsType = "text/event-stream"

	// preferSharing, in the Prefer header of initialize, asks for all events on the
	// connection's stream. Order then holds across sessions, and nothing waits for a
	// stream that only a later reply would have the client open.
	preferSharing = "sessions=shared"

	// closeTimeout is how long the other side gets to take part in a clean close.
	closeTimeout = 500 * time.Millisecond
)

func readFrame(r io.Reader) ([]byte, error) { return chunks.ReadFrame(r, peer.MaxFrame) }

// A closer gives a transport of bytes the methods that all of ours share.
type closer struct {
	close func() // may be called more than once
}

func (closer) CarriesValues() bool { return false }

func (c closer) Close() error {
	c.close()
	return nil
}

// isFatal reports whether err is more than the rejection of one frame.
func isFatal(err error) bool {
	_, rejection := errors.AsType[*peer.FrameError](err)
	return err != nil && !rejection
}

// A received is what a transport's Read is to return.
type received struct {
	message *peer.Message
	err     error
}

// sessionIn returns the sessionId in params or a result. It returns "" if there
// is none that a header can carry, which leaves such a session's messages on
// the connection's stream.
func sessionIn(object []byte) string {
	const longest = 1 << 10
	id := string(jsonscan.Text(jsonscan.Lookup(object, "sessionId")))
	if len(id) > longest || id != strings.TrimSpace(id) || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return id
}

// routes holds the sessions of unanswered requests, by the requests' ids.
type routes struct{ sync.Map }

// put does nothing for a notification, or for a request of no session.
func (r *routes) put(id peer.ID, session string) {
	if !id.IsZero() && session != "" {
		r.Store(id.String(), session)
	}
}

// take forgets a request, and returns its session.
func (r *routes) take(id string) string {
	stored, _ := r.LoadAndDelete(id)
	session, _ := stored.(string)
	return session
}
