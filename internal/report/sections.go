package report

import (
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/check"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

func (r *report) html() string {
	title, pickers := "How should an ACP peer encode its responses?", []string{"codec", "baseline"}
	if r.ofSubjects() {
		title, pickers = r.question(), pickers[1:]
	}
	required := filter(r.run.Suite, func(f record.Finding) bool { return f.Required })
	return page{Title: title, Byline: r.origin(), Alerts: r.notices(math.MaxInt), Sections: []section{
		{ID: "answer", Title: "The answer", Pickers: pickers, Parts: r.byBaseline(r.answerParts)},
		{
			ID: "sizes", Title: "Time against size", Note: "Log axes, with 95% intervals. Lower is better.",
			Pickers: append(pickers, "path", "shape"), Parts: r.byBaseline(r.panels),
		},
		{
			ID: "costs", Title: "Costs", Pickers: []string{"path", "shape"},
			Parts: append(r.gateCosts(), r.crossingTable(), r.sealTable(), r.coldTable(), r.sourceTable()),
		},
		{ID: "load", Title: "Load", Parts: parts{render.Blocks(r.loadTables())}},
		{
			ID: "suite", Title: "Correctness", Parts: parts{r.suite(), check.CaseTable("Every required case", required, "pass", "fail")},
			Note: "Every request must get exactly one valid reply, with its id unchanged, and the next request must still be answered.",
		},
		r.profileSection(),
		{ID: "method", Title: "Method", Parts: parts{r.method(), render.Heading("To cite"), r.citation(), r.factTable().Folded()}},
	}}.html()
}

// byBaseline offers what content makes of each codec and baseline. It returns
// nothing for a baseline that it has no use for, which is then not on offer.
func (r *report) byBaseline(content func(codec string, b advice.Baseline) parts) parts {
	codecs := choice{Axis: "codec"}
	for _, codec := range r.codecs() {
		baselines := choice{Axis: "baseline"}
		for i, b := range first(r.Baseline, r.Baselines) {
			if i > 0 && (b.Strategy == matrix.Floor || b.Strategy == matrix.Spliced) {
				continue
			}
			if made := content(codec, b); made != nil {
				baselines.pack(b.String(), made)
			}
		}
		codecs.pack(codec, baselines)
	}
	return parts{codecs}
}

// answerParts gives every pick's gist on a card, and the chosen one's in full.
func (r *report) answerParts(codec string, b advice.Baseline) parts {
	isDefault := b == r.Baseline
	r = &report{r.For(codec, b), r.run, r.opts, r.labels}
	used := func(p advice.Pick) bool { return p.Against() == r.Base() }
	if !isDefault && !slices.ContainsFunc(r.Picks, used) {
		return nil
	}
	var cards parts
	picks := choice{Axis: "transport"}
	addCard := func(s advice.Situation, c card, content any) {
		if !r.ofSubjects() {
			c.Value, c.Title = string(s), "If you "+readers[s].you+" ("+transports(s)+")"
		}
		cards = append(cards, c)
		picks.add(c.Value, content)
	}
	for _, p := range r.Picks {
		path := string(p.Path)
		addCard(p.Situation, card{path, "On " + path, p.Use.Strategy, grounds(p.Choice), r.class(p.Use)}, r.pickParts(p))
	}
	if cards == nil {
		return parts{box{"verdict", parts{render.Heading(r.headline().Text)}}, r.trafficList()}
	}
	for _, s := range r.untimed() {
		addCard(s, card{Gist: "No answer", Note: "not timed with " + codecName(r.Codec)}, render.Say("%s", r.howToTime(s)))
	}
	if len(cards) == 1 {
		cards = nil
	}
	return parts{box{"cards", cards}, picks, r.trafficList(), r.outsideTable(), r.kindTable()}
}

// pickParts is the answer for one reader, in words beside a chart, and then by size.
func (r *report) pickParts(p advice.Pick) parts {
	against := "Time on " + string(p.Path) + ", against " + p.Against().String() + ". Shorter is better."
	all := parts{box{"pair", parts{
		box{"verdict", parts{render.Heading(r.headline(p).Text), render.List{Items: r.points(p)}}},
		box{"", parts{faint(against, r.weighing()), r.rankingChart(p.Choice, p.Standings, 400), faint(r.legend())}},
	}}}
	if r.ofSubjects() {
		all = append(all, r.rankingTable("", advice.Gap.Outside, p.Choice))
	}
	sweeps := advice.Sweeps(p.Cells())
	inView := min(2, len(sweeps))
	rest := r.addedTable(slices.Concat(sweeps[inView:]...))
	rest.Title = "The other shapes on " + string(p.Path)
	return append(all, r.addedTable(slices.Concat(sweeps[:inView]...)), faint(cellLegend(p.Cells()...)),
		rest.Folded(), r.wholeRanking(p).Folded())
}

// bySweep offers what content makes of the items of each path and shape.
func bySweep[T any](items []T, cell func(T) matrix.Cell, content func([]T) parts) parts {
	paths := choice{Axis: "path"}
	for _, onPath := range groupBy(items, func(item T) matrix.Path { return cell(item).Path }) {
		shapes := choice{Axis: "shape"}
		for _, sweep := range groupBy(onPath, func(item T) matrix.Shape { return cell(item).Shape }) {
			if c, made := cell(sweep[0]), content(sweep); made != nil {
				shapes.Views = append(shapes.Views, view{Value: string(c.Shape), Title: sweepName(c), Parts: made})
			}
		}
		if shapes.Views != nil {
			paths.add(string(cell(onPath[0]).Path), shapes)
		}
	}
	if paths.Views == nil {
		return nil
	}
	return parts{paths}
}

func (r *report) gateCosts() parts {
	return bySweep(r.Overheads, func(o advice.Overhead) matrix.Cell { return o.Cell },
		func(sweep []advice.Overhead) parts { return parts{overheadTable(sweep, true)} })
}

// panels has one for each path and shape that was timed under a codec, and with
// the baseline, unless that is the report's own.
func (r *report) panels(codec string, b advice.Baseline) parts {
	return bySweep(r.Against(b, codec), func(row advice.Row) matrix.Cell { return row.Cell }, func(rows []advice.Row) parts {
		compared := slices.ContainsFunc(rows, func(row advice.Row) bool { return row.Versus.Time != nil })
		if !compared && (b != r.Baseline || codec != r.Codec) {
			return nil
		}
		cell := rows[0].Cell
		fits := filter(r.Fits, func(f advice.Fit) bool { return f.Path == cell.Path && f.Shape == cell.Shape })
		var charts parts
		if compared && rows[0].Size < rows[len(rows)-1].Size {
			charts = parts{r.timeChart("Time a reply", rows), r.ratioChart(b, rows)}
		}
		typical, mean, cpu := r.rowTables(rows, b, true)
		return parts{
			faint(cellLegend(cell), r.strategyLegend(catalog.References)), box{"pair", charts},
			box{"panel", parts{typical, mean, cpu}}, r.allocationTable(rows), fitTable(fits, codec),
		}
	})
}
