package report

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// text ends with the conclusion, since the end is what a terminal shows.
func (r *report) text() render.Doc {
	doc := slices.Concat(r.citation(), r.warnings(), render.Doc{render.Heading("Correctness suite")}, render.Blocks(r.suiteNotes()), render.Blocks(r.tables(r.codecs())))
	doc = append(doc, render.Heading("Conclusion"), render.Paragraph{Text: method, Tone: render.Faint})
	return slices.Concat(doc, r.caveats(), r.warnings(), r.answers())
}

// GitHub refuses a comment of over 65,536 characters. These limits, in bytes,
// leave room under that for the author's own words.
const (
	markdownLimit = 48_000
	citationLimit = 8_000
)

// markdown begins with the conclusion, and folds the rest.
func (r *report) markdown(figures []figure) string {
	doc := slices.Concat(r.warnings(), r.answers(), r.caveats())
	for _, f := range figures {
		doc = append(doc, render.Figure{Title: f.title, File: f.file})
	}
	for _, c := range r.conclusions() {
		if c.ranking != nil {
			doc = append(doc, r.rankingTable(c.Situation+": the ranking", c.ranking).Folded())
		}
	}
	doc = append(doc, render.Fold{Title: "Correctness suite", Body: render.Blocks(r.suiteNotes())})
	for _, t := range r.tables([]string{r.leadingCodec()}) {
		doc = append(doc, t.Folded())
	}
	doc, whole := doc.Within(markdownLimit)
	if !whole {
		doc = append(doc, render.Say("Some parts are left out for length; the HTML report has them all."))
	}
	citation, _ := append(r.citation(), render.Say("Repeat it with the command in run.json:"), render.Code(render.Command(r.run.Command...))).Within(citationLimit)
	return slices.Concat(doc, render.Doc{render.Paragraph{Text: method}}, citation).Markdown()
}

func (r *report) citation() render.Doc {
	return render.Doc{render.Say("acp-bench run %s, commit %s, %s, on %s with %s.",
		r.run.ID, r.run.Commit.Short(), render.Plural(r.run.Rounds, "round"), r.machine(), r.run.Go)}
}

func (r *report) answers() (doc render.Doc) {
	for _, c := range r.conclusions() {
		lines := slices.Concat(c.Margins, []string{c.Limits}, c.Cautions, c.Details)
		doc = append(doc, render.Heading(c.Situation+": "+c.Choice),
			render.List{Items: lists.Filter(lines, func(s string) bool { return s != "" })}, render.Code(c.Command))
	}
	return doc
}

func (r *report) caveats() (doc render.Doc) {
	for _, remark := range r.remarks() {
		doc = append(doc, render.Paragraph{Text: remark})
	}
	return doc
}

func (r *report) warnings() (doc render.Doc) {
	for _, warning := range r.run.Warnings {
		doc = append(doc, render.Paragraph{Mark: "WARNING", Text: warning, Tone: render.Bad})
	}
	return doc
}

// tables are the figures behind the conclusion, with the times under the codecs given.
func (r *report) tables(codecs []string) []render.Table {
	tables := []render.Table{r.guaranteeTable(), r.sourceTable()}
	for _, codec := range codecs {
		tables = append(tables, r.timeTables(codec)...)
	}
	return slices.Concat(tables, []render.Table{r.overheadTable(), r.coldTable()}, r.loadTables(),
		[]render.Table{r.stageTable(), r.fitTable(r.leadingCodec()), r.crossingTable(), r.sealTable()})
}

func (r *report) timeTables(codec string) []render.Table {
	rows := lists.Filter(r.under(codec), func(row advice.Row) bool { return !row.Reference || row.Outside() || row.Versus == nil })
	paired := pivot(fmt.Sprintf("Time a reply under %s, against %s", codec, r.Baseline),
		"The median, or the paired change with half of its 95% interval. ~ is a tie, and ? is too noisy to tell.",
		cellKeys, rows, func(row advice.Row) (spot, render.Field) {
			f := render.Field{Text: render.Duration(row.Ns.Value) + " " + spread(row.Ns)}
			if row.Versus != nil {
				d := row.Versus.Time
				f = render.Field{Text: render.Change(d.Delta) + " ±" + render.Percent((d.High-d.Low)/2) + doubt(d), Tone: toneOf(d)}
			}
			return spot{cellKey(row.Cell), columnName(row)}, f
		})
	unpaired := pivot("As benchstat gives it, under "+codec, "The change in the median, and p from an unpaired U-test: only a cross-check.",
		cellKeys, lists.Filter(rows, func(row advice.Row) bool { return row.Versus != nil }), func(row advice.Row) (spot, render.Field) {
			return spot{cellKey(row.Cell), columnName(row)}, render.Field{Text: render.Change(row.Versus.MedianDelta), Aside: fmt.Sprintf("p=%.3f", row.Versus.UnpairedP)}
		})
	return []render.Table{paired, unpaired}
}
