package compare

import (
	"bufio"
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

// Write writes the result as "text", "markdown" or "json". Text leaves out the
// warnings, which belong on stderr.
func (r *Result) Write(w io.Writer, format string) error {
	b := bufio.NewWriter(w)
	switch format {
	case "text":
		r.text(b)
	case "markdown":
		r.markdown(b)
	case "json":
		whole := struct {
			Result
			Means []mean `json:"geomeans,omitempty"`
		}{*r, r.means()}
		whole.Comparisons = append([]Comparison{}, r.Comparisons...) // never null
		return render.JSON(w, whole)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	return b.Flush()
}

func (r *Result) text(w io.Writer) {
	const unitWidth = 14
	row := func(unit string, cells []string) {
		if unit = render.Text(unit); len(unit) > unitWidth {
			render.Wrap(w, "  ", unit)
			unit = ""
		}
		fmt.Fprintf(w, "  %-*s %9s %9s %9s  %-20s %6s %7s  %s\n", unitWidth, unit,
			cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6])
	}

	render.Wrap(w, "old: ", r.Old)
	render.Wrap(w, "new: ", r.New)
	if len(r.Comparisons) > 0 {
		fmt.Fprintln(w)
		row("", headings)
	}
	for i, c := range r.Comparisons {
		if i == 0 || c.Name != r.Comparisons[i-1].Name {
			render.Wrap(w, "", c.Name)
		}
		row(c.Unit, c.cells())
	}
	if means := r.means(); len(means) > 0 {
		fmt.Fprintln(w)
		render.Wrap(w, "Geometric mean: ", meansLine(means, func(unit string) string { return unit }))
	}

	var worse []string
	for _, c := range r.with(stats.Worse) {
		worse = append(worse, fmt.Sprintf("%s: %s %s", c.Name, render.Percent(c.Delta), c.Unit))
	}
	for _, l := range append(r.lists(), list{"Worse", worse}, list{"Failed", r.Failures}) {
		if len(l.items) > 0 {
			fmt.Fprintf(w, "\n%s:\n", l.title)
		}
		for _, item := range l.items {
			render.Wrap(w, "  ", item)
		}
	}
	fmt.Fprintf(w, "\n%s.\n", r.tally())
	if len(r.with(stats.Unsure)) > 0 {
		render.Wrap(w, "", r.unsureMeans())
	}
	for _, note := range r.Notes {
		render.Wrap(w, "", note)
	}
}

func (r *Result) unsureMeans() string {
	text := "Unsure means that the samples show neither a change nor its absence."
	if slices.ContainsFunc(r.with(stats.Unsure), func(c Comparison) bool { return c.P <= stats.Alpha }) {
		text += " A small p is not enough: it is for one test alone, while a verdict allows for the number of tests " +
			"and needs a change past the threshold."
	}
	return text
}

func (r *Result) markdown(w io.Writer) {
	fmt.Fprintf(w, "## %s against %s\n\n**%s.**\n", render.Code(r.New), render.Code(r.Old), r.tally())
	bullets := func(lists ...list) {
		for _, l := range lists {
			if len(l.items) > 0 {
				fmt.Fprintf(w, "\n### %s\n\n", l.title)
			}
			for _, item := range l.items {
				fmt.Fprintf(w, "- %s\n", render.Code(item))
			}
		}
	}
	table := func(rows []Comparison) {
		fmt.Fprintf(w, "\n| benchmark | unit | %s |\n|---|---|--:|--:|--:|---|--:|--:|---|\n", strings.Join(headings, " | "))
		for _, c := range rows {
			cells := c.cells()
			if c.Verdict == stats.Worse {
				cells[len(cells)-1] = "**worse**"
			}
			fmt.Fprintf(w, "| %s | %s | %s |\n", render.Cell(c.Name), render.Cell(c.Unit), strings.Join(cells, " | "))
		}
	}

	if rows := slices.Concat(r.with(stats.Worse), r.with(stats.Better), r.with(stats.Unsure)); len(rows) > 0 {
		table(rows)
	}
	if len(r.with(stats.Unsure)) > 0 {
		fmt.Fprintf(w, "\n%s\n", r.unsureMeans())
	}
	if same := r.with(stats.Same); len(same) > 0 {
		fmt.Fprintf(w, "\n<details><summary>%d the same</summary>\n", len(same))
		table(same)
		fmt.Fprint(w, "\n</details>\n")
	}
	if means := r.means(); len(means) > 0 {
		fmt.Fprintf(w, "\nGeometric mean: %s\n", meansLine(means, render.Code))
	}
	bullets(list{"Failed", r.Failures}, list{"Warnings", r.Warnings})
	bullets(append(r.lists(), list{"Notes", r.Notes})...)
}

type list struct {
	title string
	items []string
}

func (r *Result) lists() []list {
	return []list{{"Only in old, not compared", r.OnlyOld}, {"Only in new, not compared", r.OnlyNew}}
}

func meansLine(means []mean, quote func(unit string) string) string {
	parts := make([]string, len(means))
	for i, m := range means {
		parts[i] = render.Percent(m.Delta) + " " + quote(m.Unit)
	}
	return strings.Join(parts, ", ")
}

var headings = []string{"old", "new", "change", "interval", "p", "n", "verdict"}

// cells returns a figure for each of the headings.
func (c Comparison) cells() []string {
	interval := render.Percent(c.Low) + " to " + render.Percent(c.High)
	p := strconv.FormatFloat(c.P, 'f', 3, 64)
	switch {
	case c.Confidence == 1:
		interval, p = "exact", "-"
	case math.IsInf(c.Low, -1) && math.IsInf(c.High, 1):
		interval = "unknown"
	}
	n := strconv.Itoa(c.N)
	if t := c.Test; !t.Paired && len(t.Old) != len(t.New) {
		n = fmt.Sprintf("%d+%d", len(t.Old), len(t.New))
	}
	return []string{c.scale(c.Old), c.scale(c.New), render.Percent(c.Delta), interval, p, n, string(c.Verdict)}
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
