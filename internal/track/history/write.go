package history

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Write writes the history as "text", "markdown" or "json". Text leaves out the
// warnings, which belong on stderr.
func (h *History) Write(w io.Writer, format string) error {
	b := bufio.NewWriter(w)
	switch format {
	case "text":
		h.text(b)
	case "markdown":
		h.markdown(b)
	case "json":
		return render.JSON(w, h)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	return b.Flush()
}

func (h *History) text(w io.Writer) {
	const row = "  %-34s %-10s %8s %8s  %-24s %s\n"
	render.Wrap(w, "", h.span())
	for _, group := range h.groups() {
		fmt.Fprintln(w)
		render.Wrap(w, "", group.title)
		fmt.Fprintf(w, row, "ratio", "unit", "first", "last", "trend", "verdict")
		for _, s := range group.series {
			name := render.Text(s.ratio())
			if len(name) > 34 {
				render.Wrap(w, "  ", name)
				name = ""
			}
			first, last := s.ends()
			fmt.Fprintf(w, row, name, s.Unit, first, last, h.sparkline(s), s.Verdict)
		}
	}
	for _, l := range h.lists() {
		fmt.Fprintf(w, "\n%s:\n", l.title)
		for _, item := range l.items {
			render.Wrap(w, "  - ", item)
		}
	}
	fmt.Fprintln(w)
	render.Wrap(w, "", h.tally())
}

func (h *History) markdown(w io.Writer) {
	fmt.Fprintf(w, "## History\n\n**%s**\n\n%s\n", h.tally(), render.Code(h.span()))
	lists := h.lists()
	if len(h.Warnings) > 0 {
		lists = append(lists, list{"Warnings", h.Warnings})
	}
	for _, l := range lists {
		fmt.Fprintf(w, "\n### %s\n\n", l.title)
		for _, item := range l.items {
			fmt.Fprintf(w, "- %s\n", render.Code(item))
		}
	}
	fmt.Fprint(w, "\n<details><summary>Every ratio</summary>\n")
	for _, group := range h.groups() {
		fmt.Fprintf(w, "\n%s\n\n| ratio | unit | first | last | trend | verdict |\n|---|---|--:|--:|---|---|\n", render.Code(group.title))
		for _, s := range group.series {
			first, last := s.ends()
			fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", render.Cell(s.ratio()), s.Unit, first, last, h.sparkline(s), s.Verdict)
		}
	}
	fmt.Fprint(w, "\n</details>\n")
}

func (h *History) span() string {
	first, last := h.Runs[0], h.Runs[len(h.Runs)-1]
	return fmt.Sprintf("%s, from %s (%s) to %s (%s).", count(len(h.Runs), "run"),
		first.label(), first.Started.UTC().Format(time.DateOnly), last.label(), last.Started.UTC().Format(time.DateOnly))
}

func (h *History) tally() string {
	if len(h.Runs) == 1 {
		return "One run shows no trend; store more beside it."
	}
	n := map[stats.Verdict]int{}
	for _, s := range h.Series {
		n[s.Verdict]++
	}
	return fmt.Sprintf("%d worse, %d better, %d same, %d unsure at a threshold of %s.",
		n[stats.Worse], n[stats.Better], n[stats.Same], n[stats.Unsure], h.Threshold)
}

type group struct {
	title  string
	series []*Series
}

// groups returns the series by cell, with those tied to a machine set apart.
func (h *History) groups() []group {
	var groups []group
	order := map[matrix.Cell]int{}
	for _, s := range h.Series {
		if _, ok := order[s.cell]; !ok {
			order[s.cell] = len(order)
		}
		i := slices.IndexFunc(groups, func(g group) bool { return g.title == s.place() })
		if i < 0 {
			i, groups = len(groups), append(groups, group{title: s.place()})
		}
		groups[i].series = append(groups[i].series, s)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return order[a.series[0].cell] - order[b.series[0].cell] })
	return groups
}

type list struct {
	title string
	items []string
}

// lists returns the steps, run by run, then the drift and what was skipped.
func (h *History) lists() []list {
	var lists []list
	steps := make([][]string, len(h.Runs))
	var drift []string
	for _, s := range h.Series {
		what := fmt.Sprintf("%s of %s in %s", s.Unit, s.ratio(), s.place())
		for _, step := range s.Steps {
			steps[step.Run] = append(steps[step.Run], fmt.Sprintf("%s %s, %s", render.Percent(step.Delta), what, h.context(step)))
		}
		if d := s.Drift; d != nil {
			drift = append(drift, fmt.Sprintf("%s %s, from %s to %s",
				render.Percent(d.Delta), what, h.Runs[d.From].label(), h.Runs[d.To].label()))
		}
	}
	for i, items := range steps {
		// The label is in a heading, where it cannot be quoted.
		lists = append(lists, list{"Steps that began at " + strings.Map(wordOnly, h.Runs[i].label()), items})
	}
	lists = append(lists, list{"Drift", drift}, list{"Skipped", h.Skipped})
	return slices.DeleteFunc(lists, func(l list) bool { return len(l.items) == 0 })
}

func wordOnly(r rune) rune {
	if strings.ContainsRune(" +-", r) || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '?'
}

// context says what else is known of the moment of a step.
func (h *History) context(step Step) string {
	before, after := h.Runs[step.before], h.Runs[step.Run]
	text := "since " + before.label()
	if step.NewMachine {
		text += "; the machine changed too, so it does not count"
	}
	if before.Go != after.Go {
		text += fmt.Sprintf("; Go went from %s to %s", before.Go, after.Go)
	}
	return text
}

func (s *Series) ratio() string { return s.contender.String() + " over " + s.Reference }

func (s *Series) place() string {
	if s.Machine == "" {
		return s.cell.String()
	}
	return s.cell.String() + " on " + s.Machine
}

func (s *Series) ends() (first, last string) {
	format := func(p Point) string {
		if p.Ratio < 1000 {
			return fmt.Sprintf("%.3f", p.Ratio)
		}
		return fmt.Sprintf("%.0f", p.Ratio)
	}
	return format(s.Points[0]), format(s.Points[len(s.Points)-1])
}

// sparkline draws the newest points. Its height is at least twice the threshold,
// so that noise looks flat.
func (h *History) sparkline(s *Series) string {
	const width = 24
	bars := []rune("▁▂▃▄▅▆▇█")
	points := s.logs[max(0, len(s.logs)-width):]
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range points {
		low, high = min(low, p.Log), max(high, p.Log)
	}
	height := max(high-low, 2*float64(h.Threshold), 1e-9)
	var line []rune
	for _, p := range points {
		line = append(line, bars[int(math.Round((p.Log-low)/height*float64(len(bars)-1)))])
	}
	return string(line)
}
