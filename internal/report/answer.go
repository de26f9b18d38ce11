package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// readers say who is in each situation, as the rest of "if you", in full and in short.
var readers = map[advice.Situation]struct{ you, short string }{
	advice.WritesFrame:   {"own the code that writes the frame", "write the frame"},
	advice.CallsSDK:      {"call an SDK that you cannot change", "call an SDK"},
	advice.HandsOnValues: {"hand on values", "hand on values"},
}

func transports(s advice.Situation) string { return strings.Join(s.Transports(), "/") }

// ofSubjects reports whether the answer ranks outside subjects, not strategies.
func (r *report) ofSubjects() bool { return r.Codec == matrix.OwnCodec }

// replayed reports whether the cells are a program's own methods, which come with percentiles.
func (r *report) replayed() bool { return len(r.Rows) > 0 && r.Rows[0].P50Ns != nil }

func (r *report) isReference(c matrix.Contender) bool {
	return c.IsReference() || r.run.Subject(c.String()).Reference
}

// where says whom a pick is for.
func where(p advice.Pick) string {
	if p.Use.Outside() {
		return p.Path.Where()
	}
	return "if you " + readers[p.Situation].short
}

// setting is what an answer about strategies holds for.
func (r *report) setting() string {
	return codecName(r.Codec) + " on " + cmp.Or(r.run.Go, "an unknown Go")
}

func (r *report) question() string {
	if r.ofSubjects() {
		return "Which subject is fastest?"
	}
	return fmt.Sprintf("Which strategy, with %s?", r.setting())
}

type headline struct {
	Text        string             `json:"text"`
	Winners     []matrix.Contender `json:"winners"` // of the first pick
	Provisional bool               `json:"provisional"`
}

// headline answers for some of the brief's picks.
func (r *report) headline(picks ...advice.Pick) headline {
	var said, uses prose
	winners := []matrix.Contender{}
	if r.run.Different != nil {
		return headline{"No winner: the programs give different replies, so they may not do the same work.", winners, true}
	}
	if len(picks) > 0 {
		winners = picks[0].Winners()
		if g := picks[0].Worth; g != nil && g.Change.Untested() {
			said.say("Undecided, as one round allows no test.")
		}
	}
	traffic, lead := r.inTraffic(picks), "With "+r.setting()
	switch {
	case r.hardlyMatters(picks):
		said.say("%s, %s", lead, r.simplestWillDo())
		winners = append(winners[:0], r.Whole.Strategies...)
		picks, lead = picks[min(1, len(picks)):], "For the replies alone"
	case len(picks) == 0 && len(r.Rows) > 0 && !slices.ContainsFunc(r.Cells, func(c matrix.Cell) bool { return c.Shape != matrix.Sealed }):
		said.say("The shape sealed is never ranked, since only typed can use a seal; --details has its times.")
	case len(picks) == 0:
		said.say("Nothing can be ranked: no contender that passed has times for these replies.")
	}
	for _, p := range picks {
		switch {
		case !r.ofSubjects() && len(p.Unsure) > 0 && len(p.Winners()) == len(p.Standings) && !p.Worth.Change.Untested():
			said.say("Undecided %s, with %s, though %s leads (%s).", where(p), r.setting(), p.Use.Strategy, grounds(p.Choice))
		case !r.ofSubjects():
			uses.say("%s if you %s (%s)", p.Use.Strategy, readers[p.Situation].you, grounds(p.Choice))
		case p.Worth == nil:
			said.say("Only %s could be ranked %s.", p.Use, where(p))
		case len(p.Winners()) < len(p.Standings):
			said.say("The fastest %s is %s (%s).", where(p), p.Use, grounds(p.Choice))
		case len(p.Unsure) > 0:
			said.say("Undecided %s, though %s leads (%s).", where(p), p.Use, grounds(p.Choice))
		default:
			said.say("It is a tie %s between %s: take the simplest.", where(p), strategies(p.Winners()))
		}
	}
	if uses != nil {
		said.say("%s, use %s.", lead, render.Join(uses, len(uses)))
	}
	partial := filter(picks, func(p advice.Pick) bool { return !p.Equal && p.Covered < 1-1e-9 })
	for _, alike := range groupBy(partial, covered) {
		said.say("But what was timed on %s stands for only %s%% of the replies in the mix.",
			join(alike, func(p advice.Pick) string { return string(p.Path) }), covered(alike[0]))
	}
	said = append(said, traffic...)
	provisional := r.provisional()
	if provisional != nil {
		said.say("The figures for %s are provisional.", strategies(provisional))
	}
	return headline{said.String(), winners, provisional != nil}
}

// covered is the percentage of a mix that a pick stands for, when that is not all of it.
func covered(p advice.Pick) string { return figure(min(100*p.Covered, 99.9)) }

// grounds gives the reason for a choice in a few words.
func grounds(c *advice.Choice) string {
	if c.Worth == nil {
		return "nothing else was ranked"
	}
	var reasons prose
	if !slices.Contains(c.Ties, c.Worth.Against) {
		reasons = prose{than(c.Worth.Change, beside(c.Use, c.Worth.Against))}
	}
	if c.Simpler {
		reasons.say("ties with %s, and is simpler", strategies(c.Ties))
	} else if len(c.Ties) > 0 {
		reasons.say("ties with %s", strategies(c.Ties))
	}
	if len(c.Unsure) > 0 && c.Worth.Change.Verdict != stats.Unsure {
		reasons.say("%s may be as fast", strategies(c.Unsure))
	}
	return strings.Join(reasons, "; ")
}

