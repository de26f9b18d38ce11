package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// screen is the most lines of the short text. With the three that a command may
// add after it, that is 45.
const screen = 42

// text ends with the answer, since the end is what a terminal shows. Only when
// nothing else is left to give up does it cut the lists of known failures.
func (r *report) text() (doc render.Doc) {
	a := r.answer(r.Brief)
	lead := render.Doc{a.traffic(), render.Say("%s For the full tables, add --details or open the run's report.html.", r.origin())}
	for _, most := range []int{math.MaxInt, 16, 4} {
		if doc = fitted(screen, slices.Concat(render.Blocks(r.noticesNaming(most)), lead), r.explained(a), a.last()); doc.Height() <= screen {
			break
		}
	}
	return doc
}

// fitted gives up what it must of middle: blocks from its start, and then the
// last rows of the table that is left.
func fitted(lines int, top, middle, bottom render.Doc) render.Doc {
	for len(middle) > 0 && slices.Concat(top, middle, bottom).Height() > lines {
		if t, ok := middle[0].(render.Table); ok && len(middle) == 1 && len(t.Rows) > 1 {
			const more = " (in part)"
			t.Title, t.Rows = strings.TrimSuffix(t.Title, more)+more, t.Rows[:min(len(t.Rows)-1, lines)]
			middle = render.Doc{t}
		} else {
			middle = middle[1:]
		}
	}
	return slices.Concat(top, middle, bottom)
}

// details is the text with every table.
func (r *report) details() render.Doc {
	a := r.answer(r.Brief)
	notices := render.Blocks(r.notices())
	return slices.Concat(notices, render.Doc{a.traffic()}, paragraphs([]string{r.origin()}), r.terms(), render.Doc{render.Heading("Correctness suite")}, render.Blocks(r.suiteNotes()),
		render.Blocks(r.tables()), r.rankings(), render.Doc{render.Heading("The answer")}, notices, r.explained(a), a.last())
}

// last lays the answer out to be read from the bottom of a terminal.
func (a answer) last() render.Doc {
	a.Table.Title = a.Question
	return render.Doc{a.Table, render.List{Items: a.Points}, render.Heading(a.Headline.Text)}
}

// explained is what leads up to the answer.
func (r *report) explained(a answer) render.Doc {
	return slices.Concat(render.Doc{render.Paragraph{Text: strings.Join(a.Legend, " "), Tone: render.Faint}, strategyLegend(r.Brief)}, render.Blocks(a.Parts))
}

// GitHub refuses a comment of over 65,536 characters. These limits, in bytes,
// leave room under that for the author's own words.
const (
	markdownLimit = 48_000
	citationLimit = 8_000
)

// markdown begins with the answer, and folds the rest. Unless it is to be whole,
// it leaves out what would not fit in a comment on GitHub.
func (r *report) markdown(figures []figure, whole bool) string {
	a := r.answer(r.Brief)
	doc := slices.Concat(render.Blocks(r.notices()),
		render.Doc{render.Heading(a.Question), render.Paragraph{Text: a.Headline.Text, Tone: render.Bold}, render.List{Items: a.Traffic}},
		render.Doc{a.Table, render.List{Items: a.Points}}, render.Blocks(a.Parts),
		render.Doc{strategyLegend(r.Brief), render.List{Title: "What was timed", Items: a.Legend}})
	for _, f := range figures {
		doc = append(doc, render.Figure{Title: f.title, File: f.file})
	}
	doc = append(doc, render.Heading("Details"), render.Fold{Title: "Terms and method", Body: r.terms()},
		render.Fold{Title: "Correctness suite", Body: render.Blocks(r.suiteNotes())}, render.Fold{Title: "Rankings", Body: r.rankings()})
	for _, t := range r.tables() {
		doc = append(doc, t.Folded())
	}
	citation := render.Doc{render.Paragraph{Text: r.origin()}, render.Say("Repeat it with the command in run.json:"), render.Code(render.Command(r.run.Command...))}
	if !whole {
		if doc, whole = doc.Within(markdownLimit); !whole {
			doc = append(doc, render.Say("Some parts are left out for length; --details and the run's report.md have them all."))
		}
		citation, _ = citation.Within(citationLimit)
	}
	return slices.Concat(doc, citation).Markdown()
}

func (r *report) origin() string {
	return fmt.Sprintf("acp-bench run %s, commit %s, %s, on %s with %s.",
		r.run.ID, r.run.Commit.Short(), render.Plural(r.run.Rounds, "round"), r.machine(), r.run.Go)
}

func paragraphs(texts []string) render.Doc {
	return lists.Map(texts, func(text string) render.Block { return render.Paragraph{Text: text} })
}

// terms explains what the tables hold.
func (r *report) terms() render.Doc {
	cell := "A cell is one shape of reply, at one size, on one path."
	return render.Doc{render.List{Items: sentences(cell, r.callLegend(), shapeLegend(r.Results.Cells), pathLegend(r.Results.Cells), r.sampling(), method)}}
}

// rankings has every contender in order, whatever its codec.
func (r *report) rankings() (doc render.Doc) {
	for _, c := range r.conclusions() {
		if c.ranking != nil {
			doc = append(doc, r.rankingTable(c.Situation+": the whole ranking", c.ranking),
				render.List{Items: sentences(slices.Concat([]string{c.Limits}, c.Cautions, c.Details)...)})
		}
	}
	return slices.Concat(doc, paragraphs(r.remarks()))
}

// tables are the figures behind the answer, those under its codec first.
func (r *report) tables() []render.Table {
	tables := slices.Concat([]render.Table{r.guaranteeTable(), r.sourceTable()}, r.timeTables(r.Brief.Codec), []render.Table{r.overheadTable(), r.coldTable()},
		r.loadTables(), []render.Table{r.stageTable(), r.fitTable(r.Brief.Codec), r.crossingTable(), r.sealTable()})
	for _, codec := range r.codecs() {
		if codec != r.Brief.Codec {
			tables = append(tables, r.timeTables(codec)...)
		}
	}
	return tables
}

func (r *report) timeTables(codec string) []render.Table {
	rows := lists.Filter(r.under(codec), func(row advice.Row) bool { return !row.Reference || row.Outside() || row.Versus == nil })
	paired := pivot(fmt.Sprintf("Time a reply%s, against %s", underCodec(codec), r.Baseline),
		"The median, or the paired change with its 95% interval. ~ is a tie, and ? is too noisy to tell.",
		cellKeys, rows, func(row advice.Row) (spot, render.Field) {
			f := render.Field{Text: timeAndSpread(row.Ns)}
			if row.Versus != nil {
				d := row.Versus.Time
				f = render.Field{Text: render.Change(d.Delta) + arm(d) + doubt(d), Tone: toneOf(d)}
			}
			return spot{cellKey(row.Cell), columnName(row)}, f
		})
	unpaired := pivot("As benchstat gives it"+underCodec(codec), "The change in the median, and p from an unpaired U-test: only a cross-check.",
		cellKeys, lists.Filter(rows, func(row advice.Row) bool { return row.Versus != nil }), func(row advice.Row) (spot, render.Field) {
			return spot{cellKey(row.Cell), columnName(row)}, render.Field{Text: render.Change(row.Versus.MedianDelta), Aside: fmt.Sprintf("p=%.3f", row.Versus.UnpairedP)}
		})
	return []render.Table{paired, unpaired}
}
