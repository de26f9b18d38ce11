package traffic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Write writes the summary as "text", "markdown" or "json". Only the last
// includes the warnings.
func (s *Summary) Write(w io.Writer, format string) error {
	if format == "json" {
		return writeJSON(w, s)
	}
	t := table{words: 1, rows: [][]string{{"method", "responses", "errors", "bytes", "largest"}}}
	add := func(m Method) {
		t.rows = append(t.rows, []string{m.Method, fmt.Sprint(m.Responses), fmt.Sprint(m.Errors), fmt.Sprint(m.Bytes), fmt.Sprint(m.Largest)})
	}
	all := Method{Method: "total"}
	for _, m := range s.Methods {
		add(m)
		all.Responses += m.Responses
		all.Errors += m.Errors
		all.Bytes += m.Bytes
		all.Largest = max(all.Largest, m.Largest)
	}
	add(all)
	t.note = fmt.Sprintf("Also %s and %s, which are not timed. Digest %s.",
		count(s.Requests, "request", "requests"), count(s.Notifications, "notification", "notifications"), s.Digest)
	return t.write(w, format)
}

func writeJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(v)
}

// A table's first row is its heading.
type table struct {
	rows  [][]string
	words int // how many columns are set left; the rest hold numbers
	note  string
}

var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|&~$@#:]|\\b_|_\\b")

func (t table) write(w io.Writer, format string) error {
	start, gap, end := "", "  ", ""
	if format == "markdown" {
		start, gap, end = "| ", " | ", " |"
	}
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i := range row {
			if row[i] = printable(row[i]); format == "markdown" {
				row[i] = markup.ReplaceAllString(row[i], `\$0`)
			}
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

// printable quotes a name that would otherwise act on a terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
