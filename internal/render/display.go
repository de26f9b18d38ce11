// Package render makes users' text safe to show in a terminal or in Markdown.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Width is the number of columns that text output fits.
const Width = 100

// Text spells out whatever a terminal would obey instead of showing.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// Cell is [Code] for a table, where a bar would end the cell even within a span.
func Cell(s string) string { return strings.ReplaceAll(Code(s), "|", `\|`) }

// Code returns s as a Markdown code span. Unlike escaped prose, a span is safe
// from GitHub's links, mentions and emoji.
func Code(s string) string {
	s = Text(s)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Wrap writes s as [Text] in lines that fit [Width]. The first line begins with
// prefix, and the others with as many spaces.
func Wrap(w io.Writer, prefix, s string) {
	rest := []rune(Text(s))
	room := Width - len(prefix)
	for {
		end, space, used := 0, 0, 0
		for ; end < len(rest) && used+columns(rest[end]) <= room; end++ {
			used += columns(rest[end])
			if rest[end] == ' ' {
				space = end
			}
		}
		if end < len(rest) && rest[end] != ' ' && space > 0 {
			end = space
		}
		fmt.Fprintln(w, prefix+string(rest[:end]))
		if rest = []rune(strings.TrimLeft(string(rest[end:]), " ")); len(rest) == 0 {
			return
		}
		prefix = strings.Repeat(" ", len(prefix))
	}
}

// columns errs on the wide side: East Asian scripts and emoji take two.
func columns(r rune) int {
	if r >= 0x2e80 || unicode.Is(unicode.Hangul, r) {
		return 2
	}
	return 1
}

// Percent formats a change, such as 0.1, in at most eight columns.
func Percent(delta float64) string {
	switch size := math.Abs(delta); {
	case math.IsInf(delta, 1):
		return "+∞"
	case math.IsInf(delta, -1):
		return "-∞"
	case size < 0.00005:
		return "0.00%"
	case size < 9.999:
		return fmt.Sprintf("%+.2f%%", 100*delta)
	case size < 9999:
		return fmt.Sprintf("%+.0f%%", 100*delta)
	}
	return fmt.Sprintf("%+.0e%%", 100*delta)
}

// JSON writes v indented.
func JSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
