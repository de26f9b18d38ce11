package traffic

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/internal/render"
)

// Write writes the summary as "text", "markdown" or "json". Only the last
// includes the warnings.
func (s *Summary) Write(w io.Writer, format string) error {
	if format == "json" {
		return render.JSON(w, s)
	}
	show := render.Text
	if format == "markdown" {
		show = render.Cell
	}
	t := table{words: 1, rows: [][]string{{"method", "responses", "errors", "bytes", "largest"}}}
	add := func(name string, m Method) {
		t.rows = append(t.rows, []string{name, fmt.Sprint(m.Responses), fmt.Sprint(m.Errors), fmt.Sprint(m.Bytes), fmt.Sprint(m.Largest)})
	}
	var all Method
	for _, m := range s.Methods {
		add(show(m.Method), m)
		all.Responses += m.Responses
		all.Errors += m.Errors
		all.Bytes += m.Bytes
		all.Largest = max(all.Largest, m.Largest)
	}
	add("total", all)
	t.note = fmt.Sprintf("Also %s and %s, which are not timed. Digest %s.",
		count(s.Requests, "request", "requests"), count(s.Notifications, "notification", "notifications"), s.Digest)
	return t.write(w, format)
}

// A table's first row is its heading.
type table struct {
	rows  [][]string
	words int // how many columns are set left; the rest hold numbers
	note  string
}

func (t table) write(w io.Writer, format string) error {
	start, gap, end := "", "  ", ""
	if format == "markdown" {
		start, gap, end = "| ", " | ", " |"
	}
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}

	var b bytes.Buffer
	for n, row := range t.rows {
		rule := make([]string, len(row))
		for i, width := range widths {
			if rule[i] = strings.Repeat("-", width-1) + ":"; i < t.words {
				rule[i], width = strings.Repeat("-", width), -width
			}
			row[i] = fmt.Sprintf("%*s", width, row[i])
		}
		fmt.Fprintln(&b, strings.TrimRight(start+strings.Join(row, gap)+end, " "))
		if n == 0 && format == "markdown" {
			fmt.Fprintln(&b, start+strings.Join(rule, gap)+end)
		}
	}
	fmt.Fprintf(&b, "\n%s\n", t.note)
	_, err := b.WriteTo(w)
	return err
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
