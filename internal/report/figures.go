package report

import (
	"fmt"
	"math"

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

var (
	doubts = map[stats.Verdict]string{stats.Same: " ~", stats.Unsure: " ?"}
	tones  = map[stats.Verdict]render.Tone{stats.Better: render.Good, stats.Worse: render.Bad}
)

const doubtsNote = "~ is a tie, and ? is too noisy to tell."

// judged is [margin] as a field, which is a dash for no difference.
func judged(d *advice.Difference) render.Field {
	if d == nil {
		return render.Field{Text: "-"}
	}
	return render.Field{Text: margin(d), Tone: tones[d.Verdict]}
}

func signedDuration(ns float64) string { return render.Signed(render.Duration(ns)) }

// cores writes a use of CPU.
func cores(n float64) string {
	if n >= 1 {
		return figure(n) + " cores"
	}
	return figure(100*n) + "% of a core"
}
