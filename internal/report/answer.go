package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// An answer is a brief in words: what every format shows first.
type answer struct {
	Question string
	Headline headline
	// Traffic says what the choice is worth over all of some recorded traffic.
	// Every format begins with it.
	Traffic []string
	Table   render.Table   // the choice for each kind of transport, or each outside subject's place
	Points  []string       // what it is worth, where it changes, and what another codec adds
	Legend  []string       // what the figures were taken from
	Parts   []render.Table // the choice for each kind of result, own shapes' costs, outside subjects
}

type headline struct {
	Text        string             `json:"text"`
	Winners     []matrix.Contender `json:"winners"` // for the first kind of transport that was timed
	Provisional bool               `json:"provisional"`
}

var transports = map[advice.Situation]struct{ name, gloss string }{
	advice.TakesBytes:        {"takes bytes", " that you encoded"},
	advice.EncodesInternally: {"encodes internally", ", as in most SDKs"},
	advice.InMemory:          {"hands on values", " in memory"},
}

func (r *report) answer(b advice.Brief) answer {
	var a answer
	if b.Codec == matrix.OwnCodec {
		a = r.subjectsAnswer(b)
	} else {
		a = r.strategiesAnswer(b)
	}
	a.Legend = r.legend(b)
	a.Parts = lists.Filter(a.Parts, func(t render.Table) bool { return len(t.Rows) > 0 })
	a.Headline.Winners, a.Headline.Provisional = []matrix.Contender{}, r.provisional() != nil
	switch {
	case len(b.Picks) == 0:
		a.Headline.Text = "Nothing can be ranked: no contender that passed has times for these replies."
	case behindBy("untested", b.Picks[0].Ranking) != nil:
		a.Headline.Text = "Undecided, as one round allows no test. " + a.Headline.Text
		fallthrough
	default:
		a.Headline.Winners = b.Picks[0].Winners()
	}
	if a = r.inTraffic(a, b); a.Headline.Provisional {
		a.Headline.Text += fmt.Sprintf(" The figures for %s are provisional, because of known failures.", render.Join(lists.Map(r.provisional(), record.Subject.String), 4))
	}
	return a
}

func (r *report) strategiesAnswer(b advice.Brief) answer {
	setting := codecName(b.Codec)
	if own := ownShapes(b); own != "" {
		setting += ", for " + own
	}
	a := answer{
		Question: fmt.Sprintf("Which strategy, with %s?", setting),
		Table:    choiceTable(b),
		Parts:    []render.Table{r.kindTable(b), r.ownTable(b), r.outsideTable(b)},
	}
	var clauses []string
	transport, rival := "your transport", ""
	for _, p := range b.Picks {
		clauses = append(clauses, fmt.Sprintf("%s if %s %s (%s)", p.Use.Strategy, transport, transports[p.Situation].name, r.grounds(p.Choice, rival)))
		if transport, rival = "it", ""; p.Worth != nil && p.Worth.Change.Verdict != stats.Same {
			rival = beside(p.Use, p.Worth.Against)
		}
	}
	a.Headline.Text = fmt.Sprintf("With %s, use %s.", setting, render.Join(clauses, len(clauses)))
	a.Points = append(r.points(b), sentences(untimed(b))...)
	return a
}

// ownShapes names the shapes that a brief rests on, if all are a user's own.
func ownShapes(b advice.Brief) string {
	var shapes []string
	for _, p := range b.Picks {
		for _, s := range p.Ranking.Shares {
			if !slices.ContainsFunc(p.Parts, func(part advice.Part) bool { return part.Kind == "" && part.Shapes[0] == s.Shape }) {
				return ""
			}
			shapes = append(shapes, string(s.Shape))
		}
	}
	if shapes == nil {
		return ""
	}
	return render.Join(lists.Unique(shapes, strings.Clone), 4)
}

func sentences(all ...string) []string {
	return lists.Filter(all, func(s string) bool { return s != "" })
}

// either joins alternatives, of which there is at least one.
func either(all []string) string {
	last := len(all) - 1
	return strings.TrimPrefix(strings.Join(all[:last], ", ")+" or "+all[last], " or ")
}

// beside names c without a codec that goes without saying.
func beside(other, c matrix.Contender) string {
	if c.Codec == other.Codec {
		return c.Strategy
	}
	return c.String()
}

