package report

import (
	"slices"

	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// A table is plain text in rows, for a format to escape and lay out. One with
// no rows is left out.
type table struct {
	Title, Note string
	Head        []string
	Keys        int // how many leading columns hold words and name the row
	Rows        [][]field
}

// A field is a table's cell; that word is taken by the matrix.
type field struct {
	Text  string
	Aside string // in brackets or small print
	Tone  tone
}

// A tone colours what the text already says.
type tone string

const (
	good  tone = "good"
	bad   tone = "bad"
	faint tone = "faint"
	bold  tone = "bold"
)

func toneOf(d *advice.Difference) tone {
	return map[advice.Verdict]tone{advice.Faster: good, advice.Slower: bad}[d.Verdict]
}

func (f field) String() string {
	if f.Aside == "" {
		return f.Text
	}
	return f.Text + " (" + f.Aside + ")"
}

func fields(texts ...string) []field {
	return each(texts, func(s string) field { return field{Text: s} })
}

// A spot is where an item goes in a pivot table.
type spot struct {
	row    []string // a value for each key
	column string
}

// pivot lays out items in the order that they come. A gap shows as a dash.
func pivot[T any](title, note string, keys []string, items []T, place func(T) (spot, field)) table {
	t := table{Title: title, Note: note, Keys: len(keys)}
	columns := distinct(items, func(item T) string { s, _ := place(item); return s.column })
	t.Head = slices.Concat(keys, columns)
	var names [][]string
	for _, item := range items {
		s, f := place(item)
		i := slices.IndexFunc(names, func(name []string) bool { return slices.Equal(name, s.row) })
		if i < 0 {
			i, names = len(names), append(names, s.row)
			t.Rows = append(t.Rows, append(fields(s.row...), slices.Repeat(fields("-"), len(columns))...))
		}
		t.Rows[i][len(keys)+slices.Index(columns, s.column)] = f
	}
	return t
}
