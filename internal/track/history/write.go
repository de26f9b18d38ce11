package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Doc ends with the tally, since the end is what a terminal shows.
func (h *History) Doc() render.Doc {
	ratios := render.Table{Head: []string{"cell", "ratio", "unit", "first", "last", "trend", "verdict"}, Keys: 3}
	for _, s := range h.byPlace() {
		first, last := fmt.Sprintf("%.3f", s.Points[0].Ratio), fmt.Sprintf("%.3f", s.newest().Ratio)
		ratios.Add(s.place, s.ratio(), s.Unit, first, last, h.sparkline(s), string(s.Verdict))
	}
	doc := render.Doc{
		render.Say("%s, from %s to %s.", render.Plural(len(h.Runs), "run"), h.Runs[0].dated(), h.Runs[len(h.Runs)-1].dated()),
		render.List{Title: "Provisional", Items: h.Provisional},
		render.Fold{Title: "Every ratio", Body: render.Doc{ratios}},
	}
	return append(append(doc, h.changes()...),
		render.List{Title: "Skipped", Items: h.Skipped},
		render.List{Title: "Warnings", Items: h.Warnings},
		render.Paragraph{Text: h.tally(), Tone: render.Bold})
}

// byPlace returns the series with those of a cell together, and within it those of a place.
func (h *History) byPlace() []*Series {
	cells := map[matrix.Cell]int{}
	for i, s := range slices.Backward(h.Series) {
		cells[s.cell] = i
	}
	return slices.SortedStableFunc(slices.Values(h.Series), func(a, b *Series) int {
		return cmp.Or(cells[a.cell]-cells[b.cell], cmp.Compare(a.place, b.place))
	})
}

func (r Run) dated() string { return r.label() + " (" + r.Started.UTC().Format(time.DateOnly) + ")" }

func (h *History) tally() string {
	if len(h.Runs) == 1 {
		return "One run shows no trend; store more beside it."
	}
	n := map[stats.Verdict]int{}
	for _, s := range h.Series {
		n[s.Verdict]++
	}
	return stats.Tally(n, h.Threshold)
}

// changes lists the steps, run by run, and then the drift.
func (h *History) changes() (doc render.Doc) {
	steps := make([][]string, len(h.Runs))
	var drift []string
	for _, s := range h.Series {
		what := fmt.Sprintf("%s of %s in %s", s.Unit, s.ratio(), s.place)
		for _, step := range s.Steps {
			steps[step.Run] = append(steps[step.Run], fmt.Sprintf("%s %s, %s", render.Change(step.Delta), what, h.context(step)))
		}
		if d := s.Drift; d != nil {
			drift = append(drift, fmt.Sprintf("%s %s, from %s to %s",
				render.Change(d.Delta), what, h.Runs[d.From].label(), h.Runs[d.To].label()))
		}
	}
	for i, items := range steps {
		doc = append(doc, render.List{Title: "Steps that began at " + h.Runs[i].label(), Items: items})
	}
	return append(doc, render.List{Title: "Drift", Items: drift})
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

// sparkline draws the newest points. Its height is at least twice the threshold,
// so that noise looks flat.
func (h *History) sparkline(s *Series) (line string) {
	const width = 24
	bars := []rune("▁▂▃▄▅▆▇█")
	var logs []float64
	for _, p := range s.logs[max(0, len(s.logs)-width):] {
		logs = append(logs, p.Log)
	}
	low := slices.Min(logs)
	height := max(slices.Max(logs)-low, 2*float64(h.Threshold), 1e-9)
	for _, log := range logs {
		line += string(bars[int(math.Round((log-low)/height*float64(len(bars)-1)))])
	}
	return line
}
