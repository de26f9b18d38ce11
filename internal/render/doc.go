// Package render is how results reach people. A command says what it found as a
// [Doc] of plain text, which the writers here lay out and escape, so that users'
// text stays text in a terminal and in Markdown.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// A Doc is blocks in the order of reading. One that is empty is left out.
type Doc []Block

// A Block is a [Heading], [Paragraph], [List], [Code], [Table], [Fold] or [Figure].
type Block interface{ empty() bool }

// A Heading begins a section.
type Heading string

// A Paragraph is prose. One with a Mark, such as FAIL, stands out by it.
type Paragraph struct {
	Mark, Text string
	Tone       Tone
	Detail     string // lines to set below, as they are
	OneLine    bool   // never wrapped, for scripts that take the last line
}

// A List is items under a title, which may be empty.
type List struct {
	Title string
	Items []string
}

// Code is lines to copy, such as a command.
type Code string

// A Fold is what Markdown hides until its title is opened. Text shows just the body.
type Fold struct {
	Title string
	Body  Doc
}

// A Figure is a picture in a file beside the document. Text leaves it out.
type Figure struct{ Title, File string }

// A Table is fields in rows.
type Table struct {
	Title, Note string
	Head        []string
	Keys        int // how many leading columns hold words and name the row
	Rows        [][]Field
}

// A Field is a table's cell; that word is taken by the matrix.
type Field struct {
	Text  string
	Aside string // in brackets or small print
	Tone  Tone
}

// A Tone stresses what the text already says.
type Tone string

// The tones.
const (
	Good  Tone = "good"
	Bad   Tone = "bad"
	Faint Tone = "faint"
	Bold  Tone = "bold"
)

func (h Heading) empty() bool   { return h == "" }
func (p Paragraph) empty() bool { return p.Text == "" }
func (l List) empty() bool      { return len(l.Items) == 0 }
func (c Code) empty() bool      { return c == "" }
func (f Fold) empty() bool      { return len(f.Body.shown()) == 0 }
func (f Figure) empty() bool    { return f.File == "" }
func (t Table) empty() bool     { return len(t.Rows) == 0 }

func (d Doc) shown() Doc { return slices.DeleteFunc(slices.Clone(d), Block.empty) }

// Say returns a plain paragraph.
func Say(format string, args ...any) Paragraph { return Paragraph{Text: fmt.Sprintf(format, args...)} }

// Blocks makes a document of blocks of one kind.
func Blocks[B Block](all []B) (d Doc) {
	for _, b := range all {
		d = append(d, b)
	}
	return d
}

// Fields returns a row of plain fields.
func Fields(texts ...string) (row []Field) {
	for _, s := range texts {
		row = append(row, Field{Text: s})
	}
	return row
}

func (f Field) String() string {
	if f.Aside == "" {
		return f.Text
	}
	return f.Text + " (" + f.Aside + ")"
}

// Add appends a row of plain fields.
func (t *Table) Add(texts ...string) { t.Rows = append(t.Rows, Fields(texts...)) }

// Put sets the field of the row with the given keys in the column named, and adds
// the row or the column if it is new. A gap shows as a dash.
func (t *Table) Put(keys []string, column string, f Field) {
	j := t.Keys + slices.Index(t.Head[t.Keys:], column)
	if j < t.Keys {
		j, t.Head = len(t.Head), append(slices.Clip(t.Head), column)
	}
	key := Fields(keys...)
	i := slices.IndexFunc(t.Rows, func(row []Field) bool { return slices.Equal(row[:t.Keys], key) })
	if i < 0 {
		i, t.Rows = len(t.Rows), append(t.Rows, key)
	}
	for n, row := range t.Rows {
		t.Rows[n] = append(row, slices.Repeat(Fields("-"), len(t.Head)-len(row))...)
	}
	t.Rows[i][j] = f
}

// Folded puts the table under a fold of its title.
func (t Table) Folded() Fold {
	title := t.Title
	t.Title = ""
	return Fold{title, Doc{t}}
}

// Write writes a result as "json", or its document as "text" or "markdown".
func Write(w io.Writer, format string, result interface{ Doc() Doc }) error {
	switch format {
	case "text":
		return result.Doc().WriteText(w)
	case "markdown":
		_, err := io.WriteString(w, result.Doc().Markdown())
		return err
	case "json":
		return JSON(w, result)
	}
	return fmt.Errorf("unknown format %q", format)
}

// JSON allows these characters bare, and a terminal obeys them.
var controls = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// JSON writes v, indented.
func JSON(w io.Writer, v any) error {
	out, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	escape := func(c string) string { return fmt.Sprintf(`\u%04x`, []rune(c)[0]) }
	_, err = fmt.Fprintln(w, controls.ReplaceAllStringFunc(string(out), escape))
	return err
}
