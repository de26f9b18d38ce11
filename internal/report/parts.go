package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// kindTable is left out if it would only repeat the answer.
func (r *report) kindTable(b advice.Brief) render.Table {
	t := render.Table{Keys: 1, Head: []string{"if your results are"}}
	for _, p := range b.Picks {
		column := transports[p.Situation].name
		if p.Use.Outside() {
			column = over(p.Path)
		}
		for _, part := range lists.Filter(p.Parts, func(part advice.Part) bool { return part.Kind != "" || p.Use.Outside() }) {
			f := render.Field{Text: part.Use.Strategy}
			if g := part.Worth; g != nil && g.Change.Verdict == stats.Same {
				f.Aside = g.Change.Finding()
			} else if g != nil && g.Against == r.Results.BaselineFor(b.Baseline, part.Use) {
				f.Aside = margin(g.Change)
			}
			if len(part.Unsure) > 0 {
				f.Text, t.Note = f.Text+"?", "? marks a lead that may be noise."
			}
			t.Put([]string{cmp.Or(string(part.Kind), string(part.Shapes[0]))}, column, f)
		}
	}
	if len(t.Rows) < 2 {
		return render.Table{}
	}
	t.Title = fmt.Sprintf("The best for each kind of result, and its time against %s", b.Baseline)
	return t
}

// ownTable shows what each strategy costs for a user's own types, hooks and all.
func (r *report) ownTable(b advice.Brief) render.Table {
	t := render.Table{
		Title: "What each strategy costs for your own shapes", Keys: 2, Head: []string{"shape", "strategy"},
		Note: "Time a reply, and against unchecked, which checks nothing. * marks the best and any as fast.",
	}
	unchecked := matrix.Contender{Strategy: matrix.Unchecked, Codec: b.Codec}
	for _, p := range b.Picks {
		for _, part := range lists.Filter(p.Parts, func(part advice.Part) bool { return part.Kind == "" }) {
			put := func(c matrix.Contender, f render.Field) {
				t.Put([]string{string(part.Shapes[0]), c.Strategy}, transports[p.Situation].name, f)
			}
			for _, s := range slices.SortedFunc(slices.Values(part.Ranking.Standings), byContender) {
				f := render.Field{Text: render.Duration(s.Ns.Value)}
				if g := r.Results.Gap(part.Ranking, s.Contender, unchecked); g != nil {
					put(unchecked, render.Field{Text: render.Duration(g.AgainstNs)})
					f.Aside = margin(g.Change)
				}
				if s.Wins() {
					f.Text, f.Tone = "* "+f.Text, render.Bold
				}
				put(s.Contender, f)
			}
		}
	}
	t.Rows = slices.Concat(lists.Group(t.Rows, func(row []render.Field) string { return row[0].Text })...)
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
