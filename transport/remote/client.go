package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/peer"
)

// DialHTTP connects to a server by POST and server-sent events, over HTTP/2 if
// the server speaks it. The URL and ctx are as for [DialWS]. The first message
// must be an initialize request. Like DialWS, it keeps cookies, follows no
// redirect and uses no proxy.
//
// Write takes a message with only its Frame set, whether or not that is JSON.
// If the server refuses a POST, the connection carries on: Read returns an error
// reply with the status in data.status, under the request's id or else null. Its
// code is -32700 for a body that is not JSON, -32603 for a 5xx other than 501,
// and otherwise -32600.
// But if the server is too busy or broken to take a reply or notification, Write fails.
func DialHTTP(ctx context.Context, url string) (peer.Transport, error) {
	target, err := endpointURL(url)
	if err != nil {
		return nil, err
	}
	c := &clientConn{
		url:      target.String(),
		events:   make(chan received),
		refusals: make(chan *peer.Message, maxUnreadRefusals),
		ending:   make(chan struct{}),
		followed: map[string]*sessionStream{},
		calls:    map[string]call{},
	}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.close = sync.OnceFunc(c.terminate)

	var life context.Context
	life, c.hangUp = context.WithCancel(context.Background())
	if c.http, err = negotiate(ctx, life, target); err != nil {
		c.hangUp()
		return nil, fmt.Errorf("cannot connect to %s: %w", target.Redacted(), err)
	}
	return c, nil
}

// maxUnreadRefusals is how far Write may run ahead of Read.
const maxUnreadRefusals = 1024

// A clientConn is the client's end of an HTTP connection.
type clientConn struct {
	closer
	http   *http.Client
	url    string
	ctx    context.Context // its cause is what Read returns at the end
	end    context.CancelCauseFunc
	hangUp context.CancelFunc // closes the sockets

	events   chan received
	refusals chan *peer.Message
	ending   chan struct{} // closed, under mu, once the connection's own stream has ended
	pumps    sync.WaitGroup
	routes   routes // of the server's requests

	mu       sync.Mutex
	id       string                    // the connection's, once initialize is answered
	sharing  bool                      // all sessions use the connection's stream
	followed map[string]*sessionStream // by session
	calls    map[string]call           // by id, those unanswered that bear on a session's stream
}

func (c *clientConn) terminate() {
	defer c.hangUp()
	c.end(io.EOF)
	if c.connectionID() == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if resp, err := c.do(c.request(ctx, http.MethodDelete, "")); err == nil {
		discard(resp) // had it failed, the server would reclaim the connection in time
	}
}

func (c *clientConn) Read() (*peer.Message, error) {
	select {
	case r := <-c.events:
		return r.message, r.err
	case m := <-c.refusals:
		return m, nil
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	}
}

// Write waits for the status, since nothing else keeps POSTs in order.
func (c *clientConn) Write(m *peer.Message) error {
	if c.ctx.Err() != nil {
		return net.ErrClosed
	}
	parsed := *m
	malformed := parsed.Parse()
	err := c.post(&parsed)
	refusal, ok := errors.AsType[*statusError](err)
	if errors.Is(context.Cause(c.ctx), io.EOF) {
		return nil // a clean end overtook the status, and is Read's to report
	} else if !ok {
		return err
	}
	if isRequest := parsed.Method != "" && !parsed.ID.IsZero(); !isRequest && malformed == nil && refusal.temporary() {
		return fmt.Errorf("the server did not take a reply or notification: %w", err) // no call would fail to show the loss
	}
	if parsed.Method != "" {
		c.answered(parsed.ID.String(), false)
	}
	select {
	case c.refusals <- refusalOf(&parsed, malformed, refusal):
		return nil
	case <-c.ctx.Done():
		return net.ErrClosed
	}
}

func (c *clientConn) post(m *peer.Message) error {
	connected := c.connectionID() != ""
	session, err := c.noteOutgoing(m, connected)
	if err != nil {
		return err
	}

	req := c.request(c.ctx, http.MethodPost, session)
	req.Header.Set("Content-Type", jsonType)
	if !connected {
		req.Header.Set("Prefer", preferSharing)
	}
	defer lend(req, m.Frame).recall()
	resp, err := c.do(req)
	if err != nil {
		return err
	}
	defer discard(resp)
	if connected {
		return nil
	}
	return c.begin(resp)
}

func (c *clientConn) connectionID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

func (c *clientConn) request(ctx context.Context, method, session string) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, method, c.url, nil) // the URL was checked when dialling
	if id := c.connectionID(); id != "" {
		req.Header.Set(connectionHeader, id)
	}
	if session != "" {
		req.Header.Set(sessionHeader, session)
	}
	return req
}

// do returns a [*statusError] for any status but a success.
func (c *clientConn) do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err != nil || resp.StatusCode/100 == 2 {
		return resp, err
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 2<<10)) // the status says enough without it
	return nil, &statusError{resp.StatusCode, strings.TrimSpace(string(text))}
}

// refusalOf returns the error reply that stands for the refusal of m, which
// failed to parse if malformed is not nil.
func refusalOf(m *peer.Message, malformed error, refusal *statusError) *peer.Message {
	// A reply's id is left out: it belongs to the server, and may match one of our calls.
	id, code := "null", peer.CodeInvalidRequest
	if bad, ok := errors.AsType[*peer.FrameError](malformed); ok {
		if code = bad.Err.Code; !bad.Answer.IsZero() {
			id = bad.Answer.String()
		}
	} else if m.Method != "" && !m.ID.IsZero() {
		id = m.ID.String()
	}
	switch {
	case refusal.status == http.StatusRequestEntityTooLarge:
		code = peer.CodeInvalidRequest
	case refusal.internal():
		code = peer.CodeInternal
	}
	failure, _ := json.Marshal(peer.Error{ // strings and numbers always encode
		Code:    code,
		Message: fmt.Sprintf("HTTP %d %s", refusal.status, http.StatusText(refusal.status)),
		Data:    map[string]any{"status": refusal.status, "details": refusal.text},
	})
	return &peer.Message{Frame: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id, failure)}
}
