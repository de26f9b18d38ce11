// Package chart draws line charts, bar charts and flame graphs as SVG. A
// drawing takes its colours from classes, so that one style sheet serves a page
// and a file, in light and dark.
package chart

import (
	_ "embed"
	"fmt"
	"html"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// CSS styles every drawing. A page that holds drawings must include it.
//
//go:embed chart.css
var CSS string

// A Drawing is a finished chart, whose text is escaped.
type Drawing struct {
	title         string
	width, height float64
	fluid         bool // it fills any width without scaling its text
	body          string
}

// Inline returns the drawing as an element of an HTML page.
func (d Drawing) Inline() string {
	size := fmt.Sprintf(`role="img" viewBox="0 0 %g %g"`, d.width, d.height)
	if d.fluid {
		size = fmt.Sprintf(`role="group" width="100%%" height="%g"`, d.height)
	}
	return fmt.Sprintf(`<svg class="chart" %s aria-label="%s">%s</svg>`, size, html.EscapeString(d.title), d.body)
}

// File returns an SVG document with the drawings in columns, between a title
// and a caption. It has its own background, since a page may be dark when the
// viewer's system is light.
func File(title, caption string, columns int, drawings ...Drawing) string {
	const margin, heading = 20, 52
	var body canvas
	width, y, rowHeight := 0.0, float64(heading), 0.0
	for i, d := range drawings {
		if i%columns == 0 {
			y, rowHeight = y+rowHeight, 0
		}
		x := margin + float64(i%columns)*(d.width+margin)
		body.printf(`<svg x="%g" y="%g" width="%g" height="%g">%s</svg>`+"\n", x, y, d.width, d.height, d.body)
		width, rowHeight = max(width, x+d.width+margin), max(rowHeight, d.height+margin/2)
	}
	y += rowHeight
	for line := range strings.Lines(caption) {
		y += 16
		body.text(margin, y-6, "faint", clip(strings.TrimSpace(line), width-margin))
	}
	height := y + margin/2

	var c canvas
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g">`, width, height)
	c.printf("\n<title>%s</title>\n<style>\n%s</style>\n", html.EscapeString(title), CSS)
	c.printf(`<rect class="paper" x=".5" y=".5" width="%g" height="%g" rx="8"/>`, width-1, height-1)
	c.text(margin, 32, "title", clip(title, (width-2*margin)*0.8))
	c.printf("\n%s\n</svg>\n", body.String())
	return render.Lines(c.String()) // XML cannot hold control characters
}

type canvas struct{ strings.Builder }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) text(x, y float64, class, text string) {
	if class != "" {
		class = ` class="` + class + `"`
	}
	if text != "" {
		c.printf(`<text x="%g" y="%g"%s>%s</text>`, px(x), px(y), class, html.EscapeString(text))
	}
}

// px rounds a coordinate, which keeps a page of many charts small.
func px(v float64) float64 { return math.Round(v*10) / 10 }

// charWidth is generous for the fonts that CSS names: a file cannot measure text.
const charWidth = 6.6

func textWidth(s string) float64 { return charWidth * float64(utf8.RuneCountInString(s)) }

func clip(s string, width float64) string {
	if textWidth(s) <= width {
		return s
	}
	return string([]rune(s)[:max(0, int(width/charWidth)-1)]) + "…"
}

func hasInterval(e stats.Estimate) bool { return e.Bounded() && e.Low < e.High }

// capped leaves open the end of an interval that runs off the chart, lest it be
// read as the true end.
func capped(inView bool, serif string) string {
	if inView {
		return serif
	}
	return ""
}
