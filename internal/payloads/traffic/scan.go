package traffic

import (
	"bytes"
	"io"
	"slices"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// maxRecord is the most text that one record may take, and so the most that a
// scanner holds.
const maxRecord = 64 << 20

// A scanner finds the JSON objects in text that may hold anything else between
// them: the punctuation of an enclosing array, timestamps, other output, or
// what is left of an object that was cut. After a bad object it looks again
// from the next byte, so damage costs only what it touches.
type scanner struct {
	r     io.Reader
	err   error  // why r has ended
	buf   []byte // the text read and not yet passed
	limit int

	offset int64 // of buf[0] in the text
	line   int   // of buf[0], from 1

	damaged int64 // the offset of the last fault
	damage  Reason
	wasted  int64 // the bytes scanned of objects that proved bad
	ruined  int64 // no object is looked for before this offset
}

// A piece is a value, which is an object or a quoted one, or else up to a line of other text.
type piece struct {
	text        []byte // the caller's to change
	lead        string // the start of what was skipped before it on its line
	isValue     bool
	reason      Reason // for skipping it, should it hold no message
	first, last int    // lines
}

func newScanner(r io.Reader) *scanner {
	return &scanner{r: r, limit: maxRecord, line: 1}
}

func scanBytes(text []byte) *scanner {
	return &scanner{buf: text, err: io.EOF, limit: maxRecord, line: 1}
}

// pieces yields all the text but for blanks and the punctuation of arrays.
func (s *scanner) pieces(yield func(piece) bool) {
	const maxLead = 300
	var lead []byte
	for len(s.buf) > 0 || s.fill() {
		p := piece{lead: string(lead), reason: NotMessage, first: s.line, last: s.line}
		n := 0
		if s.buf[0] == '{' && s.offset >= s.ruined {
			p.text, n = s.value()
		}
		if p.isValue = n > 0; !p.isValue {
			p.text, p.reason = s.prose(), NotJSON
			n = len(p.text)
		}
		if s.offset < s.damaged {
			p.reason = s.damage
		}
		if s.pass(n); p.isValue {
			p.last = s.line
		}
		blank := len(bytes.Trim(p.text, " \t\r\n[],\x00\x1a\x1e\ufeff")) == 0
		if s.line > p.first {
			lead = lead[:0]
		} else if !p.isValue && !blank {
			lead = append(lead, p.text[:min(len(p.text), maxLead-len(lead))]...)
		}
		if !blank && !yield(p) {
			return
		}
	}
}

// prose returns the start of buf, up to a brace or through a newline.
func (s *scanner) prose() []byte {
	n := 1
	for s.buf[n-1] != '\n' && (n < len(s.buf) || n < 4096 && s.fill()) && s.buf[n] != '{' {
		n++
	}
	return s.buf[:n]
}

// value returns the object at the start of buf and its length, or 0 if it is not
// valid. One that a logger has quoted is returned as the rest of that string.
func (s *scanner) value() ([]byte, int) {
	const longestToken = 8 // a fault this near the end of buf may only be that end
	quoted := (len(s.buf) > 1 || s.fill()) && s.buf[1] == '\\' && s.offset >= s.damaged
	span := jsonscan.Span
	if quoted {
		span = restOfString
	}
	n, valid := span(s.buf)
	for !valid && n >= 0 && n+longestToken >= len(s.buf) && s.fill() {
		n, valid = span(s.buf)
	}
	switch {
	case valid && quoted:
		return append([]byte(`"`), s.buf[:n]...), n
	case valid:
		return s.buf[:n:n], n
	}

	damage := Damaged
	if n < 0 || n+longestToken >= s.limit {
		damage = TooLarge
	}
	if n < 0 {
		line, _, _ := bytes.Cut(s.buf, []byte("\n"))
		n = len(line)
	}
	end := s.offset + int64(n)
	// A brace that no name follows is only prose.
	if named := bytes.ContainsRune(s.buf[:n], '"'); named && end > s.damaged {
		s.damaged, s.damage = end, damage
	}
	// Each level of a bad object is scanned afresh. Real ones have few, so this bound
	// keeps the time linear without costing them anything.
	if s.wasted += int64(n); s.wasted > 32*end {
		s.ruined = end
	}
	return nil, 0
}

// restOfString is [jsonscan.Span] for a string without its opening quote, and with any escapes.
func restOfString(text []byte) (n int, valid bool) {
	for ; n < len(text) && text[n] != '\n'; n++ {
		if text[n] == '"' {
			return n + 1, true
		} else if text[n] == '\\' && n+1 < len(text) && text[n+1] != '\n' {
			n++
		}
	}
	return n, false
}

// rest returns all the remaining text without passing it, or nil if it is too long.
func (s *scanner) rest() []byte {
	for s.fill() {
		continue
	}
	if s.err == nil {
		return nil
	}
	return s.buf
}

func (s *scanner) pass(n int) {
	s.line += bytes.Count(s.buf[:n], []byte("\n"))
	s.offset += int64(n)
	s.buf = s.buf[n:]
}

// fill reads as much again as buf holds, so that scanning it anew stays linear, unless
// there is no more or buf is at the limit. Text that has been passed is never overwritten.
func (s *scanner) fill() bool {
	want := min(max(len(s.buf), 64<<10), s.limit-len(s.buf))
	if s.err != nil || want <= 0 {
		return false
	}
	more := bytes.NewBuffer(slices.Grow(s.buf, want+bytes.MinRead))
	n, err := io.CopyN(more, s.r, int64(want))
	s.buf, s.err = more.Bytes(), err
	return n > 0
}
