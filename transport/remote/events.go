package remote

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// errEventsEnded is the clean end of an event stream.
var errEventsEnded = errors.New("the event stream ended")

// An eventReader parses server-sent events as the HTML standard defines them,
// in constant memory. Only their data matters to ACP.
type eventReader struct {
	in      *bufio.Reader
	err     error // from in, which reports each only once
	begun   bool  // a byte-order mark can no longer come
	inEvent bool  // the event has had a data line
	inValue bool  // of a data line
	afterCR bool  // an LF now would be part of the same line ending
}

func newEventReader(r io.Reader) *eventReader {
	return &eventReader{in: bufio.NewReaderSize(r, 32<<10)}
}

// next returns the data of the next event that has any. After a
// [*peer.FrameError] it may be called again.
func (e *eventReader) next() ([]byte, error) {
	if e.inEvent { // and it was oversized
		if _, err := io.Copy(io.Discard, e); err != nil {
			return nil, err
		}
	}
	for {
		if data, err := readFrame(e); err != nil || len(bytes.TrimSpace(data)) > 0 {
			return data, err
		}
	}
}

// Read reads the data of one event, and returns [io.EOF] once at its end.
func (e *eventReader) Read(p []byte) (int, error) {
	for len(p) > 0 {
		if e.inValue {
			return e.readLine(p)
		}
		c, err := e.peek()
		switch {
		case err != nil:
			return 0, err
		case !e.begun:
			if e.begun = true; c == 0xEF && !e.skip("\uFEFF") {
				e.skipLine()
			}
		case c == '\n' && e.afterCR:
			e.afterCR = !e.skip("\n")
		case c == '\n' || c == '\r':
			if e.skipLine(); e.inEvent {
				e.inEvent = false
				return 0, io.EOF
			}
		case !e.skipDataField():
			e.skipLine()
		case e.inEvent:
			e.inValue = true
			return copy(p, "\n"), nil
		default:
			e.inEvent, e.inValue = true, true
		}
	}
	return 0, nil
}

func (e *eventReader) peek() (byte, error) {
	if e.err == nil {
		var next []byte
		if next, e.err = e.in.Peek(1); e.err == nil {
			return next[0], nil
		}
	}
	switch {
	case e.err != io.EOF: //nolint:errorlint // as io.Reader specifies
		return 0, e.err
	case e.inEvent:
		return 0, io.ErrUnexpectedEOF
	}
	return 0, errEventsEnded
}

// skip consumes as much of text as comes next, and reports whether that is all
// of it. It looks ahead by one byte only, since more may be long in coming.
func (e *eventReader) skip(text string) bool {
	for i := range len(text) {
		if c, err := e.peek(); err != nil || c != text[i] {
			return false
		}
		_, _ = e.in.Discard(1) // it is buffered
	}
	return true
}

// skipDataField consumes what comes before the value, if the line is a data line.
func (e *eventReader) skipDataField() bool {
	if !e.skip("data") {
		return false
	}
	if e.skip(":") {
		e.skip(" ")
		return true
	}
	c, _ := e.peek()
	return c == '\r' || c == '\n'
}

// skipLine leaves any error to be met again by the next read.
func (e *eventReader) skipLine() {
	var discard [256]byte
	for e.inValue = true; e.inValue; {
		if _, err := e.readLine(discard[:]); err != nil {
			e.inValue = false
		}
	}
}

// readLine reads what is at hand of the line, and consumes its ending if that comes.
func (e *eventReader) readLine(p []byte) (int, error) {
	if _, err := e.peek(); err != nil {
		return 0, err
	}
	ready, _ := e.in.Peek(min(len(p), e.in.Buffered()))
	text := ready
	for _, ending := range []byte("\n\r") { // two searches are far faster than IndexAny
		if i := bytes.IndexByte(text, ending); i >= 0 {
			text, e.inValue, e.afterCR = text[:i], false, ending == '\r'
		}
	}
	n := copy(p, text)
	_, err := e.in.Discard(min(n+1, len(ready)))
	return n, err
}
