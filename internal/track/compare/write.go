package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// MarshalJSON adds the geometric means.
func (r *Result) MarshalJSON() ([]byte, error) {
	type plain Result
	whole := struct {
		plain
		Means []mean `json:"geomeans,omitempty"`
	}{plain(*r), r.means()}
	whole.Comparisons = append([]Comparison{}, r.Comparisons...) // never null
	return json.Marshal(whole)
}

// Doc ends with the tally and a gate's conclusion, since the end is what a terminal shows.
func (r *Result) Doc() render.Doc {
	same, rest := r.table(r.with(stats.Same)), r.table(lists.Filter(r.Comparisons, func(c Comparison) bool { return c.Verdict != stats.Same }))
	means := lists.Map(r.means(), func(m mean) string { return render.Change(m.Delta) + " " + m.Unit })
	return render.Doc{
		render.Paragraph{Mark: "old:", Text: r.Old},
		render.Paragraph{Mark: "new:", Text: r.New},
		render.List{Title: "Provisional", Items: r.Provisional},
		render.Fold{Title: fmt.Sprintf("%d the same", len(same.Rows)), Body: render.Doc{same}},
		rest,
		render.Paragraph{Mark: "Geometric mean:", Text: strings.Join(means, ", ")},
		render.List{Title: "Only in old, not compared", Items: r.OnlyOld},
		render.List{Title: "Only in new, not compared", Items: r.OnlyNew},
		render.List{Title: "Worse", Items: lists.Map(r.with(stats.Worse), func(c Comparison) string {
			return fmt.Sprintf("%s: %s %s", c.Name, render.Change(c.Delta), c.Unit)
		})},
		render.List{Title: "Failed", Items: r.Failures},
		render.List{Title: "Warnings", Items: r.Warnings},
		render.List{Title: "Notes", Items: slices.Concat(r.unsureMeans(), r.Notes)},
		render.Paragraph{Text: r.tally() + ".", Tone: render.Bold},
		render.Paragraph{Text: r.conclusion(), Tone: render.Bold, OneLine: true},
	}
}

func (r *Result) unsureMeans() []string {
	unsure := r.doubts()
	if len(unsure) == 0 {
		return nil
	}
	text := "Unsure means that the samples show neither a change nor its absence."
	if slices.ContainsFunc(unsure, func(c Comparison) bool { return c.P <= stats.Alpha }) {
		text += " A small p is not enough: it is for one test alone, while a verdict allows for the number of tests " +
			"and needs a change past the threshold."
	}
	return []string{text}
}

func (r *Result) table(rows []Comparison) render.Table {
	return render.Table{
		Head: []string{"benchmark", "unit", "old", "new", "change", "interval", "p", "n", "verdict"},
		Keys: 2, Rows: lists.Map(rows, r.row),
	}
}

func (r *Result) row(c Comparison) []render.Field {
	interval, p := render.Interval(c.Low, c.High), strconv.FormatFloat(c.P, 'f', 3, 64)
	switch {
	case c.Confidence == 1:
		interval, p = "exact", "-"
	case c.Test.Wavers():
		interval = "wavers by one"
	case math.IsInf(c.Low, -1) && math.IsInf(c.High, 1):
		interval = "unknown"
	}
	n := strconv.Itoa(c.N)
	if t := c.Test; !t.Paired && len(t.Old) != len(t.New) {
		n = fmt.Sprintf("%d+%d", len(t.Old), len(t.New))
	}
	verdict := string(c.Verdict)
	if r.Gate && c.Verdict == stats.Unsure && c.Cleared {
		verdict += ", cleared"
	}
	return append(render.Fields(c.Name, c.Unit, c.scale(c.Old), c.scale(c.New), render.Change(c.Delta), interval, p, n),
		render.Field{Text: verdict, Tone: map[stats.Verdict]render.Tone{stats.Worse: render.Bad, stats.Better: render.Good}[c.Verdict]})
}

// scale formats a median as benchstat does, in at most nine columns.
func (c Comparison) scale(median float64) string {
	if median == math.Trunc(median) && math.Abs(median) < 1000 {
		return strconv.Itoa(int(median))
	}
	if s := benchunit.Scale(median, benchunit.ClassOf(c.Unit)); len([]rune(s)) <= 9 {
		return s
	}
	return strconv.FormatFloat(median, 'e', 1, 64)
}
