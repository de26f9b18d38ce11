package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/acp-bench/acp-bench/peer"
)

// DialWS connects to a server by WebSocket. The URL's scheme is ws, wss, http or
// https, and its path is /acp if it has none. ctx bounds only the dialling.
//
// Write takes a message with only its Frame set, whether or not that is JSON.
func DialWS(ctx context.Context, url string) (peer.Transport, error) {
	target, err := endpointURL(url)
	if err != nil {
		return nil, err
	}
	client := newClient(&http.Transport{DisableKeepAlives: true, DialContext: dialerFor(context.Background())})
	conn, _, err := websocket.Dial(ctx, target.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", target.Redacted(), err)
	}
	return newSocket(conn, func() {}), nil
}

// A socket is either end of a WebSocket.
type socket struct {
	closer
	conn    *websocket.Conn
	ctx     context.Context // cancelling it cuts off a Read or Write in progress
	cancel  context.CancelFunc
	rest    io.Reader // of a message that is to be discarded
	closing atomic.Bool

	// Only the server's end has these.
	uploads *budget
	slot    *slot
}

func newSocket(conn *websocket.Conn, closed func()) *socket {
	conn.SetReadLimit(-1) // its own limit would end the connection
	ctx, cancel := context.WithCancel(context.Background())
	s := &socket{conn: conn, ctx: ctx, cancel: cancel}
	s.close = sync.OnceFunc(func() {
		defer closed()
		s.closing.Store(true)
		go func() {
			defer cancel()
			_ = conn.Close(websocket.StatusNormalClosure, "") // the other side may have gone
		}()
		select {
		case <-ctx.Done():
		case <-time.After(closeTimeout):
			cancel()
		}
	})
	return s
}

// abort closes the socket without waiting for the other side.
func (s *socket) abort() {
	s.cancel()
	s.close()
}

func (s *socket) Write(m *peer.Message) error {
	return s.conn.Write(s.ctx, websocket.MessageText, m.Frame)
}

func (s *socket) Read() (*peer.Message, error) {
	frame, err := s.readText()
	if s.closing.Load() {
		return nil, io.EOF
	}
	if err == nil {
		return &peer.Message{Frame: frame}, nil
	}
	switch websocket.CloseStatus(err) {
	case websocket.StatusNormalClosure, websocket.StatusGoingAway, websocket.StatusNoStatusRcvd:
		return nil, io.EOF
	}
	return nil, err
}

// readText passes over binary messages, to which ACP gives no meaning.
func (s *socket) readText() ([]byte, error) {
	for {
		if s.rest != nil {
			if err := s.discard(s.rest); err != nil {
				return nil, err
			}
		}
		kind, r, err := s.conn.Reader(s.ctx)
		if s.rest = r; err != nil {
			return nil, err
		}
		if kind == websocket.MessageText {
			frame, err := s.read(r)
			if err == nil {
				s.rest = nil
			}
			return frame, err
		}
	}
}

func (s *socket) read(message io.Reader) ([]byte, error) {
	if s.uploads == nil {
		return readFrame(message)
	}
	u := newUpload(s.ctx, s.uploads, s.slot, message, s.cancel)
	defer u.release()
	frame, err := u.read(-1)
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return nil, errors.New(refusal.text) // a status means nothing here
	}
	return frame, err
}

func (s *socket) discard(message io.Reader) error {
	if s.uploads != nil {
		u := newUpload(s.ctx, s.uploads, s.slot, message, s.cancel)
		defer u.release()
		message = u
	}
	_, err := io.Copy(io.Discard, message)
	return err
}
