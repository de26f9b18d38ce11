package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// sizeName is a size's own name if that is short, and otherwise close to it.
func sizeName(s matrix.Size) string {
	if name := s.String(); len(name) <= len("100KB") {
		return name
	}
	return render.Terse(render.Bytes(float64(s)))
}

// roughPercent has a decimal only under 10%.
func roughPercent(share float64) string {
	if size := math.Abs(share); size < 0.0995 || size > 9999 {
		return render.Percent(share)
	}
	return render.Count(100*share) + "%"
}

// smallPercent keeps the digits of a share however small it is.
func smallPercent(share float64) string { return render.Terse(render.Digits(100*share)) + "%" }

// spread writes an interval as benchstat does: its longer arm, relative to the value.
func spread(e stats.Estimate) string {
	switch {
	case !e.Bounded():
		return "±∞"
	case e.Value == 0:
		return ""
	}
	return fmt.Sprintf("±%.0f%%", 100*max(e.High-e.Value, e.Value-e.Low)/e.Value)
}

func timeAndSpread(ns stats.Estimate) string { return render.Duration(ns.Value) + " " + spread(ns) }

// judged writes a difference with its interval, and says so if it is not one.
func judged(d *advice.Difference) string {
	if d.Untested() {
		return render.Change(d.Delta) + ", untested"
	}
	finding := d.Finding()
	if d.Verdict.Decided() {
		finding = render.Change(d.Delta)
	}
	return fmt.Sprintf("%s [%s, %s]", finding, render.Change(d.Low), render.Change(d.High))
}

// margin writes a change with the longer arm of its interval.
func margin(d *advice.Difference) string { return render.Signed(roughPercent(d.Delta)) + arm(d) }

// shareSaved is [margin] for a fall in time.
func shareSaved(d *advice.Difference) string { return roughPercent(-d.Delta) + arm(d) }

func arm(d *advice.Difference) string {
	if d.Untested() {
		return ""
	}
	return " ±" + roughPercent(max(d.High-d.Delta, d.Delta-d.Low))
}

func payloadAt(c matrix.Cell) string   { return fmt.Sprintf("%s at %s", c.Shape, sizeName(c.Size)) }
func payloadName(c matrix.Cell) string { return fmt.Sprintf("%s %s", c.Shape, sizeName(c.Size)) }
func cellName(c matrix.Cell) string    { return fmt.Sprintf("%s on %s", payloadName(c), c.Path) }

// cellsInBrief names cells as in "file and list at 1KB and 1MB; raw at 1KB on ws",
// leaving out a path that goes without saying.
func cellsInBrief(cells []matrix.Cell, understood matrix.Path) string {
	const most = 3
	at := func(sizes []matrix.Cell) string {
		text := " at " + render.Join(lists.Map(sizes, func(c matrix.Cell) string { return sizeName(c.Size) }), 5)
		if sizes[0].Path != understood {
			text += " on " + string(sizes[0].Path)
		}
		return text
	}
	sweeps := lists.Group(cells, func(c matrix.Cell) sweep { return sweep{c.Path, c.Shape} })
	parts := lists.Map(lists.Group(sweeps, at), func(alike [][]matrix.Cell) string {
		return render.Join(lists.Map(alike, func(sizes []matrix.Cell) string { return string(sizes[0].Shape) }), 4) + at(alike[0])
	})
	if len(parts) > most {
		parts = append(parts[:most], "and more")
	}
	return strings.Join(parts, "; ")
}

func toneOf(d *advice.Difference) render.Tone {
	return map[stats.Verdict]render.Tone{stats.Better: render.Good, stats.Worse: render.Bad}[d.Verdict]
}

// A spot is where an item goes in a pivot table.
type spot struct {
	row    []string // a value for each key
	column string
}

// pivot lays out items in the order that they come.
func pivot[T any](title, note string, keys []string, items []T, place func(T) (spot, render.Field)) render.Table {
	t := render.Table{Title: title, Note: note, Head: keys, Keys: len(keys)}
	for _, item := range items {
		s, f := place(item)
		t.Put(s.row, s.column, f)
	}
	return t
}

// doubt marks a change that was not shown to be one.
func doubt(d *advice.Difference) string {
	return map[stats.Verdict]string{stats.Same: "~", stats.Unsure: "?"}[d.Verdict]
}
