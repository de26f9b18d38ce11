package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
)

// errEventsEnded is the clean end of an event stream.
var errEventsEnded = errors.New("the event stream ended")

// An eventReader parses server-sent events as the HTML standard defines them,
// in constant memory. Only their data matters to ACP.
type eventReader struct {
	pieces  *bufio.Scanner
	last    byte   // of the previous piece
	begun   bool   // a byte-order mark can no longer come
	inEvent bool   // the event has had a data line
	inData  bool   // the current line is one
	unread  []byte // the data in the current piece
}

func newEventReader(r io.Reader) *eventReader {
	pieces := bufio.NewScanner(r)
	pieces.Buffer(make([]byte, 32<<10), 0)
	pieces.Split(splitPieces)
	return &eventReader{pieces: pieces, last: '\n'}
}

// splitPieces splits after each CR and LF. It need not wait for the end of a long
// line, since a piece has only to show the name of the field.
func splitPieces(data []byte, atEOF bool) (int, []byte, error) {
	whole := atEOF && len(data) > 0 || len(data) >= len("\uFEFFdata: ")
	for _, ending := range []byte("\n\r") { // two searches are far faster than IndexAny
		if i := bytes.IndexByte(data, ending); i >= 0 {
			data, whole = data[:i+1], true
		}
	}
	if !whole {
		return 0, nil, nil
	}
	return len(data), data, nil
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
	for len(e.unread) == 0 {
		if !e.pieces.Scan() {
			if e.inEvent {
				return 0, cmp.Or(e.pieces.Err(), io.ErrUnexpectedEOF)
			}
			return 0, cmp.Or(e.pieces.Err(), errEventsEnded)
		}
		piece, before := e.pieces.Bytes(), e.last
		e.last = piece[len(piece)-1]
		text := bytes.TrimRight(piece, "\r\n")
		if !e.begun {
			text, e.begun = bytes.TrimPrefix(text, []byte("\uFEFF")), true
		}

		switch {
		case before == '\r' && piece[0] == '\n': // the two are one line ending
		case before != '\r' && before != '\n': // more of a long line
			if e.inData {
				e.unread = text
			}
		case len(text) == 0 && e.inEvent:
			e.inEvent = false
			return 0, io.EOF
		default:
			field, value, _ := bytes.Cut(text, []byte(":"))
			if e.inData = string(field) == "data"; !e.inData {
				continue
			}
			e.unread = bytes.TrimPrefix(value, []byte(" "))
			if e.inEvent {
				return copy(p, "\n"), nil
			}
			e.inEvent = true
		}
	}
	n := copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}
