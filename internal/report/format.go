package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// percent has a decimal only under 10%.
func percent(share float64) string {
	if math.Abs(share) < 0.0995 || math.IsInf(share, 0) {
		return render.Percent(share)
	}
	return render.Count(100*share) + "%"
}

// figure keeps three digits of a number, however small it is.
func figure(v float64) string {
	if v >= 1000 {
		return render.Count(v)
	}
	return render.Terse(render.Digits(v))
}

// From a change of so much, a factor reads better than a percentage.
const manyTimes = 9

// change writes a relative change with its sign, or as a factor.
func change(delta float64) string {
	if delta >= manyTimes && !math.IsInf(delta, 0) {
		return figure(1+delta) + "×"
	}
	return render.Signed(percent(delta))
}

// than says how a time compares with a rival's.
func than(d *advice.Difference, rival string) string {
	text := percent(-d.Delta) + " less time than " + rival
	switch {
	case d.Verdict == stats.Same:
		return "the same time as " + rival
	case d.Delta >= manyTimes:
		text = figure(1+d.Delta) + " times the time of " + rival
	case d.Delta > 0:
		text = percent(d.Delta) + " more time than " + rival
	}
	if d.Verdict == stats.Unsure {
		text += ", which may be noise"
	}
	return text
}

// lopsided reports whether one arm of an interval would not stand for both.
func lopsided(value, low, high float64) bool {
	return max(high-value, value-low) > 1.25*min(high-value, value-low)
}

// estimate writes a figure with its interval, if it has one.
func estimate(e *stats.Estimate, format func(float64) string) string {
	switch {
	case e == nil:
		return "-"
	case !e.Bounded() || e.Low == e.High:
		return format(e.Value)
	case lopsided(e.Value, e.Low, e.High):
		return fmt.Sprintf("%s [%s, %s]", format(e.Value), format(e.Low), format(e.High))
	}
	return format(e.Value) + " ±" + percent(max(e.High-e.Value, e.Value-e.Low)/e.Value)
}

// margin writes a change with its interval, and marks one that was not shown to be real.
func margin(d *advice.Difference) string {
	interval := " ±" + percent(max(d.High-d.Delta, d.Delta-d.Low))
	switch {
	case d.Untested():
		interval = ""
	case lopsided(d.Delta, d.Low, d.High) || d.Delta >= manyTimes:
		interval = fmt.Sprintf(" [%s, %s]", change(d.Low), change(d.High))
	}
	return change(d.Delta) + interval + doubts[d.Verdict]
}

var doubts = map[stats.Verdict]string{stats.Same: " ~", stats.Unsure: " ?"}

const doubtsNote = "~ is a tie, and ? is too noisy to tell."

// judged is [margin] as a field, which is a dash for no difference.
func judged(d *advice.Difference) render.Field {
	if d == nil {
		return render.Field{Text: "-"}
	}
	return render.Field{Text: margin(d), Tone: map[stats.Verdict]render.Tone{stats.Better: render.Good, stats.Worse: render.Bad}[d.Verdict]}
}

func signedDuration(ns float64) string { return render.Signed(render.Duration(ns)) }

// cores writes a use of CPU.
func cores(n float64) string {
	if n >= 1 {
		return figure(n) + " cores"
	}
	return figure(100*n) + "% of a core"
}

// sizeName is a size's own name if that is short, and otherwise close to it.
func sizeName(s matrix.Size) string {
	if name := s.String(); len(name) <= len("100KB") {
		return name
	}
	return render.Terse(render.Bytes(float64(s)))
}

// sizeRange names the least and the greatest size of some cells.
func sizeRange(cells []matrix.Cell) string {
	bySize := func(a, b matrix.Cell) int { return int(a.Size - b.Size) }
	ends := []string{sizeName(slices.MinFunc(cells, bySize).Size), sizeName(slices.MaxFunc(cells, bySize).Size)}
	return strings.Join(slices.Compact(ends), "-")
}

func payloadName(c matrix.Cell) string { return fmt.Sprintf("%s at %s", c.Shape, sizeName(c.Size)) }
func sweepName(c matrix.Cell) string   { return fmt.Sprintf("%s on %s", c.Shape, c.Path) }
func cellName(c matrix.Cell) string    { return fmt.Sprintf("%s on %s", payloadName(c), c.Path) }

// payloadNames names cells as in "file and list at 1KB and 1MB; raw at 1KB".
func payloadNames(cells []matrix.Cell) string {
	sizes := func(sweep []matrix.Cell) string {
		return " at " + join(sweep, func(c matrix.Cell) string { return sizeName(c.Size) })
	}
	var parts []string
	for _, alike := range groupBy(groupBy(cells, func(c matrix.Cell) matrix.Shape { return c.Shape }), sizes) {
		parts = append(parts, join(alike, func(sweep []matrix.Cell) string { return string(sweep[0].Shape) })+sizes(alike[0]))
	}
	if len(parts) > 3 {
		parts = append(parts[:3], "and more")
	}
	return strings.Join(parts, "; ")
}

// names returns those of the items, each once.
func names[T any](items []T, name func(T) string) (all []string) {
	for _, same := range groupBy(items, name) {
		all = append(all, name(same[0]))
	}
	return all
}

// join names the items in prose, and counts those past the sixth.
func join[T any](items []T, name func(T) string) string { return render.Join(names(items, name), 6) }

// strategies names contenders whose codec goes without saying.
func strategies(all []matrix.Contender) string {
	return join(all, func(c matrix.Contender) string { return c.Strategy })
}

// beside names c, without its codec if that is the other's.
func beside(other, c matrix.Contender) string {
	if c.Codec == other.Codec {
		return c.Strategy
	}
	return c.String()
}

func faint(texts ...string) render.Paragraph {
	return render.Paragraph{Text: strings.TrimSpace(strings.Join(texts, " ")), Tone: render.Faint}
}

// prose is sentences in the order of reading.
type prose []string

func (p *prose) say(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p prose) String() string { return strings.Join(p, " ") }

// groupBy divides items by key, in the order that the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		i, ok := index[key(item)]
		if !ok {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// filter returns the items to keep, or nil if there are none.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
