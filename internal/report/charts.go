package report

import (
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// class returns the look of a contender, which is the same in every chart.
func (r *report) class(c matrix.Contender) string {
	if c.IsReference() {
		return c.Strategy
	}
	looks := filter(r.Baselines, func(b advice.Baseline) bool { return !matrix.Contender(b).IsReference() })
	return chart.Class(slices.Index(looks, advice.Baseline{Strategy: c.Strategy}))
}

// relative returns a time as a multiple of the one that it was compared with.
func relative(d *advice.Difference) stats.Estimate {
	if d == nil {
		return stats.Estimate{Value: 1, Low: 1, High: 1}
	}
	return stats.Estimate{Value: max(1+d.Delta, 1e-9), Low: 1 + d.Low, High: 1 + d.High}
}

// rankingChart draws some gaps of a choice, by codec.
func (r *report) rankingChart(c *advice.Choice, gaps []advice.Gap, width float64) chart.Drawing {
	var bars []chart.Bar
	for _, g := range gaps {
		bar := chart.Bar{Name: g.Strategy, Class: r.class(g.Contender), Estimate: relative(g.Change)}
		bar.Strong = slices.Contains(c.Winners(), g.Contender)
		if len(gaps) > len(c.Standings) {
			bar.Group = g.Codec
		}
		if g.Change != nil {
			bar.Label = change(g.Change.Delta)
		}
		bars = append(bars, bar)
	}
	return chart.Bars(fmt.Sprintf("Time on %s, against %s", c.Path, c.Against()), width, bars)
}

// lineChart draws a line for each contender in rows, which are of one shape on one path.
func (r *report) lineChart(title string, rows []advice.Row, label func(float64) string, y func(advice.Row) stats.Estimate) chart.Drawing {
	var lines []chart.Line
	for _, own := range groupBy(rows, func(row advice.Row) matrix.Contender { return row.Contender }) {
		line := chart.Line{Name: r.labels[own[0].Contender], Class: r.class(own[0].Contender)}
		for _, row := range own {
			line.Points = append(line.Points, chart.Point{X: float64(max(row.Size, 1)), Estimate: y(row)})
		}
		lines = append(lines, line)
	}
	return chart.Lines(title, func(x float64) string { return sizeName(matrix.Size(x)) }, label, lines)
}

func (r *report) timeChart(title string, rows []advice.Row) chart.Drawing {
	return r.lineChart(title, rows, func(ns float64) string { return render.Terse(render.Duration(ns)) },
		func(row advice.Row) stats.Estimate { return *row.Ns })
}

// ratioChart leaves out the floor, which would press the rest into one line.
func (r *report) ratioChart(b advice.Baseline, rows []advice.Row) chart.Drawing {
	rows = filter(rows, func(row advice.Row) bool {
		return row.Strategy == b.Strategy || row.Versus.Time != nil && row.Strategy != matrix.Floor
	})
	return r.lineChart("Time relative to "+b.String(), rows, func(v float64) string { return figure(v) + "×" },
		func(row advice.Row) stats.Estimate { return relative(row.Versus.Time) })
}

// figures adds the Markdown's charts to files, and returns the blocks that show them.
// They are made to be shown alone, so each says where its numbers are from.
func (r *report) figures(files map[string]string) (doc render.Doc) {
	if len(r.Picks) == 0 {
		return nil
	}
	add := func(file, title, caption string, columns int, drawings ...chart.Drawing) {
		files[file] = r.signed(chart.File(title, caption+"\n"+r.origin(), columns, drawings...))
		doc = append(doc, render.Figure{Title: title, File: file})
	}
	p := r.Picks[0]
	gaps := filter(slices.Concat(p.Standings, p.Others), func(g advice.Gap) bool {
		return slices.ContainsFunc(p.Cells(), func(c matrix.Cell) bool { return r.Ranked(c, g.Contender) })
	})
	add("ranking.svg", fmt.Sprintf("Time on %s against %s, by codec and strategy", p.Path, p.Against()),
		"Shorter is better; bold is the answer. With 95% intervals. "+r.weighing(), 1, r.rankingChart(p.Choice, gaps, 860))

	var panels []chart.Drawing
	for _, rows := range groupBy(r.Against(r.Baseline, r.Codec), func(row advice.Row) string { return sweepName(row.Cell) }) {
		if len(panels) < 4 && rows[0].Size != rows[len(rows)-1].Size {
			panels = append(panels, r.timeChart(sweepName(rows[0].Cell), rows))
		}
	}
	if panels != nil {
		add("time.svg", "Time against size"+underCodec(r.Codec), "Medians with 95% intervals, on log axes.", 2, panels...)
	}
	return doc
}
