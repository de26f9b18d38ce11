package report

import (
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/acp-bench/acp-bench/internal/render"
)

const (
	lineWidth  = render.Width
	fieldWidth = 44 // at most, so that two always fit on a line
	columnGap  = "  "
)

func wantsColor(w io.Writer) bool {
	f, ok := w.(*os.File)
	// Only in Windows Terminal can a program count on escape codes unasked.
	capable := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return ok && capable && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(f.Fd()))
}

// A terminal lays out lines of at most lineWidth columns.
type terminal struct {
	strings.Builder
	color bool
}

// Blue and red can be told apart by most who confuse red and green.
var escapes = map[tone]string{good: "\x1b[34m", bad: "\x1b[31m", faint: "\x1b[2m", bold: "\x1b[1m"}

func (t *terminal) paint(text string, tone tone) string {
	if !t.color || tone == "" {
		return text
	}
	return escapes[tone] + text + "\x1b[0m"
}

// paragraph writes text with first before its first line, and as many spaces
// before the others.
func (t *terminal) paragraph(first, text string, tone tone) {
	var wrapped strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(printable(text)), "\n") {
		render.Wrap(&wrapped, first, strings.TrimRight(line, " "))
		first = strings.Repeat(" ", len(first))
	}
	for line := range strings.Lines(wrapped.String()) {
		t.WriteString(t.paint(strings.TrimSuffix(line, "\n"), tone) + "\n")
	}
}

func (t *terminal) heading(text string) {
	t.WriteString("\n")
	t.paragraph("", text, bold)
}

// table continues below itself with the columns that do not fit. A row of one
// field is a subheading.
func (t *terminal) table(tb table) {
	if len(tb.Rows) == 0 {
		return
	}
	t.heading(tb.Title)
	if tb.Note != "" {
		t.paragraph("", tb.Note, faint)
	}
	rows := append([][]field{each(tb.Head, func(s string) field { return field{Text: s, Tone: faint} })}, tb.Rows...)
	widths := make([]int, len(tb.Head))
	for _, row := range only(rows, func(row []field) bool { return len(row) > 1 }) {
		for i, f := range row {
			widths[i] = max(widths[i], min(columns(oneLine(f.String())), fieldWidth))
		}
	}
	span := func(widths []int) (n int) {
		for _, w := range widths {
			n += w + len(columnGap)
		}
		return n
	}
	keys := widths[:tb.Keys]
	for span(keys)+slices.Max(widths[tb.Keys:]) > lineWidth {
		keys[slices.Index(keys, slices.Max(keys))]--
	}
	for from := tb.Keys; from < len(widths); {
		to := from + 1
		for to < len(widths) && span(keys)+span(widths[from:to])+widths[to] <= lineWidth {
			to++
		}
		if from > tb.Keys {
			t.WriteString("\n")
		}
		for _, row := range rows {
			if len(row) == 1 {
				t.paragraph("", row[0].Text, "")
				continue
			}
			t.row(slices.Concat(row[:tb.Keys], row[from:to]), slices.Concat(keys, widths[from:to]), tb.Keys)
		}
		from = to
	}
}

func (t *terminal) row(row []field, widths []int, keys int) {
	var line []string
	for i, f := range row {
		text := oneLine(f.String())
		if columns(text) > widths[i] {
			// The end may be what tells two names apart, or a count of skipped cases.
			head, _ := cut(text, widths[i]/2)
			tail := text
			for columns(tail) > widths[i]-columns(head)-1 {
				_, tail = cut(tail, max(2, columns(tail)-widths[i]+columns(head)+1))
			}
			text = head + "…" + tail
		}
		pad := strings.Repeat(" ", max(0, widths[i]-columns(text)))
		if i < keys {
			line = append(line, t.paint(text, f.Tone)+pad)
		} else {
			line = append(line, pad+t.paint(text, f.Tone))
		}
	}
	t.WriteString(strings.TrimRight(strings.Join(line, columnGap), " ") + "\n")
}

// cut divides s after as much as fits in n columns.
func cut(s string, n int) (head, tail string) {
	for i, r := range s {
		if n -= runeColumns(r); n < 0 {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

func columns(s string) (n int) {
	for _, r := range s {
		n += runeColumns(r)
	}
	return n
}

func runeColumns(r rune) int {
	if r < unicode.MaxASCII {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
