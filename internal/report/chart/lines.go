package chart

import (
	"fmt"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Line has points in order of X, all above zero.
type Line struct {
	Name   string
	Class  string // from CSS
	Points []Point
}

// A Point is a figure at some X.
type Point struct {
	X float64
	stats.Estimate
}

// Class returns the look of the ith contender. There are ten, and then they repeat.
func Class(i int) string { return fmt.Sprintf("s%d", max(i, 0)%10) }

// markers are paths around the current point, so that colour is never the only
// way to tell two lines apart.
var markers = map[string]string{
	"s0":        "m-3.2 -3.2h6.4v6.4h-6.4z",
	"s1":        "m0 -4.4l4.2 7.4h-8.4z",
	"s2":        "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0 -7.2 0",
	"s3":        "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z",
	"s4":        "m0 4.4l4.2 -7.4h-8.4z",
	"s5":        "m4.4 0l-7.4 4.2v-8.4z",
	"s6":        "m-4.4 0l7.4 4.2v-8.4z",
	"s7":        "m-4.2 -1.2h3v-3h2.4v3h3v2.4h-3v3h-2.4v-3h-3z",
	"s8":        "m-3.8 -3.8h7.6l-7.6 7.6h7.6z",
	"s9":        "m-3.8 -3.8v7.6l7.6 -7.6v7.6z",
	"unchecked": "m-4 -.8h8v1.6h-8z",
	"spliced":   "m-.8 -4h1.6v8h-1.6z",
	"floor":     "m-1.5 -1.5h3v3h-3z",
}

// Lines draws a chart with logarithmic axes, and a key below. There must be at least one point.
func Lines(title string, xLabel, yLabel func(float64) string, lines []Line) Drawing {
	const width, left, right, top, bottom = 420, 52, 412, 30, 246
	var xs, ys []float64
	for _, s := range lines {
		for _, p := range s.Points {
			xs, ys = append(xs, p.X), append(ys, p.Value)
			if hasInterval(p.Estimate) {
				// One wild interval may not squeeze the lines.
				ys = append(ys, max(p.Low, p.Value/2), min(p.High, 2*p.Value))
			}
		}
	}
	slices.Sort(xs)
	xs = slices.Compact(xs)
	x := logScale{xs[0], xs[len(xs)-1], left + 18, right - 18}
	y := logScale{slices.Min(ys) / 1.15, slices.Max(ys) * 1.15, bottom, top}

	var c, grid canvas
	c.text(0, 14, "strong", clip(title, width))
	for _, v := range y.ticks() {
		grid.printf("M%d %gH%d", left, y.at(v), right)
		c.text(left-6, y.at(v)+4, "tick end", yLabel(v))
	}
	free := 0.0 // where the last label ended
	for _, v := range xs {
		grid.printf("M%g %dV%d", x.at(v), top, bottom)
		if half := textWidth(xLabel(v)) / 2; x.at(v)-half > free {
			c.text(x.at(v), bottom+16, "tick mid", xLabel(v))
			free = x.at(v) + half + 4
		}
	}
	c.printf(`<path class="grid" d="%s"/>`, &grid)

	keyX, keyY := 0.0, float64(bottom+38)
	for _, s := range lines {
		name := clip(s.Name, 380)
		if keyX+19+textWidth(name) > width {
			keyX, keyY = 0, keyY+18
		}
		var line, ranges, marks canvas
		for i, p := range s.Points {
			atX, atY := x.at(p.X), y.at(p.Value)
			line.printf("%c%g %g", "ML"[min(i, 1)], atX, atY)
			marks.printf("M%g %g%s", atX, atY, markers[s.Class])
			if hasInterval(p.Estimate) {
				const serif = "h-3h6h-3"
				ranges.printf("M%g %g%sV%g%s", atX, y.at(p.Low), capped(p.Low >= y.low, serif), y.at(p.High), capped(p.High <= y.high, serif))
			}
		}
		// The key has a piece of the same line, with its marker.
		line.printf("M%g %gh16", px(keyX), keyY-4)
		marks.printf("M%g %g%s", px(keyX+8), keyY-4, markers[s.Class])
		c.printf(`<g class="%s"><path class="line" d="%s"/><path class="range" d="%s"/><path class="mark" d="%s"/></g>`, s.Class, &line, &ranges, &marks)
		c.text(keyX+19, keyY, "", name)
		keyX += 19 + textWidth(name) + 12
	}
	return Drawing{title: title, width: width, height: keyY + 8, body: c.String()}
}

// A logScale maps values from low to high onto coordinates from start to end.
type logScale struct{ low, high, start, end float64 }

// at holds a value to the scale's range, so a wide interval ends at the edge.
func (s logScale) at(v float64) float64 {
	if s.low == s.high {
		return px((s.start + s.end) / 2)
	}
	v = min(max(v, s.low), s.high)
	return px(s.start + (s.end-s.start)*math.Log(v/s.low)/math.Log(s.high/s.low))
}

// ticks returns round values in range: the sparsest set that has three.
func (s logScale) ticks() []float64 {
	var ticks []float64
	for _, steps := range [][]float64{{1}, {1, 2, 5}, {1, 1.5, 2, 3, 5, 7}, {1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9}} {
		ticks = nil
		for power := int(math.Floor(math.Log10(s.low))); math.Pow10(power) <= s.high; power++ {
			for _, step := range steps {
				if v := step * math.Pow10(power); v >= s.low && v <= s.high {
					ticks = append(ticks, v)
				}
			}
		}
		if len(ticks) >= 3 {
			break
		}
	}
	return ticks
}
