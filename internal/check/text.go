package check

import (
	"fmt"
	"strings"

	"golang.org/x/text/width"
)

const columns = 100

func (rs Results) writeText(b *strings.Builder) {
	notices := rs.notices()
	for i, n := range notices {
		wrap(b, n.label+" ", fmt.Sprintf("%s: %s on %s", n.Case, n.Subject, n.where))
		for _, line := range n.lines {
			if label, text, ok := strings.Cut(line, ": "); ok {
				wrap(b, fmt.Sprintf("  %-8s", label+":"), text)
			} else {
				wrap(b, "  ", line)
			}
		}
		if len(n.lines) > 0 || i+1 == len(notices) || len(notices[i+1].lines) > 0 {
			b.WriteString("\n")
		}
	}
	if t, questions := rs.guarantees(); t != nil {
		b.WriteString("Guarantees (not required)\n\n")
		t.writeText(b)
		b.WriteString("\n")
		for _, q := range questions {
			wrap(b, fmt.Sprintf("%-21s", q.shortName()), q.Why)
		}
		b.WriteString("\n")
	}
	b.WriteString("Required cases\n\n")
	rs.verdicts().writeText(b)
}

// writeText gives a name that is too long for the page a line to itself.
func (t table) writeText(b *strings.Builder) {
	const gap = 2
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], textWidth(cell)+gap)
		}
	}
	room := columns
	for _, w := range widths[1:] {
		room -= w
	}
	widths[0] = min(widths[0], room)

	for _, row := range t {
		var line strings.Builder
		for i, cell := range row {
			if textWidth(cell)+gap > widths[i] {
				wrap(b, "", cell)
				cell = ""
			}
			line.WriteString(cell + strings.Repeat(" ", widths[i]-textWidth(cell)))
		}
		fmt.Fprintln(b, strings.TrimRight(line.String(), " "))
	}
}

// wrap writes text after prefix, on as many lines as it takes. It breaks at a
// space if there is one in the latter half of a line.
func wrap(b *strings.Builder, prefix, text string) {
	room := columns - len(prefix)
	for textWidth(text) > room {
		end, used := 0, 0
		for i, c := range text {
			if used += runeWidth(c); used > room {
				end = i
				break
			}
		}
		line, rest := text[:end], text[end:]
		if space := strings.LastIndexByte(text[:end+1], ' '); space > end/2 {
			line, rest = text[:space], text[space+1:]
		}
		fmt.Fprintln(b, prefix+line)
		prefix, text = strings.Repeat(" ", len(prefix)), rest
	}
	fmt.Fprintln(b, prefix+text)
}

func textWidth(s string) (n int) {
	for _, c := range s {
		n += runeWidth(c)
	}
	return n
}

func runeWidth(c rune) int {
	if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
