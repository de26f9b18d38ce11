package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// class returns the look of a strategy, which is the same in every chart.
func (r *report) class(strategy string) string {
	if (matrix.Contender{Strategy: strategy}).IsReference() {
		return strategy
	}
	names := catalog.Builtin.Axes().Strategies
	for _, c := range r.Results.Contenders {
		if !c.IsReference() && !slices.Contains(names, c.Strategy) {
			names = append(names, c.Strategy)
		}
	}
	return chart.Class(slices.Index(names, strategy))
}

func (r *report) rankingChart(ranking *advice.Ranking, width float64) chart.Drawing {
	bars := chart.Bars{Title: "Mean time a reply on " + string(ranking.Path), Width: width}
	for _, alike := range lists.Group(ranking.Standings, func(s advice.Standing) string { return s.Codec }) {
		bars.Groups = append(bars.Groups, chart.Group{Name: alike[0].Codec, Bars: lists.Map(alike, func(s advice.Standing) chart.Bar {
			label := render.Duration(s.Ns.Value)
			if s.Outside() {
				label += fmt.Sprintf(", %d skipped", r.skipped(s.Contender))
			}
			return chart.Bar{
				Name: s.Strategy, Class: r.class(s.Strategy), Label: label, Strong: s.Wins(),
				Value: s.Ns.Value, Low: s.Ns.Low, High: s.Ns.High,
			}
		})})
	}
	if len(bars.Groups) == 1 {
		bars.Groups[0].Name = ""
	}
	return bars.Draw()
}

// sweepChart draws a line for each contender in rows that has a point.
func (r *report) sweepChart(title string, rows []advice.Row, label func(float64) string, point func(advice.Row) *stats.Estimate) *chart.Drawing {
	lines := chart.Lines{Title: title, YLabel: label, XLabel: func(x float64) string { return sizeName(matrix.Size(x)) }}
	rows = lists.Filter(rows, func(row advice.Row) bool { return row.Size > 0 && point(row) != nil })
	slices.SortStableFunc(rows, func(a, b advice.Row) int { return advice.CompareContenders(a.Contender, b.Contender) })
	for _, own := range lists.Group(rows, func(row advice.Row) matrix.Contender { return row.Contender }) {
		lines.Series = append(lines.Series, chart.Series{
			Name: columnName(own[0]), Class: r.class(own[0].Strategy),
			Points: lists.Map(own, func(row advice.Row) chart.Point {
				e := point(row)
				return chart.Point{X: float64(row.Size), Y: e.Value, Low: e.Low, High: e.High}
			}),
		})
	}
	if lines.Series == nil {
		return nil
	}
	return new(lines.Draw())
}

func (r *report) timeChart(title string, rows []advice.Row) *chart.Drawing {
	return r.sweepChart(title, rows, func(ns float64) string { return render.Terse(render.Duration(ns)) },
		func(row advice.Row) *stats.Estimate { return &row.Ns })
}

// ratioChart leaves out the floor, which would press the rest into one line.
func (r *report) ratioChart(b advice.Baseline, rows []advice.Row) *chart.Drawing {
	return r.sweepChart("Time relative to "+b.String(), rows, func(v float64) string { return render.Terse(render.Digits(v)) + "×" },
		func(row advice.Row) *stats.Estimate {
			switch {
			case row.Versus != nil && row.Strategy != matrix.Floor:
				d := row.Versus.Time
				return &stats.Estimate{Value: max(1+d.Delta, 1e-9), Low: 1 + d.Low, High: 1 + d.High}
			case row.Strategy == b.Strategy:
				return &stats.Estimate{Value: 1, Low: math.Inf(-1), High: math.Inf(1)}
			}
			return nil
		})
}

// A sweep is one shape on one path, at every size.
type sweep struct {
	path  matrix.Path
	shape matrix.Shape
}

func sweepOf(row advice.Row) sweep { return sweep{row.Path, row.Shape} }

// A figure is a chart in a file of its own.
type figure struct {
	file, title string
	svg         []byte
}

// figures are made to be shown alone, so each says where its numbers are from.
func (r *report) figures() []figure {
	i := slices.IndexFunc(r.Answers, func(a advice.Answer) bool { return a.Ranking != nil })
	if i < 0 {
		return nil
	}
	ranking, codec := r.Answers[i].Ranking, r.Brief.Codec
	source := render.Text(fmt.Sprintf("acp-bench run %s on %s", r.run.ID, r.machine()))
	draw := func(file, title, caption string, columns int, drawings ...chart.Drawing) figure {
		return figure{file, title, []byte(render.Lines(string(chart.File(title, caption+"\n"+source, columns, drawings...))))}
	}
	figures := []figure{draw("ranking.svg", fmt.Sprintf("Mean time a reply on the %s path, by codec and strategy", ranking.Path),
		fmt.Sprintf("Shorter is better; bold is unbeaten. Over the %s mix of %s, with 95%% intervals.", r.MixSource, render.Plural(len(ranking.Shares), "cell")),
		1, r.rankingChart(ranking, 720))}

	var panels []chart.Drawing
	for _, rows := range lists.Group(r.under(codec), sweepOf) {
		if len(panels) == 4 || rows[0].Size == rows[len(rows)-1].Size {
			continue
		}
		if d := r.timeChart(fmt.Sprintf("%s on %s", rows[0].Shape, rows[0].Path), rows); d != nil {
			panels = append(panels, *d)
		}
	}
	if panels != nil {
		figures = append(figures, draw("time.svg", "Time against size under "+codec, "Medians with 95% intervals, on log axes.", 2, panels...))
	}
	return figures
}

func flameChart(p record.Profile) *chart.Drawing {
	if p.Flame == nil || p.Flame.Samples <= 0 {
		return nil
	}
	return new(chart.Flame("Flame graph of "+profileName(p), p.Flame, chart.ByStage))
}

// FlameSVG returns a profile's flame graph as an SVG file, or nil if the
// profile has no samples.
func FlameSVG(p record.Profile) []byte {
	flame := flameChart(p)
	if flame == nil {
		return nil
	}
	caption := fmt.Sprintf("Callers above callees; width is the share of %s.", render.Plural(p.Flame.Samples, "CPU sample"))
	return []byte(render.Lines(string(chart.File(profileName(p), caption, 1, chart.StageKey(), *flame))))
}
