package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/acp-bench/acp-bench/peer"
)

// Limits for a whole server.
const (
	maxConnections = 1024
	maxPosts       = maxConnections // in progress; DialHTTP makes one at a time
	maxStreams     = 4096           // of sessions
	maxIdleSockets = maxConnections
	maxSockets     = maxStreams + maxConnections + maxPosts

	// These bound what net/http holds for a socket, before a handler has a say. Go's
	// default window of 1 MiB makes a 1 MB POST about twice as quick, but would let
	// waiting POSTs hold a gigabyte.
	maxHeaderBytes = 16 << 10
	http2Window    = 64 << 10
	http2Frame     = 16 << 10

	idleTimeout  = 2 * time.Minute  // a connection with no request in progress and no stream open is closed
	stallTimeout = 30 * time.Second // the longest wait for room
)

var (
	errFull = &statusError{http.StatusServiceUnavailable, fmt.Sprintf("the server's limit of %d connections is reached", maxConnections)}
	errBusy = &statusError{http.StatusServiceUnavailable, fmt.Sprintf("the server's limit of %d POSTs at once is reached", maxPosts)}
)

// A Server accepts connections on /acp, by WebSocket and by HTTP. It refuses
// a request whose Host is not loopback, or that has an Origin which
// [Server.AllowOrigin] was not given.
type Server struct {
	accept  func(peer.Transport)
	http    http.Server
	origins []string

	connections, posts, streams slots
	uploads, kept               budget

	mu    sync.Mutex
	conns map[string]peer.Transport // by connection id; nil once the server is closed
}

// NewServer returns a server that calls accept for each connection, on a
// goroutine of its own. A connection lasts until one side closes it or it is
// reclaimed as idle, whether or not accept has returned.
func NewServer(accept func(peer.Transport)) *Server {
	s := &Server{accept: accept, conns: map[string]peer.Transport{}}
	s.connections.limit, s.posts.limit, s.streams.limit = maxConnections, maxPosts, maxStreams
	s.http = http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: stallTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         newSockets(maxSockets).changed,
		HTTP2:             &http.HTTP2Config{MaxReceiveBufferPerConnection: http2Window, MaxReadFrameSize: http2Frame},
	}
	s.http.Protocols.SetHTTP1(true)
	s.http.Protocols.SetUnencryptedHTTP2(true)
	return s
}

// Serve serves HTTP/1.1 and unencrypted HTTP/2 on l, which it closes. It returns
// nil once the server is closed, and an error at once if l is not on loopback.
func (s *Server) Serve(l net.Listener) error {
	if addr, ok := l.Addr().(*net.TCPAddr); ok && !addr.IP.IsLoopback() {
		return errors.Join(notLoopback(addr.String()), l.Close())
	}
	if err := s.http.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Close closes every connection and listener.
func (s *Server) Close() error {
	s.mu.Lock()
	conns := s.conns
	s.conns = nil
	s.mu.Unlock()

	var closing sync.WaitGroup
	for _, t := range conns {
		closing.Go(func() { _ = t.Close() }) // ours never fail
	}
	closing.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := s.http.Shutdown(ctx); ctx.Err() == nil {
		return err
	}
	return s.http.Close()
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	var body *upload
	if r.Method == http.MethodPost || r.ContentLength != 0 {
		rc := http.NewResponseController(w)
		body = newUpload(r.Context(), &s.uploads, s.posts.take(), r.Body, func() { _ = rc.SetReadDeadline(time.Unix(1, 0)) })
		defer body.release()
		defer body.cut(nil) // or net/http would wait for the rest, with no deadline

		if body.slot == nil {
			body.cut(errBusy)
			errBusy.write(w, r, body)
			return
		}
		defer body.slot.release()
		body.slot.markIdle(func() { body.cut(errBusy) }, 0)
	}
	if refusal := s.route(w, r, body); refusal != nil {
		refusal.write(w, r, body)
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request, body *upload) *statusError {
	if refusal := s.checkOrigin(w.Header(), r); refusal != nil {
		return refusal
	}
	if r.URL.Path != endpoint {
		return &statusError{http.StatusNotFound, "the only endpoint is " + endpoint}
	}
	switch {
	case r.Method == http.MethodPost:
		return s.post(w, r, body)
	case r.Method == http.MethodGet && mentions(r.Header, "Upgrade", "websocket"):
		return s.upgrade(w, r)
	case r.Method == http.MethodGet:
		return s.get(w, r)
	case r.Method == http.MethodDelete:
		return s.delete(w, r)
	case r.Method == http.MethodOptions && r.Header.Get("Origin") != "": // a browser's preflight
		return nil
	}
	w.Header().Set("Allow", allowedMethods)
	return &statusError{http.StatusMethodNotAllowed, "use GET, POST or DELETE"}
}

// mentions reports whether a header's list of values has the one given, with any parameters.
func mentions(h http.Header, name, want string) bool {
	for value := range strings.SplitSeq(strings.Join(h[name], ","), ",") {
		if value, _, _ = strings.Cut(value, ";"); strings.EqualFold(strings.TrimSpace(value), want) {
			return true
		}
	}
	return false
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) *statusError {
	slot := s.connections.take()
	if slot == nil {
		return errFull
	}
	id := rand.Text()
	w.Header().Set(connectionHeader, id)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // route checked the Origin
	if err != nil {
		slot.release()
		return nil //nolint:nilerr // Accept has answered
	}
	socket := newSocket(conn, func() {
		slot.release()
		s.forget(id)
	})
	socket.uploads, socket.slot = &s.uploads, slot
	s.admit(id, socket, slot, socket.abort)
	return nil
}

func (s *Server) get(w http.ResponseWriter, r *http.Request) *statusError {
	if !mentions(r.Header, "Accept", eventsType) {
		return &statusError{http.StatusNotAcceptable, "Accept must include " + eventsType}
	}
	c, err := s.find(r)
	if err != nil {
		return err
	}
	defer c.hold()()
	return c.out.serve(w, r)
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request) *statusError {
	c, err := s.find(r)
	if err != nil {
		return err
	}
	c.close()
	w.WriteHeader(http.StatusAccepted)
	return nil
}

// admit hands t to accept, or closes it if the server is closed. Its slot is
// idle, for nothing shows yet that the client will use it.
func (s *Server) admit(id string, t peer.Transport, slot *slot, evict func()) {
	s.mu.Lock()
	open := s.conns != nil
	if open {
		s.conns[id] = t
	}
	s.mu.Unlock()
	if open {
		slot.markIdle(evict, 0)
		go s.accept(t)
	} else {
		_ = t.Close() // ours never fail
	}
}

func (s *Server) forget(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, id)
}

// find returns the HTTP connection that r names.
func (s *Server) find(r *http.Request) (*serverConn, *statusError) {
	id := r.Header.Get(connectionHeader)
	if id == "" {
		return nil, errNoConnection
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, ok := s.conns[id].(*serverConn); ok {
		return c, nil
	}
	return nil, errGone
}
