package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
	"github.com/acp-bench/acp-bench/internal/report/page"
)

// A comparison is one codec's rows against one baseline.
type comparison struct {
	*report
	rows []advice.Row
}

// sizeSection has a panel for each path, shape and codec that was timed.
func (r *report) sizeSection(against []*report) page.Section {
	section := page.Section{
		ID: "sizes", Title: "Time against size",
		Note:    "Log axes, with 95% intervals. Lower is better.",
		Pickers: r.pickers(page.Picker{Axis: "path", Label: "Path"}, page.Picker{Axis: "shape", Label: "Shape"}),
	}
	byCodec := map[string][]comparison{}
	for _, codec := range lists.Unique(append(r.codecs(), r.Brief.Codec), strings.Clone) {
		byCodec[codec] = lists.Map(against, func(v *report) comparison { return comparison{v, v.under(codec)} })
	}
	paths := page.Choice{Axis: "path"}
	for _, onPath := range lists.Group(lists.Keys(r.Rows, sweepOf), func(s sweep) matrix.Path { return s.path }) {
		shapes := page.Choice{Axis: "shape"}
		for _, s := range onPath {
			codecs := page.Choice{Axis: codecPicker.Axis}
			for _, codec := range r.codecsIn(s) {
				view := r.codecView(codec, r.panel(s, codec, byCodec[codec])...)
				view.Title = fmt.Sprintf("%s on %s%s", s.shape, s.path, underCodec(codec))
				codecs.Views = append(codecs.Views, view)
			}
			shapes.Views = append(shapes.Views, page.View{Value: string(s.shape), Parts: []page.Part{codecs}})
		}
		paths.Views = append(paths.Views, page.View{Value: string(onPath[0].path), Parts: []page.Part{shapes}})
	}
	if paths.Views != nil {
		section.Parts = []page.Part{paths}
	}
	return section
}

// codecsIn returns the codecs that a sweep was timed under, the report's own
// first. If it has only outside subjects, any one codec's rows hold them all.
func (r *report) codecsIn(s sweep) []string {
	rows := lists.Filter(r.Rows, func(row advice.Row) bool { return sweepOf(row) == s && advice.SharesCodec(row.Contender) })
	if rows == nil {
		return []string{r.Brief.Codec}
	}
	return toFront(lists.Keys(rows, func(row advice.Row) string { return row.Codec }), func(c string) bool { return c == r.Brief.Codec })
}

func (r *report) codecView(codec string, parts ...page.Part) page.View {
	view := page.View{Value: codec, Packed: codec != r.Brief.Codec, Parts: parts}
	if i := slices.Index(catalog.Builtin.Axes().Codecs, codec); i >= 0 {
		view.Label = fmt.Sprintf("%s (%s)", codec, catalog.Builtin.Codecs[i].Words)
	}
	return view
}

// panel offers the baselines that were timed in the sweep.
func (r *report) panel(s sweep, codec string, all []comparison) []page.Part {
	all = lists.Map(all, func(c comparison) comparison {
		return comparison{c.report, lists.Filter(c.rows, func(row advice.Row) bool { return sweepOf(row) == s })}
	})
	rows := all[0].rows
	timed := lists.Filter(all, func(c comparison) bool {
		return slices.ContainsFunc(c.rows, func(row advice.Row) bool { return row.Versus != nil })
	})
	if timed == nil {
		timed = all[:1]
	}
	baselines := page.Choice{Axis: baselinePicker.Axis}
	for i, c := range timed {
		baselines.Views = append(baselines.Views, page.View{Value: c.Baseline.String(), Packed: i > 0, Parts: []page.Part{
			chartPart(r.ratioChart(c.Baseline, c.rows)),
			page.In("below", tableParts(
				bySize("Wall time", c.timeNote(), c.rows, timeField),
				bySize("CPU time", "Garbage collection included.", lists.Filter(c.rows, func(row advice.Row) bool { return row.CPUNs != nil }), cpuField),
			)...),
		}})
	}
	fits := lists.Filter(r.Fits, func(f advice.Fit) bool {
		return sweep{f.Path, f.Shape} == s && (f.Codec == codec || !advice.SharesCodec(f.Contender))
	})
	charts := page.In("pair panel", chartPart(r.timeChart("Time a reply", rows)), baselines)
	return append([]page.Part{page.Text{panelLegend(rows)}, charts}, tableParts(
		bySize("Allocations a reply", "", lists.Filter(rows, func(row advice.Row) bool { return row.Bytes != nil }), allocationField),
		pivot("Fixed and per-byte cost", fitNote, []string{"contender"}, fits, func(f advice.Fit) (spot, render.Field) {
			return spot{[]string{f.Strategy}, "time a reply"}, fitField(f)
		}),
	)...)
}

func panelLegend(rows []advice.Row) render.Paragraph {
	cells := []matrix.Cell{rows[0].Cell}
	words := sentences(pathLegend(cells), shapeLegend(cells))
	for _, ref := range catalog.References {
		if slices.ContainsFunc(rows, func(row advice.Row) bool { return row.Strategy == ref.Name }) {
			words = append(words, fmt.Sprintf("%s %s, and is never ranked.", ref.Name, ref.Words))
		}
	}
	return faint("%s", strings.Join(words, " "))
}

func bySize(title, note string, rows []advice.Row, show func(advice.Row) render.Field) render.Table {
	return pivot(title, note, []string{"contender"}, rows, func(row advice.Row) (spot, render.Field) {
		return spot{[]string{columnName(row)}, sizeName(row.Size)}, show(row)
	})
}

func chartPart(d *chart.Drawing) page.Part {
	if d == nil {
		return page.Text{faint("There is nothing to compare here.")}
	}
	return page.Chart{Drawing: *d}
}
