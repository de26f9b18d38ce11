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

	open    []int          // where in buf the enclosing braces and brackets are
	doomed  map[int64]bool // objects that were open at a fault, and so share it
	damaged int64          // the offset of the last fault
	damage  Reason
	ruined  int64 // no object is looked for before this offset
}

// A piece is an object, a quoted one, or else up to a line of text that is skipped.
type piece struct {
	text        []byte // the caller's to change
	lead        string // the start of what was skipped before it on its line
	reason      Reason // for skipping it, or "" for a value
	first, last int    // lines
}

func (p piece) isValue() bool { return p.reason == "" }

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
		p := piece{lead: string(lead), first: s.line, last: s.line}
		n := 0
		if s.buf[0] == '{' && s.offset >= s.ruined && !s.doomed[s.offset] {
			p.text, n = s.value()
		}
		delete(s.doomed, s.offset)
		if n > 0 {
			s.pass(n)
			p.last = s.line
		} else {
			if p.reason = NotJSON; s.offset < s.damaged {
				p.reason = s.damage
			}
			p.text = s.prose()
			s.pass(len(p.text))
		}
		blank := n == 0 && len(bytes.Trim(p.text, " \t\r\n[],\x00\x1a\x1e\ufeff")) == 0
		if s.line > p.first {
			lead = lead[:0]
		} else if n == 0 && !blank {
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
	if (len(s.buf) > 1 || s.fill()) && s.buf[1] == '\\' && s.offset >= s.damaged {
		end, closed := s.closingQuote(1)
		if closed {
			return append([]byte(`"`), s.buf[:end+1]...), end + 1
		}
		s.damaged, s.damage = s.offset+int64(end), Damaged
		return nil, 0
	}
	object := s.object()
	return object, len(object)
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

// fill reads more text, unless there is none or buf is at the limit.
func (s *scanner) fill() bool {
	if s.err != nil || len(s.buf) >= s.limit {
		return false
	}
	if len(s.buf) == cap(s.buf) { // doubling keeps the copying linear
		s.buf = slices.Grow(s.buf, min(max(len(s.buf), 64<<10), s.limit-len(s.buf)))
	}
	room := s.buf[len(s.buf):min(cap(s.buf), s.limit)]
	var n int
	n, s.err = io.ReadAtLeast(s.r, room, 1)
	s.buf = s.buf[:len(s.buf)+n]
	return n > 0
}

// object returns the object at the start of buf, or nil if it is not valid.
func (s *scanner) object() []byte {
	n, ok := s.balance()
	if ok && jsonscan.Check(s.buf[:n]) == nil {
		return s.buf[:n:n]
	}
	if ok && s.offset < s.damaged {
		s.ruined = s.offset + int64(n) // or each level of it would be scanned afresh
	}
	if s.doomed == nil {
		s.doomed = make(map[int64]bool)
	}
	for _, at := range s.open {
		// The limit is no fault of an object that began well after this one.
		if s.buf[at] == '{' && (n < s.limit || at < s.limit/16) {
			s.doomed[s.offset+int64(at)] = true
		}
	}
	// A brace that no name follows is only prose.
	named := bytes.HasPrefix(bytes.TrimLeft(s.buf[1:min(n+1, len(s.buf))], " \t\r\n"), []byte(`"`))
	if end := s.offset + int64(n); named && end > s.damaged {
		s.damaged, s.damage = end, Damaged
		if n >= s.limit || len(s.open) > jsonscan.MaxDepth {
			s.damage = TooLarge
		}
	}
	return nil
}

// balance finds where the object at the start of buf ends or, failing that,
// where it went wrong. It checks just enough grammar to give up within a line
// or two of a cut, and not a whole limit later.
func (s *scanner) balance() (int, bool) {
	s.open = s.open[:0]
	previous := byte(':')
	for i := 0; i < len(s.buf) || s.fill(); i++ {
		c := s.buf[i]
		valueMayStart := previous == ':' || previous == ',' || previous == '['
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			if !valueMayStart && previous != '{' {
				return i, false
			}
			var ok bool
			if i, ok = s.closingQuote(i + 1); !ok {
				return i, false
			}
		case '{', '[':
			if !valueMayStart || len(s.open) > jsonscan.MaxDepth {
				return i, false
			}
			s.open = append(s.open, i)
		case '}', ']':
			if s.open = s.open[:len(s.open)-1]; len(s.open) == 0 {
				return i + 1, true
			}
		case ':', ',':
		default:
			if previous == '{' || previous == '"' || previous == '}' || previous == ']' {
				return i, false
			}
		}
		previous = c
	}
	return len(s.buf), false
}

func (s *scanner) closingQuote(i int) (int, bool) {
	for escaped := false; i < len(s.buf) || s.fill(); i++ {
		switch c := s.buf[i]; {
		case c < ' ':
			return i, false
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			return i, true
		}
	}
	return i, false
}
