package chart

// Bars is a chart of horizontal bars from zero, in named groups.
type Bars struct {
	Title  string
	Width  float64
	Groups []Group
}

// A Group is the bars under one name.
type Group struct {
	Name string
	Bars []Bar
}

// A Bar has an interval if Low and High are finite.
type Bar struct {
	Name, Class      string
	Value, Low, High float64
	Label            string // after the bar
	Strong           bool
}

// Draw draws the chart. Some bar must be longer than zero.
func (b Bars) Draw() Drawing {
	const row, gap, widestName = 18, 10, 110
	var groupWidth, nameWidth, labelWidth, longest, reach float64
	for _, g := range b.Groups {
		if g.Name != "" {
			groupWidth = max(groupWidth, textWidth(clip(g.Name, widestName))+10)
		}
		for _, bar := range g.Bars {
			nameWidth = max(nameWidth, textWidth(clip(bar.Name, widestName))+10)
			labelWidth = max(labelWidth, textWidth(bar.Label)+12)
			if longest = max(longest, bar.Value); bounded(bar.Low, bar.High) {
				reach = max(reach, bar.High)
			}
		}
	}
	// One wild interval may not squeeze the bars.
	limit := min(max(longest, reach), 1.25*longest)
	left := px(groupWidth + nameWidth)
	at := func(v float64) float64 { return px(left + min(max(v, 0), limit)/limit*(b.Width-left-labelWidth)) }

	var c canvas
	y := 0.0
	for i, g := range b.Groups {
		if i > 0 {
			c.printf(`<path class="grid" d="M0 %gH%g"/>`, y-gap/2, b.Width)
		}
		c.text(0, y+13, "faint", clip(g.Name, widestName))
		for _, bar := range g.Bars {
			weight, end := "", at(bar.Value)
			if bar.Strong {
				weight = "strong"
			}
			c.text(groupWidth, y+13, weight, clip(bar.Name, widestName))
			c.printf(`<rect class="bar %s" x="%g" y="%g" width="%g" height="12" rx="2"/>`, bar.Class, left, y+3, px(max(end-left, 1)))
			if bounded(bar.Low, bar.High) {
				const serif = "v-3v6v-3"
				c.printf(`<path class="whisker" d="M%g %g%sH%g%s"/>`, at(bar.Low), y+9, serif, at(bar.High), capped(bar.High <= limit, serif))
				end = max(end, at(bar.High))
			}
			c.text(end+6, y+13, weight, bar.Label)
			y += row
		}
		y += gap
	}
	return Drawing{title: b.Title, width: b.Width, height: y - gap, body: c.String()}
}
