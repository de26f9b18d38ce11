package chart

import "github.com/acp-bench/acp-bench/internal/stats"

// A Bar is a figure, drawn from zero.
type Bar struct {
	stats.Estimate
	Group       string // shared by neighbours, and written once for them
	Name, Class string
	Label       string // after the bar
	Strong      bool
}

// Bars draws horizontal bars, of which some must be longer than zero.
func Bars(title string, width float64, bars []Bar) Drawing {
	const row, gap, widestName = 18, 10, 110
	var groupWidth, nameWidth, labelWidth, longest, reach float64
	for _, bar := range bars {
		if bar.Group != "" {
			groupWidth = max(groupWidth, textWidth(clip(bar.Group, widestName))+10)
		}
		nameWidth = max(nameWidth, textWidth(clip(bar.Name, widestName))+10)
		labelWidth = max(labelWidth, textWidth(bar.Label)+24)
		if longest = max(longest, bar.Value); hasInterval(bar.Estimate) {
			reach = max(reach, bar.High)
		}
	}
	// One wild interval may not squeeze the bars.
	limit := min(max(longest, reach), 1.25*longest)
	left := px(groupWidth + nameWidth)
	at := func(v float64) float64 { return px(left + min(max(v, 0), limit)/limit*(width-left-labelWidth)) }

	var c canvas
	y := 0.0
	for i, bar := range bars {
		if i > 0 && bar.Group == bars[i-1].Group {
			bar.Group = ""
		} else if i > 0 {
			y += gap
			c.printf(`<path class="grid" d="M0 %gH%g"/>`, y-gap/2, width)
		}
		weight, end := "", at(bar.Value)
		if bar.Strong {
			weight = "strong"
		}
		c.text(0, y+13, "faint", clip(bar.Group, widestName))
		c.text(groupWidth, y+13, weight, clip(bar.Name, widestName))
		c.printf(`<rect class="bar %s" x="%g" y="%g" width="%g" height="12" rx="2"/>`, bar.Class, left, y+3, px(max(end-left, 1)))
		if hasInterval(bar.Estimate) {
			const serif = "v-3v6v-3"
			c.printf(`<path class="whisker" d="M%g %g%sH%g%s"/>`, at(bar.Low), y+9, serif, at(bar.High), capped(bar.High <= limit, serif))
			end = max(end, at(bar.High))
		}
		c.text(end+6, y+13, weight, bar.Label)
		y += row
	}
	return Drawing{title: title, width: width, height: y, body: c.String()}
}
