package serve

import (
	"context"
	"log/slog"
	"net"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// ServeRemote serves WebSocket and HTTP, at /acp on l, until ctx ends.
func (p Program) ServeRemote(ctx context.Context, l net.Listener) error {
	s := newSubject(p)
	defer s.close()
	server := s.newServer()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *subject) newServer() *remote.Server {
	return remote.NewServer(func(t peer.Transport) {
		if err := s.connect(t).Wait(); err != nil {
			s.opts.Logger.Warn("connection failed", slog.Any("cause", err))
		}
	})
}

// An endpoint is where a subject on stdio also listens, once asked to.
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
		server := s.newServer()
		go func() { _ = server.Serve(l) }() // the driver sees a failure when it dials
		s.endpoint = &endpoint{server, "http://" + l.Addr().String() + "/acp"}
	}
	return contract.Listening{URL: s.endpoint.url}, nil
}
