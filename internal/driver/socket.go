package driver

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/remote"
)

// A socket carries frames over ws or http.
type socket struct {
	t       peer.Transport
	frames  chan arrival // closed when reading fails
	readErr error
	out     []byte
	latest  time.Duration // when the frame last received had arrived
}

type arrival struct {
	frame []byte
	at    time.Duration
}

// dialers has the paths that need a socket.
var dialers = map[matrix.Path]func(context.Context, string) (peer.Transport, error){
	matrix.WS:   remote.DialWS,
	matrix.HTTP: remote.DialHTTP,
}

func dial(ctx context.Context, path matrix.Path, address string) (*socket, error) {
	// The subject chose the address, and a flood of requests is about to follow.
	if !onLoopback(address) {
		return nil, fmt.Errorf("the subject listens at %q, which is not a loopback address", address)
	}
	t, err := dialers[path](ctx, address)
	if err != nil {
		return nil, err
	}
	s := &socket{t: t, frames: make(chan arrival, 1)}
	go s.read()
	return s, nil
}

func onLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return err == nil && ip.IsLoopback() || u.Hostname() == "localhost"
}

func (s *socket) read() {
	defer close(s.frames)
	for {
		m, err := s.t.Read()
		if s.readErr = err; err != nil {
			return
		}
		s.frames <- arrival{m.Frame, host.Now()}
	}
}

func (s *socket) send(ctx context.Context, frame []byte) error {
	defer context.AfterFunc(ctx, s.close)()
	s.out = append(s.out[:0], frame...)
	return s.t.Write(&peer.Message{Frame: s.out})
}

func (s *socket) receive(ctx context.Context) ([]byte, error) {
	select {
	case a, ok := <-s.frames:
		if !ok {
			return nil, s.readErr
		}
		s.latest = a.at
		return a.frame, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *socket) roundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error) {
	start := host.Now()
	if err := s.send(ctx, frame); err != nil {
		return nil, 0, err
	}
	reply, err := s.receive(ctx)
	return reply, s.latest - start, err
}

func (s *socket) close() {
	_ = s.t.Close()      // the subject may be gone already
	for range s.frames { // so that the reader can end
		continue
	}
}
