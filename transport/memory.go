package transport

import (
	"io"
	"sync"

	"github.com/acp-bench/acp-bench/peer"
)

// Memory returns the two ends of a transport that carries values and never
// encodes. Unless its strategy made bytes, a caller gets the handler's own
// result, maps and slices included: neither side may write to it afterwards.
// Such a result has no limit on length or depth. Params are shared likewise, but
// are still encoded once, to check them.
func Memory() (a, b peer.Transport) {
	closed := make(chan struct{})
	closeBoth := sync.OnceFunc(func() { close(closed) })

	// With no buffer, a message that was written has been read, and none is lost
	// to a Close. A peer's reader is always ready, unless it means to push back.
	toA, toB := make(chan *peer.Message), make(chan *peer.Message)
	return &memory{toA, toB, closed, closeBoth}, &memory{toB, toA, closed, closeBoth}
}

type memory struct {
	in     <-chan *peer.Message
	out    chan<- *peer.Message
	closed <-chan struct{}
	close  func()
}

func (t *memory) CarriesValues() bool { return true }

func (t *memory) Read() (*peer.Message, error) {
	select {
	case m := <-t.in:
		return m, nil
	case <-t.closed:
		return nil, io.EOF
	}
}

func (t *memory) Write(m *peer.Message) error {
	select {
	case t.out <- m:
		return nil
	case <-t.closed:
		return io.ErrClosedPipe
	}
}

func (t *memory) Close() error {
	t.close()
	return nil
}
