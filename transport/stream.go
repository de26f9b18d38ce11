// Package transport carries a peer's messages: as newline-delimited JSON on any
// stream, or as values in memory. WebSocket and HTTP are in the package remote.
package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net"
	"sync"

	"github.com/acp-bench/acp-bench/peer"
	"github.com/acp-bench/acp-bench/transport/internal/chunks"
)

// Stream returns a transport of newline-delimited JSON. It accepts CRLF, blank
// lines, a byte-order mark and a last line with no ending. Closing it closes r
// and w if they are Closers.
func Stream(r io.Reader, w io.Writer) peer.Transport {
	return &stream{
		in:  bufio.NewReaderSize(r, 64<<10),
		out: w,
		close: sync.OnceValue(func() error {
			return errors.Join(closeIfOpen(w), closeIfOpen(r))
		}),
	}
}

type stream struct {
	in    *bufio.Reader
	rest  *line // of an oversized frame, still to be discarded
	out   io.Writer
	close func() error
}

func (s *stream) CarriesValues() bool { return false }
func (s *stream) Close() error        { return s.close() }

func (s *stream) Write(m *peer.Message) error {
	_, err := s.out.Write(append(m.Frame, '\n'))
	return err
}

func (s *stream) Read() (*peer.Message, error) {
	if s.rest != nil {
		if _, err := io.Copy(io.Discard, s.rest); err != nil {
			return nil, err
		}
		s.rest = nil
	}
	for {
		frame, err := s.readLine()
		if err != nil {
			return nil, err
		}
		if len(bytes.TrimLeft(frame, " \t\r")) > 0 {
			return &peer.Message{Frame: frame}, nil
		}
	}
}

// readLine returns the next line, without its ending, in a slice of its own.
func (s *stream) readLine() ([]byte, error) {
	head, err := s.in.ReadSlice('\n')
	head = bytes.TrimPrefix(head, []byte("\uFEFF"))
	if err == nil || errors.Is(err, io.EOF) && len(head) > 0 {
		return bytes.Clone(trimEnding(head)), nil
	} else if !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}

	rest := &line{in: s.in}
	frame, err := chunks.ReadFrame(io.MultiReader(bytes.NewReader(head), rest), peer.MaxFrame+len("\r\n"))
	if frame = trimEnding(frame); len(frame) > peer.MaxFrame {
		return nil, peer.Oversized(bytes.NewReader(frame))
	} else if err != nil {
		s.rest = rest
	}
	return frame, err
}

func trimEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// A line reads up to the next line ending, and consumes that too.
type line struct {
	in    *bufio.Reader
	ended bool
}

func (l *line) Read(p []byte) (int, error) {
	if l.ended {
		return 0, io.EOF
	}
	if _, err := l.in.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := l.in.Peek(min(len(p), l.in.Buffered()))
	if i := bytes.IndexByte(ready, '\n'); i >= 0 {
		ready, l.ended = ready[:i+1], true
	}
	return l.in.Discard(copy(p, ready))
}

// closeIfOpen allows for the two ends of a stream being one socket or file.
func closeIfOpen(end any) error {
	if c, ok := end.(io.Closer); ok {
		if err := c.Close(); !errors.Is(err, net.ErrClosed) && !errors.Is(err, fs.ErrClosed) {
			return err
		}
	}
	return nil
}