// answerTable has the choice for each reader, or else the place of each subject.
func (r *report) answerTable() render.Table {
	if r.ofSubjects() {
		var choices []*advice.Choice
		for _, p := range r.Picks {
			choices = append(choices, p.Choice)
		}
		return r.rankingTable("", advice.Gap.Outside, choices...)
	}
	t := render.Table{Keys: 5, Head: []string{"if you", "over", "timed at", "use", "against", "its time"}}
	if r.run.Traffic != nil {
		t.Note = "This table is for the replies alone."
	}
	for _, p := range r.Picks {
		row := render.Fields(readers[p.Situation].you, transports(p.Situation), sizeRange(p.Cells()), p.Use.Strategy, "-", "-")
		row[3].Tone = render.Bold
		if g := p.Worth; g != nil {
			row[4].Text, row[5].Text = beside(p.Use, g.Against), margin(g.Change)
			if !p.Equal {
				row[3].Aside = render.Duration(g.Ns)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// rankingTable lists those to show of some choices, the ranked first and fastest first.
func (r *report) rankingTable(title string, show func(advice.Gap) bool, choices ...*advice.Choice) render.Table {
	t := render.Table{Title: title, Keys: 3, Head: []string{"path", "contender", "against", "cells", "its time"}}
	for _, c := range choices {
		for _, g := range slices.Concat(c.Standings, c.Others) {
			row := append(render.Fields(string(c.Path), g.String(), g.Against.String(), strconv.Itoa(g.Cells)), judged(g.Change))
			if g.Outside() {
				row[1].Text = r.labels[g.Contender]
			}
			if slices.Contains(c.Winners(), g.Contender) {
				row[1].Tone = render.Bold
			} else if r.isReference(g.Contender) {
				row[1].Aside = "reference"
			}
			if g.Ns > 0 {
				row[4].Aside = render.Duration(g.Ns)
			}
			if show(g) {
				t.Rows = append(t.Rows, row)
			}
		}
	}
	return t
}

func (r *report) wholeRanking(p advice.Pick) render.Table {
	return r.rankingTable("The whole ranking "+where(p), func(advice.Gap) bool { return true }, p.Choice)
}

// kindTable is left out if it would only repeat the answer.
func (r *report) kindTable() render.Table {
	t := render.Table{
		Title: fmt.Sprintf("The best for each kind of result, and its time against %s", r.Baseline),
		Keys:  1, Head: []string{"if your results are"},
	}
	for _, p := range r.Picks {
		for _, part := range p.Parts {
			f := render.Field{Text: part.Use.Strategy}
			if len(part.Unsure) > 0 {
				f.Text += "?"
			}
			if g := part.Worth; g != nil && g.Against == r.Base() {
				f.Aside = change(g.Change.Delta) + doubts[g.Change.Verdict]
			}
			t.Put([]string{cmp.Or(string(part.Kind), string(part.Shapes[0]))}, where(p), f)
		}
	}
	if len(t.Rows) < 2 || r.replayed() {
		return render.Table{}
	}
	return t
}

// addedTable gives the time that each strategy adds in some cells of one path.
// For replayed requests it gives their latencies instead.
func (r *report) addedTable(cells []matrix.Cell) render.Table {
	if r.replayed() {
		return r.latencyTable(cells)
	}
	t := render.Table{Keys: 2, Head: []string{"shape", "size"}}
	for _, a := range r.BySize {
		if !slices.Contains(cells, a.Cell) {
			continue
		}
		key := []string{string(a.Shape), sizeName(a.Size)}
		clock := "Time"
		if a.Unit == record.MeanNsPerOp {
			clock = "Mean time"
		}
		t.Title = cmp.Or(t.Title, fmt.Sprintf("%s a reply on %s with %s, and what each of the others adds", clock, a.Path, a.Over.Strategy))
		t.Put(key, a.Over.Strategy, render.Field{Text: render.Duration(a.OverNs)})
		if a.Change != nil {
			f := render.Field{Text: signedDuration(a.Ns), Aside: a.Change.Finding()}
			if a.Change.Verdict.Decided() {
				f.Aside = change(a.Change.Delta)
			}
			t.Put(key, a.Strategy, f)
		}
	}
	return t
}

func (r *report) latencyTable(cells []matrix.Cell) render.Table {
	t := render.Table{
		Title: "Time a reply, by method", Keys: 2,
		Head: []string{"method", "subject", "p50", "p95", "p99", "against " + r.Baseline.String()},
	}
	for _, row := range r.Against(r.Baseline, r.Codec) {
		if slices.Contains(cells, row.Cell) && row.P50Ns != nil && row.P95Ns != nil && row.P99Ns != nil {
			t.Rows = append(t.Rows, append(render.Fields(string(row.Shape), row.Strategy, render.Duration(row.P50Ns.Value),
				render.Duration(row.P95Ns.Value), render.Duration(row.P99Ns.Value)), judged(row.Versus.Time)))
		}
	}
	return t
}
