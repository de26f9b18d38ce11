package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Write writes the outcome as "text", "markdown" or "json". The verdict comes where
// the reader looks first: at the top of a page, and at the end in a terminal.
func (o *Outcome) Write(w io.Writer, format string) error {
	if format != "text" {
		return render.Write(w, format, o)
	}
	// A terminal cannot fold, so it leaves many quiet rows to the tally.
	const few = 12
	rows := o.Comparisons
	if len(o.where(o.quiet)) > few {
		rows = o.where(o.notable)
	}
	return slices.Concat(o.sides(), render.Doc{table(rows)}, o.remarks(), o.findings(), render.Doc{o.tally(), o.verdict()}).WriteText(w)
}

// Doc is the outcome as a page.
func (o *Outcome) Doc() render.Doc {
	quiet := table(o.where(o.quiet))
	tables := render.Doc{
		table(o.where(o.notable)),
		render.Fold{Title: fmt.Sprintf("%d cleared, with no change to speak of", len(quiet.Rows)), Body: render.Doc{quiet}},
	}
	return slices.Concat(render.Doc{o.verdict()}, o.findings(), render.Doc{o.tally()}, o.sides(), tables, o.remarks())
}

// quiet reports whether c is cleared, with an estimate that is within the threshold.
func (o *Outcome) quiet(c Comparison) bool {
	return c.Verdict == stats.Same || c.Cleared && math.Abs(c.Delta) <= float64(o.Threshold)
}

func (o *Outcome) notable(c Comparison) bool { return !o.quiet(c) }

func (o *Outcome) verdict() render.Paragraph {
	return render.Paragraph{Text: o.conclusion(), Tone: render.Bold, OneLine: true}
}

func (o *Outcome) sides() render.Doc {
	return render.Doc{render.Paragraph{Mark: "old:", Text: o.Old}, render.Paragraph{Mark: "new:", Text: o.New}}
}

func (o *Outcome) tally() render.Paragraph {
	n := map[stats.Verdict]int{}
	for _, c := range o.Comparisons {
		n[c.Verdict]++
	}
	return render.Paragraph{Text: stats.Tally(n, o.Threshold)}
}

// findings are the reasons for a status other than [Passed].
func (o *Outcome) findings() render.Doc {
	doc := render.Doc{render.List{Title: "Failed", Items: o.Failures}}
	for _, c := range o.where(func(c Comparison) bool { return c.Verdict == stats.Worse || c.Undecided }) {
		mark := "WORSE"
		if c.Undecided {
			mark = "UNDECIDED"
		}
		text := fmt.Sprintf("%s: %s %s", c.Name, render.Change(c.Delta), c.unit())
		doc = append(doc, render.Paragraph{Mark: mark, Text: text, Tone: render.Bad, Detail: c.why()})
	}
	return doc
}

// why gives the likeliest causes, one a line.
func (c Comparison) why() (lines string) {
	if c.Causes != nil && len(c.Causes) == 0 {
		return "The profiles do not explain this. It may be waiting, or the layout of code in memory."
	}
	for _, cause := range c.Causes[:min(2, len(c.Causes))] {
		lines += fmt.Sprintf("%s %s in %s, %s:%d", render.Signed(scale(cause.Delta, c.Unit)), c.Unit, cause.Function, cause.File, cause.Line)
		if cause.Changed {
			lines += " (changed)"
		}
		lines += "\n"
	}
	return lines
}

// remarks are all that there is to say besides the verdicts.
func (o *Outcome) remarks() render.Doc {
	latency := render.Table{Title: "Latency, not judged", Head: []string{"benchmark"}, Keys: 1}
	for _, p := range o.Percentiles {
		text := render.Duration(1e9*p.Old) + " to " + render.Duration(1e9*p.New)
		latency.Put([]string{p.Name}, strings.TrimSuffix(p.Unit, "-sec"), render.Field{Text: text})
	}
	var means []string
	for _, m := range o.geomeans() {
		means = append(means, render.Change(m.Delta)+" "+m.Unit)
	}
	return render.Doc{
		render.Paragraph{Mark: "Geometric mean:", Text: strings.Join(means, ", ")},
		latency,
		render.List{Title: "Only in old, not compared", Items: o.OnlyOld},
		render.List{Title: "Only in new, not compared", Items: o.OnlyNew},
		render.List{Title: "Not reached by the change, and not timed", Items: o.NotReached},
		render.List{Title: "Provisional", Items: o.Provisional},
		render.List{Title: "Warnings", Items: o.Warnings},
		render.List{Title: "Notes", Items: slices.Concat(o.legend(), o.Notes)},
	}
}

