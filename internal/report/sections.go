package report

import (
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func (r *report) html() (string, error) {
	pickers := []string{"codec", "baseline"}
	if r.ofSubjects() {
		pickers = pickers[1:]
	}
	sections := []section{
		{ID: "answer", Title: "The answer", Pickers: pickers, Parts: parts{r.answers()}},
		{
			ID: "sizes", Title: "Time against size", Note: "Log axes, with 95% intervals. Lower is better.",
			Pickers: append([]string{"path", "shape"}, pickers...), Parts: r.panels(),
		},
		{
			ID: "costs", Title: "Costs", Pickers: []string{"path", "shape"},
			Parts: append(r.gateCosts(), tableParts(r.crossingTable(), r.sealTable(), r.coldTable(), r.sourceTable())...),
		},
		{ID: "load", Title: "Load", Parts: tableParts(r.loadTables()...)},
		{
			ID: "suite", Title: "Correctness", Parts: r.suiteParts(),
			Note: "Every request must get exactly one valid reply, with its id unchanged, and the next request must still be answered.",
		},
		r.profileSection(),
		{ID: "method", Title: "Method", Parts: parts{r.method(), render.Heading("To cite"), r.citation(), r.factTable().Folded()}},
	}
	return page{
		Title: r.question(), Byline: r.origin(), Alerts: r.notices(math.MaxInt),
		Sections: slices.DeleteFunc(sections, func(s section) bool { return len(s.Parts) == 0 }),
	}.html()
}

// tableParts leaves out the empty tables, and folds the long ones.
func tableParts(tables ...render.Table) (all parts) {
	for _, t := range tables {
		if len(t.Rows) > 20 {
			all = append(all, t.Folded())
		} else if len(t.Rows) > 0 {
			all = append(all, t)
		}
	}
	return all
}

func (r *report) suiteParts() (all parts) {
	for _, block := range append(r.suite(), check.CaseTable("Every required case", r.required(), "pass", "fail")) {
		if t, ok := block.(render.Table); ok {
			all = append(all, tableParts(t)...)
		} else {
			all = append(all, block)
		}
	}
	return all
}

// baselines returns the report's, and then the others that a reader would compare with.
func (r *report) baselines() []advice.Baseline {
	return first(r.Baseline, slices.DeleteFunc(slices.Clone(r.Baselines), func(b advice.Baseline) bool {
		return b.Strategy == matrix.Floor || b.Strategy == matrix.Spliced
	}))
}

// answers has one for every codec and baseline. A baseline is on offer only if
// some answer is then set against it.
func (r *report) answers() choice {
	codecs := choice{Axis: "codec"}
	for _, codec := range r.codecs() {
		baselines := choice{Axis: "baseline"}
		for i, b := range r.baselines() {
			v := report{r.For(codec, b), r.run, r.opts, r.labels}
			used := func(p advice.Pick) bool { return p.Standings[0].Against == r.BaselineUnder(b, codec) }
			if i == 0 || slices.ContainsFunc(v.Brief.Picks, used) {
				baselines.pack(b.String(), v.answerParts()...)
			}
		}
		codecs.pack(codec, baselines)
	}
	return codecs
}

// answerParts gives every pick's gist on a card, and the chosen one's in full.
func (r *report) answerParts() parts {
	var cards parts
	picks := choice{Axis: "transport"}
	addCard := func(s advice.Situation, c card, content ...any) {
		if !r.ofSubjects() {
			c.Value, c.Title = string(s), "If you "+readers[s].you+" ("+readers[s].transports+")"
		}
		cards = append(cards, c)
		picks.add(c.Value, content...)
	}
	for _, p := range r.Brief.Picks {
		addCard(p.Situation, card{string(p.Path), "On " + string(p.Path), p.Use.Strategy, grounds(p.Choice), r.class(p.Use)}, r.pickParts(p)...)
	}
	if cards == nil {
		return parts{box{"verdict", parts{render.Heading(r.headline().Text)}}, r.traffic()}
	}
	for _, s := range r.untimed() {
		addCard(s, card{Gist: "No answer", Note: "not timed with " + codecName(r.Brief.Codec)}, render.Say("%s", r.howToTime(s)))
	}
	if len(cards) == 1 {
		cards = nil
	}
	return append(parts{box{"cards", cards}, picks, r.traffic()}, tableParts(r.outsideTable(), r.kindTable())...)
}

// pickParts is the answer for one reader, in words beside a chart, and then by size.
func (r *report) pickParts(p advice.Pick) parts {
	against := "Time on " + string(p.Path) + ", against " + p.Standings[0].Against.String() + ". Shorter is better."
	all := parts{box{"pair", parts{
		box{"verdict", parts{render.Heading(r.headline(p).Text), render.List{Items: r.points(p)}}},
		box{"", parts{faint(against, r.weighing()), r.rankingChart(p.Choice, p.Standings, 400), faint(r.strategyLegend(catalog.Builtin.Strategies...))}},
	}}, r.subjectTable("", p.Choice)}
	if !r.ofSubjects() {
		all = all[:1]
	}
	// The first shapes are in view, and a large run's others are folded.
	shown, sweeps := 0, advice.Sweeps(p.Cells())
	for shown < len(sweeps) && len(slices.Concat(sweeps[:shown]...)) < 10 {
		shown++
	}
	rest := r.addedTable(slices.Concat(sweeps[shown:]...))
	rest.Title = "The other shapes on " + string(p.Path)
	return append(all, r.addedTable(slices.Concat(sweeps[:shown]...)), rest.Folded(), rankingTable(p).Folded(), upsetTable(p).Folded(),
		render.Fold{Title: "What was timed", Body: render.Doc{render.List{Items: sentences(cellLegend(p.Cells()), r.price(p))}}})
}

// bySweep offers, for each path and shape among cells, what content makes of it.
func bySweep(cells []matrix.Cell, content func(sweep []matrix.Cell) parts) parts {
	paths := choice{Axis: "path"}
	for _, onPath := range groupBy(cells, pathOf) {
		shapes := choice{Axis: "shape"}
		for _, sweep := range advice.Sweeps(onPath) {
			shapes.Views = append(shapes.Views, view{Value: string(sweep[0].Shape), Title: sweepOf(advice.Row{Cell: sweep[0]}), Parts: content(sweep)})
		}
		paths.add(string(onPath[0].Path), shapes)
	}
	if paths.Views == nil {
		return nil
	}
	return parts{paths}
}

func (r *report) gateCosts() parts {
	var cells []matrix.Cell
	for _, o := range r.Overheads {
		cells = append(cells, o.Cell)
	}
	return bySweep(slices.Compact(cells), func(sweep []matrix.Cell) parts { return parts{r.overheadTable(sweep, true)} })
}

// panels has one for each path, shape and codec that was timed, and in it the
// baselines that were.
func (r *report) panels() parts {
	type key struct {
		codec    string
		baseline advice.Baseline
		sweep    string
	}
	rows, offered := map[key][]advice.Row{}, r.baselines()
	for _, codec := range r.Codecs {
		for _, b := range offered {
			for _, sweep := range groupBy(r.Against(b, codec), sweepOf) {
				rows[key{codec, b, sweepOf(sweep[0])}] = sweep
			}
		}
	}
	return bySweep(r.Cells, func(cells []matrix.Cell) parts {
		sweep, codecs := sweepOf(advice.Row{Cell: cells[0]}), choice{Axis: "codec"}
		anyCodec := slices.ContainsFunc(r.Rows, func(row advice.Row) bool { return sweepOf(row) == sweep && advice.SharesCodec(row.Contender) })
		for i, codec := range r.codecs() {
			own := rows[key{codec, r.Baseline, sweep}]
			if !slices.ContainsFunc(own, func(row advice.Row) bool { return row.Codec == codec }) && (anyCodec || i > 0) {
				continue
			}
			baselines := choice{Axis: "baseline"}
			for _, b := range offered {
				if rows := rows[key{codec, b, sweep}]; slices.ContainsFunc(rows, func(row advice.Row) bool { return row.Versus.Time != nil }) {
					baselines.pack(b.String(), r.ratioChart(b, rows), box{"below", tableParts(r.rowTables(rows, b, true))})
				}
			}
			if baselines.Views == nil {
				baselines.add(r.Baseline.String(), box{"below", tableParts(r.rowTables(own, r.Baseline, true))})
			}
			codecs.pack(codec, box{"pair panel", parts{r.timeChart("Time a reply", own), baselines}},
				r.allocationTable(own), r.fitTable(codec, cells))
		}
		return parts{faint(cellLegend(cells), r.strategyLegend(catalog.References...)), codecs}
	})
}
