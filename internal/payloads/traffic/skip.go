package traffic

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/render"
)

// A Reason says why lines were skipped.
type Reason string

// The reasons.
const (
	NotJSON    Reason = "not a JSON object"
	NotMessage Reason = "JSON, but not a JSON-RPC message"
	Damaged    Reason = "cut short or damaged"
	Shortened  Reason = "shortened by the logger"
	TooLarge   Reason = "over the limit of 64 MiB or 10,000 levels"

	used Reason = "used" // it holds a message, and so is not skipped
)

// A line counts for the last of these that is true of any part of it. So one that holds
// a message is not skipped for what else is on it, such as a timestamp, unless that is
// the wreck of another record.
var precedence = []Reason{NotMessage, NotJSON, used, Damaged, TooLarge, Shortened}

func (r Reason) outranks(other Reason) bool {
	return slices.Index(precedence, r) > slices.Index(precedence, other)
}

// maxSpans is how many places a Skip names.
const maxSpans = 20

// A Skip counts the lines of one file that were skipped for one reason. It
// never quotes them: logs hold secrets.
type Skip struct {
	File   string `json:"file"`
	Reason Reason `json:"reason"`
	Lines  int    `json:"lines"`
	Spans  []Span `json:"spans"` // the first maxSpans
}

// A Span is a run of lines, counted from 1.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

func (s Skip) String() string {
	var places []string
	unnamed := s.Lines
	for _, span := range s.Spans {
		place := fmt.Sprint(span.First)
		if span.Last > span.First {
			place += fmt.Sprint("-", span.Last)
		}
		places = append(places, place)
		unnamed -= span.Last - span.First + 1
	}
	if unnamed > 0 {
		places = append(places, fmt.Sprintf("and %d more", unnamed))
	}
	label := "lines"
	if s.Lines == 1 {
		label = "line"
	}
	return fmt.Sprintf("%s: skipped %s, %s: %s %s",
		render.Text(s.File), render.Plural(s.Lines, "line"), s.Reason, label, strings.Join(places, ", "))
}

// A ledger charges each skipped line of a file to one reason.
type ledger struct {
	file  string
	skips []Skip
	found bool // there was a message

	line   int    // the latest, which has not been charged yet
	reason Reason // for it, so far
}

var harStart = regexp.MustCompile(`^\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries)"`)

// messages yields the messages that text holds, and enters everything else.
func (l *ledger) messages(text *scanner) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		defer l.charge()
		// A HAR file is one object of any size, so it is entered and read an entry at a
		// time. Most of it is no message, and that needs no mention.
		text.fill()
		har := harStart.Find(text.buf)
		text.pass(len(har))

		more := true
		for p := range text.pieces {
			if p.isValue {
				unwrap(p.text, origin{}.with(p.lead), 0, func(m *message) {
					l.found, p.reason, more = true, used, more && yield(m)
				})
			}
			if !more {
				return
			}
			if p.first == l.line && p.reason != used && l.reason != used && l.reason.outranks(p.reason) {
				p.reason = l.reason // it is more of the same
			}
			wrecked := p.reason.outranks(used)
			if wrecked && isShortened(p.text) {
				p.reason = Shortened
			}
			if har == nil || wrecked {
				l.enter(p)
			}
		}
	}
}

func (l *ledger) enter(p piece) {
	for line := p.first; line <= p.last; line++ {
		if line > l.line {
			l.charge()
			l.line, l.reason = line, p.reason
		} else if p.reason.outranks(l.reason) {
			l.reason = p.reason
		}
	}
}

// charge counts the latest line, if it is skipped.
func (l *ledger) charge() {
	if l.line == 0 || l.reason == used {
		return
	}
	i := slices.IndexFunc(l.skips, func(s Skip) bool { return s.Reason == l.reason })
	if i < 0 {
		i, l.skips = len(l.skips), append(l.skips, Skip{File: l.file, Reason: l.reason})
	}
	s := &l.skips[i]
	s.Lines++
	if n := len(s.Spans); n > 0 && s.Spans[n-1].Last+1 == l.line {
		s.Spans[n-1].Last++
	} else if n < maxSpans {
		s.Spans = append(s.Spans, Span{l.line, l.line})
	}
}
