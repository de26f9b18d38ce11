// Package compare judges one set of benchmark results against another, and
// writes the outcome as text, Markdown or JSON.
package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Result is a whole comparison of old with new.
type Result struct {
	Old         string          `json:"old"` // what was compared, as the user named it
	New         string          `json:"new"`
	Threshold   stats.Threshold `json:"threshold"`
	Comparisons []Comparison    `json:"comparisons"`
	OnlyOld     []string        `json:"only_old,omitempty"`
	OnlyNew     []string        `json:"only_new,omitempty"`
	Failures    []string        `json:"failures,omitempty"` // any one of these fails the comparison
	Notes       []string        `json:"notes,omitempty"`    // advice, and what was left out on purpose
	Warnings    []string        `json:"warnings,omitempty"` // reasons to doubt the result
	// Provisional says who was timed in spite of known failures.
	Provisional []string `json:"provisional,omitempty"`
	// Gate marks a result whose question is whether everything is cleared.
	Gate bool `json:"-"`
}

// A Comparison is one benchmark in one unit, judged.
type Comparison struct {
	Measure
	stats.Result
}

// MarshalJSON writes null for a figure that is infinite.
func (c Comparison) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name       string        `json:"name"`
		Package    string        `json:"package,omitempty"`
		Unit       string        `json:"unit"`
		Old        *float64      `json:"old"`
		New        *float64      `json:"new"`
		Delta      *float64      `json:"delta"`
		Low        *float64      `json:"low"`
		High       *float64      `json:"high"`
		Confidence float64       `json:"confidence"`
		P          float64       `json:"p"`
		Adjusted   float64       `json:"p_adjusted"`
		N          int           `json:"n"`
		Need       int           `json:"n_needed,omitempty"`
		Verdict    stats.Verdict `json:"verdict"`
		Cleared    bool          `json:"cleared"`
	}{
		c.Name, c.Package, c.Unit,
		stats.Finite(c.Old), stats.Finite(c.New), stats.Finite(c.Delta), stats.Finite(c.Low), stats.Finite(c.High),
		c.Confidence, c.P, c.Adjusted, c.N, c.Need, c.Verdict, c.Cleared,
	})
}

// A mean is the geometric mean of the changes in one unit.
type mean struct {
	Unit  string  `json:"unit"`
	Delta float64 `json:"delta"`
	Count int     `json:"count"`
}

// means covers the benchmarks that both sides have and whose medians are above zero.
func (r *Result) means() []mean {
	var means []mean
	for _, c := range r.Comparisons {
		if c.Old <= 0 || c.New <= 0 || stats.Finite(math.Log1p(c.Delta)) == nil {
			continue
		}
		i := slices.IndexFunc(means, func(m mean) bool { return m.Unit == c.Unit })
		if i < 0 {
			i, means = len(means), append(means, mean{Unit: c.Unit})
		}
		means[i].Delta += math.Log1p(c.Delta)
		means[i].Count++
	}
	for i, m := range means {
		means[i].Delta = math.Expm1(m.Delta / float64(m.Count))
	}
	return slices.DeleteFunc(means, func(m mean) bool { return m.Count < 2 })
}

func (r *Result) with(verdict stats.Verdict) []Comparison {
	return lists.Filter(r.Comparisons, func(c Comparison) bool { return c.Verdict == verdict })
}

// doubts returns the unsure comparisons that a strict judge holds against the
// change. To a gate, one that is cleared is as good as the same.
func (r *Result) doubts() []Comparison {
	return lists.Filter(r.with(stats.Unsure), func(c Comparison) bool { return !r.Gate || !c.Cleared })
}

// Fault says in one line why the comparison fails, or returns "" if it passes.
// If strict, an unsure verdict fails it too, unless a gate has cleared it.
func (r *Result) Fault(strict bool) string {
	faults := []string{render.First(r.Failures), firstOf(r.with(stats.Worse))}
	if strict {
		faults = append(faults, firstOf(r.doubts()))
	}
	return strings.Join(slices.DeleteFunc(faults, func(f string) bool { return f == "" }), "; ")
}

// firstOf gives the first verdict in words, and counts the rest.
func firstOf(comparisons []Comparison) string {
	return render.First(lists.Map(comparisons, func(c Comparison) string {
		return fmt.Sprintf("%s is %s in %s", c.Name, c.Verdict, c.Unit)
	}))
}

// conclusion says in words what a gate has shown.
func (r *Result) conclusion() string {
	var text string
	switch fault, open := r.Fault(false), r.doubts(); {
	case !r.Gate:
		return ""
	case fault != "":
		text = "Failed: " + fault + "."
	case len(r.Comparisons) == 0:
		return "Not cleared: nothing could be compared."
	case len(open) == 0:
		text = fmt.Sprintf("Cleared at %s: nothing that was compared is worse by that much.", r.Threshold)
	default:
		worst := func(c Comparison) float64 { return c.Test.Worst(c.Change) }
		slices.SortStableFunc(open, func(a, b Comparison) int { return cmp.Compare(worst(b), worst(a)) })
		names := lists.Map(open, func(c Comparison) string { return c.Name + " in " + c.Unit })
		text = fmt.Sprintf("Not cleared at %s: %s remains open", r.Threshold, render.First(names))
		if met := math.Ceil(1000*worst(open[0])) / 1000; stats.Finite(met) != nil {
			text += fmt.Sprintf(", and would have met a threshold of %s", stats.Threshold(met))
		}
		text += ". Nothing was shown to be worse, so only --strict fails."
	}
	if len(r.Provisional) > 0 {
		text += " This is provisional, because of known failures."
	}
	return text
}

// tally counts the verdicts and failures in a sentence.
func (r *Result) tally() string {
	var parts []string
	if len(r.Failures) > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", len(r.Failures)))
	}
	for _, v := range []stats.Verdict{stats.Worse, stats.Better, stats.Same, stats.Unsure} {
		parts = append(parts, fmt.Sprintf("%d %s", len(r.with(v)), v))
	}
	return fmt.Sprintf("%s at a threshold of %s", strings.Join(parts, ", "), r.Threshold)
}
