package render

import (
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Width is the number of columns that text fits.
const Width = 100

const columnGap = "  "

// WriteText writes d for a terminal, in colour if w is one.
func (d Doc) WriteText(w io.Writer) error {
	t := &terminal{color: wantsColor(w)}
	t.doc(d)
	_, err := io.WriteString(w, t.String())
	return err
}

// Height returns the number of lines that d takes as text.
func (d Doc) Height() int {
	var t terminal
	t.doc(d)
	return strings.Count(t.String(), "\n")
}

func wantsColor(w io.Writer) bool {
	f, ok := w.(*os.File)
	// Only in Windows Terminal can a program count on escape codes unasked.
	capable := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return ok && capable && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(f.Fd()))
}

type terminal struct {
	strings.Builder
	color bool
	apart bool // a paragraph that follows needs a blank line first
}

func (t *terminal) doc(d Doc) {
	for _, block := range d.shown() {
		switch b := block.(type) {
		case Heading:
			t.title(string(b))
		case Paragraph:
			if t.apart {
				t.title("")
			}
			if mark := strings.TrimLeft(b.Mark+columnGap, " "); b.OneLine {
				t.WriteString(t.paint(mark+Text(b.Text), b.Tone) + "\n")
			} else {
				t.lines(mark, b.Text, b.Tone)
			}
			t.lines("    ", b.Detail, "")
		case List:
			if b.Title != "" || t.apart {
				t.title(b.Title)
			}
			for _, item := range b.Items {
				t.lines("  - ", item, "")
			}
			t.apart = b.Title != ""
		case Code: // never wrapped, so that it can be pasted
			t.WriteString(indent("    ", string(b)))
		case Fold:
			t.doc(b.Body)
		case Table:
			t.title(b.Title)
			t.lines("", b.Note, Faint)
			t.table(b)
			t.apart = true
		}
	}
}

func (t *terminal) title(text string) {
	if t.apart = false; t.Len() > 0 {
		t.WriteString("\n")
	}
	t.lines("", text, Bold)
}

// Blue and red can be told apart by most who confuse red and green.
var escapes = map[Tone]string{Good: "\x1b[34m", Bad: "\x1b[31m", Faint: "\x1b[2m", Bold: "\x1b[1m"}

func (t *terminal) paint(text string, tone Tone) string {
	if !t.color || tone == "" {
		return text
	}
	return escapes[tone] + text + "\x1b[0m"
}

// lines wraps text, with prefix before its first line and as many spaces before
// the others.
func (t *terminal) lines(prefix, text string, tone Tone) {
	for line := range strings.Lines(Lines(strings.TrimSpace(text))) {
		for rest := strings.TrimRight(line, " \n"); rest != ""; prefix = strings.Repeat(" ", columns(prefix)) {
			head := fit(rest, Width-columns(prefix))
			if len(head) < len(rest) {
				if space := strings.LastIndexByte(rest[:len(head)+1], ' '); space > len(head)/2 {
					head = rest[:space]
				}
			}
			t.WriteString(t.paint(prefix+head, tone) + "\n")
			rest = strings.TrimLeft(rest[len(head):], " ")
		}
	}
}

// A table that is too wide makes subheadings of its first column, and continues
// below itself with the columns that still do not fit.
func (t *terminal) table(tb Table) {
	head := Fields(tb.Head...)
	for i := range head {
		head[i].Tone = Faint
	}
	rows := append([][]Field{head}, tb.Rows...)
	widths := make([]int, len(head))
	for _, row := range rows {
		for i, f := range row {
			widths[i] = max(widths[i], columns(Text(f.String())))
		}
	}
	span := func(widths []int) (n int) {
		for _, w := range widths {
			n += w + len(columnGap)
		}
		return n - len(columnGap)
	}
	keys := min(tb.Keys, len(widths)-1)
	grouped := span(widths) > Width && (keys > 1 || widths[0] > Width/4)
	if grouped {
		widths[0] = 0
	}
	for span(widths[:keys])+len(columnGap)+slices.Max(widths[keys:]) > Width {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for from, to := keys, keys+1; from < len(widths); from, to = to, to+1 {
		for to < len(widths) && span(slices.Concat(widths[:keys], widths[from:to+1])) <= Width {
			to++
		}
		if from > keys {
			t.WriteString("\n")
		}
		for n, row := range rows {
			if grouped && n > 0 && row[0] != rows[n-1][0] {
				t.lines("", Text(row[0].Text), "")
			}
			var line []string
			for i, f := range row {
				if i < keys || from <= i && i < to {
					line = append(line, t.field(f, widths[i], i < tb.Keys))
				}
			}
			t.WriteString(strings.TrimRight(strings.Join(line, columnGap), " ") + "\n")
		}
	}
}

func (t *terminal) field(f Field, width int, left bool) string {
	text := Text(f.String())
	if width == 0 {
		return ""
	}
	if columns(text) > width {
		// The end may be what tells two names apart, or a count of skipped cases.
		head := fit(text, width/2)
		text = head + "…" + uniseg.ReverseString(fit(uniseg.ReverseString(text), width-columns(head)-1))
	}
	pad := strings.Repeat(" ", max(0, width-columns(text)))
	if left {
		return t.paint(text, f.Tone) + pad
	}
	return pad + t.paint(text, f.Tone)
}

func columns(s string) int { return uniseg.StringWidth(s) }

// fit returns as much of the start of s as fits in n columns.
func fit(s string, n int) string {
	for g := uniseg.NewGraphemes(s); g.Next(); {
		if n -= g.Width(); n < 0 {
			start, _ := g.Positions()
			return s[:start]
		}
	}
	return s
}

func indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(Lines(strings.TrimSpace(text)), "\n", "\n"+prefix) + "\n"
}