// legend explains whatever in the table needs it.
func (o *Outcome) legend() (notes []string) {
	for _, c := range o.Comparisons {
		switch {
		case c.Changed && c.Test.Undirected:
			add(&notes, `%[1]s changed, but is more of it better? Add the line "Unit %[1]s better=higher" (or lower) to the output.`, c.Unit)
		case c.ByMean:
			add(&notes, "A row marked (mean) gives plain means, since the typical sample hides what they show, such as a few stalls.")
		case c.Verdict == stats.Unsure && c.Test.Wavers():
			add(&notes, "A count that wavers between two whole numbers is a rounded mean, and shows no change either way.")
		case c.open() && c.Verdict == stats.Unsure && c.P <= stats.Alpha:
			add(&notes, "A small p is for one test alone. A verdict also allows for the number of tests, and for the threshold.")
		}
	}
	return notes
}

var tones = map[stats.Verdict]render.Tone{stats.Worse: render.Bad, stats.Better: render.Good}

func table(comparisons []Comparison) render.Table {
	t := render.Table{Head: []string{"benchmark", "unit", "old", "new", "change", "interval", "p", "n", "verdict"}, Keys: 2}
	for _, c := range comparisons {
		interval, p := render.Interval(c.Low, c.High), fmt.Sprintf("%.3f", c.P)
		switch {
		case c.Confidence == 1:
			interval, p = "exact", "-"
		case c.Test.Wavers():
			interval = "wavers by one"
		case math.IsInf(c.Low, -1) && math.IsInf(c.High, 1):
			interval = "unknown"
		}
		n := strconv.Itoa(c.N)
		if len(c.Test.Old) != len(c.Test.New) {
			n = fmt.Sprintf("%d+%d", len(c.Test.Old), len(c.Test.New))
		}
		verdict := render.Field{Text: string(c.Verdict), Tone: tones[c.Verdict]}
		if c.Verdict == stats.Unsure && c.Cleared {
			verdict.Text += ", cleared"
		}
		figures := render.Fields(c.Name, c.unit(), scale(c.Old, c.Unit), scale(c.New, c.Unit), render.Change(c.Delta), interval, p, n)
		t.Rows = append(t.Rows, append(figures, verdict))
	}
	return t
}

func (c Comparison) unit() string {
	if c.ByMean {
		return c.Unit + " (mean)"
	}
	return c.Unit
}

// scale formats a figure as benchstat does, in at most nine columns.
func scale(figure float64, unit string) string {
	if whole := math.Round(figure); math.Abs(figure-whole) <= 1e-9*math.Abs(whole) && math.Abs(whole) < 1000 {
		return strconv.Itoa(int(whole))
	}
	if s := benchunit.Scale(figure, benchunit.ClassOf(unit)); len([]rune(s)) <= 9 {
		return s
	}
	return strconv.FormatFloat(figure, 'e', 1, 64)
}

// A geomean is the geometric mean of the changes in one unit.
type geomean struct {
	Unit  string  `json:"unit"`
	Delta float64 `json:"delta"`
	Count int     `json:"count"`
}

// geomeans covers the benchmarks that both sides have and whose figures are above zero.
func (o *Outcome) geomeans() (means []geomean) {
	for _, c := range o.Comparisons {
		if c.Old <= 0 || c.New <= 0 || stats.Finite(math.Log1p(c.Delta)) == nil {
			continue
		}
		i := slices.IndexFunc(means, func(m geomean) bool { return m.Unit == c.Unit })
		if i < 0 {
			i, means = len(means), append(means, geomean{Unit: c.Unit})
		}
		means[i].Delta += math.Log1p(c.Delta)
		means[i].Count++
	}
	for i, m := range means {
		means[i].Delta = math.Expm1(m.Delta / float64(m.Count))
	}
	return slices.DeleteFunc(means, func(m geomean) bool { return m.Count < 2 })
}

// MarshalJSON adds the geometric means.
func (o *Outcome) MarshalJSON() ([]byte, error) {
	type plain Outcome
	whole := struct {
		plain
		Means []geomean `json:"geomeans,omitempty"`
	}{plain(*o), o.geomeans()}
	whole.Comparisons = append([]Comparison{}, o.Comparisons...) // never null
	return json.Marshal(whole)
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
		Undecided  bool          `json:"undecided,omitempty"`
		ByMean     bool          `json:"by_mean,omitempty"`
		Causes     []Cause       `json:"causes,omitzero"`
	}{
		c.Name, c.Package, c.Unit,
		stats.Finite(c.Old), stats.Finite(c.New), stats.Finite(c.Delta), stats.Finite(c.Low), stats.Finite(c.High),
		c.Confidence, c.P, c.Adjusted, c.N, c.Need, c.Verdict, c.Cleared, c.Undecided, c.ByMean, c.Causes,
	})
}
