package chart

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func TestLogScale(t *testing.T) {
	s := logScale{10, 1000, 200, 0}
	assert.Equal(t, []float64{200, 100, 0, 0}, []float64{s.at(10), s.at(100), s.at(1000), s.at(1e9)})
	assert.Equal(t, []float64{10, 100, 1000}, s.ticks())
	assert.Equal(t, []float64{0.5, 1, 2}, logScale{low: 0.4, high: 2.5}.ticks())
}

func TestIntervalOffTheChartIsLeftOpen(t *testing.T) {
	for high, serifs := range map[float64]int{11: 2, 1000: 1} {
		label := func(v float64) string { return fmt.Sprint(v) }
		e := stats.Estimate{Value: 10, Low: 9, High: high}
		lines := Lines("", label, label, []Line{{Points: []Point{{1, e}}}})
		assert.Equal(t, serifs, strings.Count(lines.Inline(), "h-3h6h-3"))
		bars := Bars("", 400, []Bar{{Estimate: e}})
		assert.Equal(t, serifs, strings.Count(bars.Inline(), "v-3v6v-3"))
	}
}

func TestFlameDropsThinFramesButKeepsTheirRoom(t *testing.T) {
	root := &record.Frame{Samples: 10000, Stage: "check"}
	for range 5000 {
		root.Children = append(root.Children, &record.Frame{Name: "thin", Samples: 1})
	}
	root.Children = append(root.Children, &record.Frame{Name: "wide", Samples: 2500})
	svg := Flame("", root, ByStage).Inline()
	assert.NotContains(t, svg, "thin")
	assert.Contains(t, svg, `class="frame stage-check" x="50.00%" y="18" width="25.00%"`)
}

func TestWithoutPath(t *testing.T) {
	assert.Equal(t, "peer.(*Conn).send", withoutPath("example.com/a/peer.(*Conn).send"))
	assert.Equal(t, "json.f[example.com/b.T]", withoutPath("encoding/json.f[example.com/b.T]"))
}
