package driver

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"sync"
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
	closed  chan struct{}
	once    sync.Once
	out     []byte
}

type arrival struct {
	frame []byte
	at    time.Duration
}

func dial(ctx context.Context, path matrix.Path, address string) (*socket, error) {
	// The subject chose the address, and a flood of requests is about to follow.
	if !onLoopback(address) {
		return nil, fmt.Errorf("the subject listens at %q, which is not a loopback address", address)
	}
	connect := remote.DialHTTP
	if path == matrix.WS {
		connect = remote.DialWS
	}
	t, err := connect(ctx, address)
	if err != nil {
		return nil, err
	}
	s := &socket{t: t, frames: make(chan arrival, 1), closed: make(chan struct{})}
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
		var m *peer.Message
		if m, s.readErr = s.t.Read(); s.readErr != nil {
			return
		}
		select {
		case s.frames <- arrival{m.Frame, host.Now()}:
		case <-s.closed:
			s.readErr = peer.ErrClosed
			return
		}
	}
}

func (s *socket) send(ctx context.Context, frame []byte) error {
	defer context.AfterFunc(ctx, s.close)()
	s.out = append(s.out[:0], frame...)
	return s.t.Write(&peer.Message{Frame: s.out})
}

func (s *socket) next(ctx context.Context) (arrival, error) {
	select {
	case a, ok := <-s.frames:
		if !ok {
			return a, s.readErr
		}
		return a, nil
	case <-ctx.Done():
		return arrival{}, ctx.Err()
	}
}

func (s *socket) receive(ctx context.Context) ([]byte, error) {
	a, err := s.next(ctx)
	return a.frame, err
}

func (s *socket) roundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error) {
	start := host.Now()
	if err := s.send(ctx, frame); err != nil {
		return nil, 0, err
	}
	a, err := s.next(ctx)
	return a.frame, a.at - start, err
}

func (s *socket) close() {
	s.once.Do(func() {
		close(s.closed)
		_ = s.t.Close() // the subject may be gone already
	})
}
