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
)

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
	named := 0
	for _, span := range s.Spans {
		place := fmt.Sprint(span.First)
		if span.Last > span.First {
			place += fmt.Sprint("-", span.Last)
		}
		places = append(places, place)
		named += span.Last - span.First + 1
	}
	if named < s.Lines {
		places = append(places, fmt.Sprintf("and %d more", s.Lines-named))
	}
	label := "lines"
	if s.Lines == 1 {
		label = "line"
	}
	return fmt.Sprintf("%s: skipped %s, %s: %s %s",
		render.Text(s.File), render.Plural(s.Lines, "line"), s.Reason, label, strings.Join(places, ", "))
}

// A ledger charges each skipped line of a file to one reason. A line that
// holds a message is not skipped for what else is on it, such as a timestamp,
// unless that is the wreck of another record.
type ledger struct {
	file  string
	skips []Skip
	held  piece // skipped, unless a message follows on its line
	used  int   // the last line of the last message
}

var harStart = regexp.MustCompile(`^\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|browser|pages|entries)"`)

// messages yields the messages that text holds, and enters everything else.
func (l *ledger) messages(text *scanner) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		defer l.flush()
		// A HAR file is one object of any size, so it is entered and read an entry at a
		// time. Most of it is no message, and that needs no mention.
		text.fill()
		har := harStart.Find(text.buf)
		text.pass(len(har))

		for p := range text.pieces {
			found := false
			if p.isValue() {
				if !unwrap(p.text, origin{}.with(p.lead), 0, func(m *message) bool { found = true; return yield(m) }) {
					return
				}
				p.reason = NotMessage
			}
			if found {
				l.use(p)
				continue
			}
			if (p.isLoss() || l.held.isLoss() && l.held.last == p.first) && isShortened(p.text) {
				p.reason = Shortened
			}
			if har == nil || p.isLoss() {
				l.skip(p)
			}
		}
	}
}

func (l *ledger) skip(p piece) {
	if p.last <= l.used && !p.isLoss() {
		return
	}
	if p.first > l.held.last {
		l.flush()
		l.held = piece{reason: p.reason, first: p.first}
	} else if p.isLoss() && !l.held.isLoss() || p.reason == Shortened {
		l.held.reason = p.reason
	}
	l.held.last = p.last
}

func (l *ledger) use(p piece) {
	if l.held.last == p.first && !l.held.isLoss() {
		l.held.last--
	}
	l.used = p.last
}

func (p piece) isLoss() bool {
	return p.reason == Damaged || p.reason == TooLarge || p.reason == Shortened
}

func (l *ledger) flush() {
	p := l.held
	l.held = piece{}
	if p.reason == "" || p.last < p.first {
		return
	}
	i := slices.IndexFunc(l.skips, func(s Skip) bool { return s.Reason == p.reason })
	if i < 0 {
		i, l.skips = len(l.skips), append(l.skips, Skip{File: l.file, Reason: p.reason})
	}
	s := &l.skips[i]
	s.Lines += p.last - p.first + 1
	if n := len(s.Spans); n > 0 && s.Spans[n-1].Last+1 == p.first {
		s.Spans[n-1].Last = p.last
	} else if n < maxSpans {
		s.Spans = append(s.Spans, Span{p.first, p.last})
	}
}
