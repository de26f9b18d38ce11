package report

import (
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// screen is the most lines of the short text. With the three that a command may
// add after it, that is 45.
const screen = 42

// text ends with the answer, since the end is what a terminal shows. To fit the
// screen it gives up, in turn, what a reader needs least.
func (r *report) text() render.Doc {
	var sweeps [][]matrix.Cell
	if len(r.Picks) > 0 {
		sweeps = advice.Sweeps(r.Picks[0].Cells())
	}
	legend, kinds, points, most := r.legend(), r.kindTable(), r.allPoints(), 256
	ranked := func(g advice.Gap) bool { return g.Outside() && !r.isReference(g.Contender) } // references are for the full report
	outside := r.rankingTable("Outside subjects", ranked, r.Outside...)
	for cut := ""; ; {
		added := r.addedTable(slices.Concat(sweeps...))
		added.Title += cut
		doc := slices.Concat(render.Blocks(r.notices(most)), render.Doc{
			faint(r.origin(), r.weighing(), "--details and report.html have all the tables.", doubtsNote, legend),
			r.trafficList(), added, outside, kinds,
		}, r.answerLast(points))
		switch {
		case doc.Height() <= screen:
			return doc
		case len(sweeps) > 1 && (len(added.Rows) > 8 || legend == ""):
			sweeps, cut = sweeps[:len(sweeps)-1], " (in part)"
		case legend != "":
			legend = ""
		case kinds.Rows != nil:
			kinds.Rows = nil
		case most > 0:
			most /= 2
		case len(sweeps) > 0 && len(sweeps[0]) > 5:
			sweeps[0], cut = slices.Delete(sweeps[0], 2, 3), " (in part)"
		case len(points) > 0:
			points = points[:len(points)-1]
		default:
			return doc
		}
	}
}

func (r *report) allPoints() prose {
	said := r.points(r.Picks...)
	if untimed := r.untimed(); untimed != nil {
		said = append(said, r.howToTime(untimed...))
	}
	return said
}

func (r *report) outsideTable() render.Table {
	return r.rankingTable("Outside subjects", advice.Gap.Outside, r.Outside...)
}

// answerLast lays the answer out to be read from the bottom of a terminal.
func (r *report) answerLast(points []string) render.Doc {
	table := r.answerTable()
	table.Title = r.question()
	return render.Doc{table, render.List{Items: points}, render.Heading(r.headline(r.Picks...).Text)}
}

// details is the text with every table.
func (r *report) details() render.Doc {
	return slices.Concat(
		render.Doc{faint(r.origin()), r.method(), render.Heading("Correctness suite")}, r.suite(),
		render.Blocks(r.tables()),
		render.Doc{render.Heading("The answer")}, render.Blocks(r.notices(math.MaxInt)), render.Doc{r.trafficList()},
		render.Blocks(r.addedTables()), render.Doc{r.outsideTable(), r.kindTable()},
		r.answerLast(r.allPoints()),
	)
}

// addedTables has one for each path.
func (r *report) addedTables() (tables []render.Table) {
	for _, cells := range groupBy(r.Cells, pathOf) {
		tables = append(tables, r.addedTable(cells))
	}
	return tables
}

func pathOf(c matrix.Cell) matrix.Path { return c.Path }

// codecs returns the answer's, and then the others.
func (r *report) codecs() []string { return first(r.Codec, r.Codecs) }

// first returns all with v at the front.
func first[T comparable](v T, all []T) []T {
	return append([]T{v}, filter(all, func(other T) bool { return other != v })...)
}

// tables are the figures behind the answer.
func (r *report) tables() []render.Table {
	tables := []render.Table{r.sourceTable()}
	for _, p := range r.Picks {
		tables = append(tables, r.wholeRanking(p))
	}
	tables = append(tables, overheadTable(r.Overheads, false), r.crossingTable(), r.sealTable(), r.coldTable(), r.stageTable())
	tables = append(tables, r.loadTables()...)
	for i, codec := range r.codecs() {
		typical, mean, _ := r.rowTables(r.Against(r.Baseline, codec), r.Baseline, false)
		own := []render.Table{typical, r.benchstatTable(codec)}
		if i == 0 {
			own = append(own, mean, fitTable(r.Fits, codec))
		}
		for _, t := range own {
			t.Title += underCodec(codec)
			tables = append(tables, t)
		}
	}
	return tables
}

// GitHub refuses a comment of over 65,536 characters. These limits, in bytes,
// leave room under that for the author's own words.
const (
	markdownLimit = 48_000
	citationLimit = 8_000
)

// markdown begins with the answer, and folds the rest. Unless it is to be whole,
// it leaves out what would not fit in a comment on GitHub.
func (r *report) markdown(figures render.Doc, whole bool) string {
	doc := append(render.Blocks(r.notices(math.MaxInt)),
		render.Heading(r.question()), render.Paragraph{Text: r.headline(r.Picks...).Text, Tone: render.Bold},
		r.answerTable(), render.List{Items: r.allPoints()}, r.trafficList())
	added := r.addedTables()
	if len(added) > 0 {
		doc, added = append(doc, added[0]), added[1:]
	}
	doc = append(doc, r.outsideTable(), r.kindTable(), faint(r.weighing(), r.legend()))
	doc = append(doc, figures...)
	doc = append(doc, render.Heading("Details"), render.Fold{Title: "Terms and method", Body: render.Doc{r.method()}},
		render.Fold{Title: "Correctness suite", Body: r.suite()})
	for _, t := range append(added, r.tables()...) {
		doc = append(doc, t.Folded())
	}
	citation := r.citation()
	if !whole {
		if doc, whole = doc.Within(markdownLimit); !whole {
			doc = append(doc, render.Say("Some parts are left out for length; --details and the run's report.md have them all."))
		}
		citation, _ = citation.Within(citationLimit)
	}
	return slices.Concat(doc, citation).Markdown()
}

func (r *report) citation() render.Doc {
	return render.Doc{render.Say("%s To repeat it:", r.origin()), render.Code(render.Command(r.run.Command...))}
}
