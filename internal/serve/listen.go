package serve

import (
	"context"
	"log/slog"
	"net"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// NewServer returns a server of WebSocket and HTTP. Each connection gets a subject
// of its own, so nothing that one loads is seen by another, or outlasts it.
func (p Program) NewServer() *remote.Server {
	return remote.NewServer(func(t peer.Transport) {
		s := newSubject(p)
		defer s.close()
		delete(s.methods, contract.MethodListen) // which would share it
		s.serveRemote(t)
	})
}

// Remote serves on l until ctx ends.
func Remote(ctx context.Context, server *remote.Server, l net.Listener) error {
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *subject) serveRemote(t peer.Transport) {
	if err := s.connect(t).Wait(); err != nil {
		s.opts.Logger.Warn("connection failed", slog.Any("cause", err))
	}
}

// An endpoint is where a subject on stdio also listens, once asked to. It is how
// the driver gets over ws and http the values that it has loaded over stdio.
type endpoint struct {
	server *remote.Server
	url    string
}

func (s *subject) listen(context.Context, *peer.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endpoint == nil {
		l, err := remote.Listen("127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		server := remote.NewServer(s.serveRemote)
		go func() { _ = server.Serve(l) }() // the driver sees a failure when it dials
		s.endpoint = &endpoint{server, "http://" + l.Addr().String() + "/acp"}
	}
	return contract.Listening{URL: s.endpoint.url}, nil
}
