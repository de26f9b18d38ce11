package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/peer"
)

// pipes carries lines to and from a child. It reads on the caller's goroutine
// into one buffer, so that it adds as little as it can to a timed round trip,
// and leaves the pipes at the size that an editor would.
type pipes struct {
	in, out pipe
	line    []byte     // of a round trip
	sending sync.Mutex // a program's requests are answered beside the user of the link

	buf     []byte // buf[start:] is received and not yet returned
	start   int
	scanned int // buf[start:scanned] holds no line ending
	sawCRLF bool
}

type pipe interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

func newPipes(in, out *os.File) *pipes {
	p := &pipes{in: in, out: out, buf: make([]byte, 0, 64<<10)}
	if errors.Is(in.SetDeadline(time.Time{}), os.ErrNoDeadline) { // as on Windows
		var farIn, farOut net.Conn
		p.in, farIn = net.Pipe()
		p.out, farOut = net.Pipe()
		go pump(in, farIn)
		go pump(farOut, out)
	}
	return p
}

func pump(dst io.WriteCloser, src io.ReadCloser) {
	_, _ = io.Copy(dst, src) // either end learns of a failure from the closes
	_ = errors.Join(dst.Close(), src.Close())
}

// interruptOn makes p's operations fail once ctx ends, until restore is called.
func interruptOn(ctx context.Context, p pipe) (restore func()) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = p.SetDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	return func() {
		if !stop() {
			<-interrupted
			_ = p.SetDeadline(time.Time{})
		}
	}
}

func (p *pipes) send(ctx context.Context, frame []byte) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	defer interruptOn(ctx, p.in)()
	// A large frame is not copied for the sake of its line ending.
	rest := max(0, len(frame)-64<<10)
	if rest > 0 {
		if _, err := p.in.Write(frame[:rest]); err != nil {
			return err
		}
	}
	_, err := p.in.Write(slices.Concat(frame[rest:], []byte("\n")))
	return err
}

func (p *pipes) receive(ctx context.Context) ([]byte, error) {
	defer interruptOn(ctx, p.out)()
	return p.readLine()
}

func (p *pipes) roundTrip(ctx context.Context, frame []byte) ([]byte, time.Duration, error) {
	defer interruptOn(ctx, p.in)()
	defer interruptOn(ctx, p.out)()
	p.line = append(append(p.line[:0], frame...), '\n')
	start := host.Now()
	if _, err := p.in.Write(p.line); err != nil {
		return nil, 0, err
	}
	reply, err := p.readLine()
	return reply, host.Now() - start, err
}

var errLongLine = fmt.Errorf("the subject wrote a line longer than %d MiB", peer.MaxFrame>>20)

// readLine loses nothing if it is interrupted in the middle of a line.
func (p *pipes) readLine() ([]byte, error) {
	for {
		if i := bytes.IndexByte(p.buf[p.scanned:], '\n'); i >= 0 {
			line := p.buf[p.start : p.scanned+i]
			p.start = p.scanned + i + 1
			p.scanned = p.start
			line, crlf := bytes.CutSuffix(line, []byte("\r"))
			p.sawCRLF = p.sawCRLF || crlf
			return line, nil
		}
		if p.start > 0 {
			p.buf, p.start = p.buf[:copy(p.buf, p.buf[p.start:])], 0
		}
		if p.scanned = len(p.buf); p.scanned > peer.MaxFrame+1 {
			return nil, errLongLine
		}
		if len(p.buf) == cap(p.buf) {
			// Copying is most of the cost of a long line, and room that is never written costs little.
			p.buf = append(make([]byte, 0, min(4*len(p.buf), peer.MaxFrame+2)), p.buf...)
		}
		n, err := p.out.Read(p.buf[len(p.buf):cap(p.buf)])
		if p.buf = p.buf[:len(p.buf)+n]; n == 0 && err != nil {
			return nil, err
		}
	}
}

// close does nothing: the pipes last as long as their Process.
func (p *pipes) close() {}
