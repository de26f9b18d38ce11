package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/acp-bench/acp-bench/peer"
)

// A Server accepts connections on /acp, by WebSocket and by HTTP. It refuses
// requests whose Host or Origin is not loopback.
type Server struct {
	accept func(peer.Transport)
	http   http.Server

	mu    sync.Mutex
	conns map[string]peer.Transport // by connection id; nil once the server is closed
}

// NewServer returns a server that calls accept for each connection, on a
// goroutine of its own. A connection lasts until one side closes it or it is
// reclaimed as idle, whether or not accept has returned.
func NewServer(accept func(peer.Transport)) *Server {
	s := &Server{accept: accept, conns: map[string]peer.Transport{}}
	s.http = http.Server{
		Handler:           s,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: stallTimeout,
		ConnState:         (&idleSockets{timers: map[net.Conn]*time.Timer{}}).changed,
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
	for t := range maps.Values(conns) {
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

// ServeHTTP serves /acp.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.route(w, r); err != nil {
		err.write(w, r)
	}
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) *statusError {
	if header := foreignHeader(r); header != "" {
		return &statusError{http.StatusForbidden, "the " + header + " header must name a loopback address"}
	}
	if r.URL.Path != endpoint {
		return &statusError{http.StatusNotFound, "the only endpoint is " + endpoint}
	}
	switch {
	case r.Method == http.MethodPost:
		return s.post(w, r)
	case r.Method == http.MethodGet && mentions(r.Header, "Upgrade", "websocket"):
		s.upgrade(w, r)
		return nil
	case r.Method == http.MethodGet:
		return s.get(w, r)
	case r.Method == http.MethodDelete:
		return s.delete(w, r)
	}
	w.Header().Set("Allow", "GET, POST, DELETE")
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

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	id := rand.Text()
	w.Header().Set(connectionHeader, id)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // route checked the Origin
	if err == nil {                                                                         // or else Accept has answered
		s.admit(id, newSocket(conn, func() { s.forget(id) }))
	}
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

// admit hands t to accept, or closes it if the server is closed.
func (s *Server) admit(id string, t peer.Transport) {
	s.mu.Lock()
	open := s.conns != nil
	if open {
		s.conns[id] = t
	}
	s.mu.Unlock()
	if open {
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

const (
	idleTimeout  = 2 * time.Minute  // a connection with no request in progress and no stream open is closed
	stallTimeout = 30 * time.Second // the longest wait for room in a queue
)
