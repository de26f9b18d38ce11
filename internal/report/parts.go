package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// kindTable is left out if it would only repeat the answer.
func (r *report) kindTable(b advice.Brief) render.Table {
	t := render.Table{Keys: 1, Head: []string{"if your results are"}}
	var marks string
	for _, p := range b.Picks {
		column := transports[p.Situation].name
		if p.Use.Outside() {
			column = over(p.Path)
		}
		for _, part := range lists.Filter(p.Parts, func(part advice.Part) bool { return part.Kind != "" || p.Use.Outside() }) {
			f, m := render.Field{Text: part.Use.Strategy}, mark(part.Choice)
			switch base := r.Results.BaselineFor(b.Baseline, part.Use); {
			case m == "=" && slices.Contains(part.Winners(), base):
				f.Aside, m = "a tie", ""
			case part.Worth != nil && part.Worth.Against == base:
				f.Aside = margin(part.Worth.Change)
			}
			f.Text, marks = f.Text+m, marks+m
			t.Put([]string{cmp.Or(string(part.Kind), string(part.Shapes[0]))}, column, f)
		}
	}
	if len(t.Rows) < 2 {
		return render.Table{}
	}
	t.Title = fmt.Sprintf("The best for each kind of result, and its time against %s", b.Baseline)
	t.Note = markLegend(marks)
	return t
}

func markLegend(marks string) string {
	var words []string
	if strings.Contains(marks, "=") {
		words = append(words, "= marks one of a tie.")
	}
	if strings.Contains(marks, "?") {
		words = append(words, "? marks a lead that is within the noise.")
	}
	return strings.Join(words, " ")
}

func mark(c advice.Choice) string {
	switch {
	case len(c.Unsure) > 0:
		return "?"
	case len(c.Ties) > 0:
		return "="
	}
	return ""
}

// ownTable shows what each strategy adds for a user's own types, hooks and all.
func (r *report) ownTable(b advice.Brief) render.Table {
	t := render.Table{Title: "What each strategy costs for your own shapes", Keys: 3, Head: []string{"transport", "shape", "use"}}
	var marks string
	unchecked := matrix.Contender{Strategy: matrix.Unchecked, Codec: b.Codec}
	for _, p := range b.Picks {
		for _, part := range lists.Filter(p.Parts, func(part advice.Part) bool { return part.Kind == "" }) {
			key := []string{transports[p.Situation].name, string(part.Shapes[0]), part.Use.Strategy + mark(part.Choice)}
			marks += mark(part.Choice)
			for _, s := range slices.SortedFunc(slices.Values(part.Ranking.Standings), byContender) {
				f := render.Field{Text: render.Duration(s.Ns.Value) + " in all"}
				if g := r.Results.Gap(part.Ranking, s.Contender, unchecked); g != nil {
					t.Put(key, "no check", render.Field{Text: render.Duration(g.AgainstNs)})
					f.Text = margin(g.Change)
				}
				t.Put(key, s.Strategy, f)
			}
		}
	}
	t.Note = strings.TrimSpace("A reply's time with no check at all, and what each strategy adds to that. " + markLegend(marks))
	return t
}

func byContender(a, b advice.Standing) int { return advice.CompareContenders(a.Contender, b.Contender) }

// outsideTable sets outside subjects against the baseline, on each path that they were timed on.
func (r *report) outsideTable(b advice.Brief) render.Table {
	base := r.Results.BaselineFor(b.Baseline, matrix.Contender{Codec: b.Codec})
	t := r.placeTable(r.OutsideRankings(), base, matrix.Contender.Outside)
	t.Title = "Outside subjects"
	return t
}

// placeTable lists those to show of each ranking, fastest first.
func (r *report) placeTable(rankings []*advice.Ranking, base matrix.Contender, show func(matrix.Contender) bool) render.Table {
	t := render.Table{Keys: 2, Head: []string{"path", "subject", "a reply takes", "against " + base.String(), "95% interval", "cases skipped"}}
	for _, ranking := range rankings {
		for _, s := range lists.Filter(ranking.Standings, func(s advice.Standing) bool { return show(s.Contender) }) {
			row := render.Fields(string(ranking.Path), s.String(), render.Duration(s.Ns.Value), "-", "-", strconv.Itoa(r.skipped(s.Contender)))
			if g := r.Results.Gap(ranking, s.Contender, base); g != nil && s.Contender != base {
				row[3] = render.Field{Text: render.Signed(render.Duration(-g.SavedNs())), Aside: render.Change(g.Change.Delta)}
				row[4].Text = render.Interval(g.Change.Low, g.Change.High)
			}
			if s.Wins() {
				row[1].Tone = render.Bold
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}