func names(other matrix.Contender, all []matrix.Contender) string {
	return render.Join(lists.Map(all, func(c matrix.Contender) string { return beside(other, c) }), 4)
}

// grounds gives the reason for a choice in a few words. A rival that was just
// named is not named again.
func (r *report) grounds(c advice.Choice, named string) string {
	if c.Worth == nil {
		return "nothing else was ranked"
	}
	var reasons []string
	d, rival, ties := c.Worth.Change, c.Worth.Against, c.Ties
	if d.Verdict != stats.Same {
		lead := lessOrMore(d.Delta)
		if beside(c.Use, rival) != named {
			lead += " time than " + beside(c.Use, rival)
		}
		if d.Verdict == stats.Unsure {
			lead += ", but that may be noise"
		}
		reasons = append(reasons, lead)
	} else if !slices.Contains(ties, rival) {
		ties = append(slices.Clip(ties), rival)
	}
	if len(ties) > 0 {
		tie := "ties with " + names(c.Use, ties)
		if !slices.ContainsFunc(ties, func(t matrix.Contender) bool { return !r.Results.Simpler(c.Use, t) }) {
			tie += ", and is simpler"
		}
		reasons = append(reasons, tie)
	}
	if others := lists.Filter(c.Unsure, func(u matrix.Contender) bool { return u != rival }); others != nil && d.Verdict != stats.Unsure {
		reasons = append(reasons, names(c.Use, others)+" may be as fast")
	}
	return strings.Join(reasons, "; ")
}

func lessOrMore(delta float64) string {
	if delta > 0 {
		return roughPercent(delta) + " more"
	}
	return roughPercent(-delta) + " less"
}

// saving writes a fall in time as a share saved, with its interval.
func saving(d *advice.Difference) string {
	if d.Untested() {
		return render.Percent(-d.Delta) + " (untested)"
	}
	return fmt.Sprintf("%s (%s to %s)", render.Percent(-d.Delta), render.Percent(-d.High), render.Percent(-d.Low))
}

func choiceTable(b advice.Brief) render.Table {
	t := render.Table{Keys: 2, Head: []string{"if your transport", "use", "a reply takes", "against", "saves", "of its time"}}
	for _, p := range b.Picks {
		words := transports[p.Situation]
		row := render.Fields(words.name+words.gloss, p.Use.Strategy, render.Duration(p.Ranking.Leader().Ns.Value), "-", "-", "-")
		if g := p.Worth; g != nil {
			row = append(row[:2], render.Fields(render.Duration(g.Ns), beside(p.Use, g.Against), render.Duration(g.SavedNs()), shareSaved(g.Change))...)
			if !g.Change.Verdict.Decided() {
				row[5].Aside = g.Change.Finding()
			}
		}
		row[1].Tone = render.Bold
		t.Rows = append(t.Rows, row)
	}
	return t
}

// subjectsAnswer is for a run of outside subjects alone.
func (r *report) subjectsAnswer(b advice.Brief) answer {
	a := answer{Question: "Which subject is fastest?", Parts: []render.Table{r.kindTable(b)}}
	if len(b.Picks) == 0 {
		return a
	}
	a.Table = r.placeTable(lists.Map(b.Picks, func(p advice.Pick) *advice.Ranking { return p.Ranking }),
		r.Results.BaselineFor(b.Baseline, b.Picks[0].Use), matrix.Contender.Outside)
	a.Points = r.points(b)
	a.Headline.Text = strings.Join(lists.Map(b.Picks, func(p advice.Pick) string {
		on := over(p.Path)
		switch {
		case p.Worth == nil:
			return fmt.Sprintf("Only %s could be ranked %s.", p.Use, on)
		case len(p.Unsure) > 0:
			return fmt.Sprintf("Undecided %s, though %s leads (%s).", on, p.Use, r.grounds(p.Choice, ""))
		case len(p.Ties) > 0 && !p.Worth.Change.Verdict.Decided():
			return fmt.Sprintf("It is a tie %s between %s: take the simplest.", on, names(p.Use, p.Winners()))
		case len(p.Ties) > 0:
			return fmt.Sprintf("It is a tie %s between %s, at about %s time than %s: take the simplest.",
				on, names(p.Use, p.Winners()), lessOrMore(p.Worth.Change.Delta), p.Worth.Against)
		}
		return fmt.Sprintf("The fastest %s is %s, which takes %s.", on, p.Use, r.grounds(p.Choice, ""))
	}), " ")
	return a
}
