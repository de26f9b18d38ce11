package page

import (
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

// A Part is a piece of a section.
type Part interface{ part() }

// Text is prose and tables, as the other formats have them.
type Text render.Doc

// A Chart is a drawing on the page.
type Chart struct{ chart.Drawing }

type group struct {
	Class string
	Parts []Part
}

// In keeps parts together, arranged by a class of the style sheet.
func In(class string, parts ...Part) Part { return group{class, parts} }

// A Choice shows one of its views: the one that the page's address names for its
// axis, or else the first. Every choice on an axis follows the same pick.
type Choice struct {
	Axis  string
	Views []View
}

// A View is what a [Choice] shows for one value.
type View struct {
	Value string
	Label string // in a picker, if not the value
	Title string // if not empty, the view is folded under it when there is no script
	// Packed views are compressed, and only the script can show them. Those for
	// other codecs and baselines would otherwise be most of a large run's page.
	Packed bool
	Parts  []Part
}

// Cards are buttons that pick a value of an axis, each with the gist of its view.
type Cards struct {
	Axis  string
	Cards []Card
}

// A Card is one of [Cards].
type Card struct {
	Value, Title, Gist, Note string
	Class                    string // a colour from the charts; empty if it has no result
}

// A Key explains colours.
type Key []Swatch

// A Swatch is a colour from the charts, and its meaning.
type Swatch struct{ Class, Name, Words string }

// Stacks are bars of several colours, on one scale. Each picks a value of an axis.
type Stacks struct {
	Axis, Title string
	Stacks      []Stack
}

// A Stack is one of [Stacks].
type Stack struct {
	Value, Total string
	Length       float64 // from 0 to 1
	Slices       []Slice
}

// A Slice is a share of a [Stack].
type Slice struct {
	Class, Label string
	Share        float64
}

// A Flame is a flame graph that can be searched and zoomed.
type Flame struct{ Chart Chart }

func (Text) part()   {}
func (Chart) part()  {}
func (group) part()  {}
func (Choice) part() {}
func (Cards) part()  {}
func (Key) part()    {}
func (Stacks) part() {}
func (Flame) part()  {}

// A gridRow is a table's row, parted so that a narrow screen can keep all its
// labels in one column while the figures scroll.
type gridRow struct {
	First           render.Field
	Labels, Figures []render.Field
}

// gridOf returns a table's head, and then its rows.
func gridOf(t render.Table) (rows []gridRow) {
	labels := max(1, min(t.Keys, len(t.Head)-1))
	for _, row := range append([][]render.Field{render.Fields(t.Head...)}, t.Rows...) {
		rows = append(rows, gridRow{row[0], row[1:labels], row[labels:]})
	}
	return rows
}
