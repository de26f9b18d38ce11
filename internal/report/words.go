package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A conclusion is one answer in words, with every codec on offer.
type conclusion struct {
	Situation string   `json:"situation"`
	Choice    string   `json:"choice"`
	Margins   []string `json:"margins,omitempty"`
	Limits    string   `json:"limits,omitempty"`   // where the choice stops being right
	Cautions  []string `json:"cautions,omitempty"` // what a reader of the choice alone would miss
	Details   []string `json:"details,omitempty"`
	Command   string   `json:"command,omitempty"` // measures what this run did not

	ranking *advice.Ranking
}

var situationNames = map[advice.Situation]string{
	advice.TakesBytes:        "If the transport takes bytes",
	advice.EncodesInternally: "If it encodes internally",
	advice.InMemory:          "In memory",
}

// conclusions gives the three situations, and then any ranking of outside subjects.
func (r *report) conclusions() []conclusion {
	answers := lists.Filter(r.Answers, func(a advice.Answer) bool { return a.Ranking != nil || !r.Results.OnlySubjects })
	all := notNull(lists.Map(answers, r.conclude))
	for _, ranking := range r.Outside {
		c := conclusion{Situation: "With outside subjects, on " + string(ranking.Path), Choice: r.choice(ranking), ranking: ranking}
		for _, s := range ranking.Standings[1:] {
			if s.Outside() || len(c.Margins) == 0 && ranking.Leader().Outside() {
				c.Margins = append(c.Margins, r.margin(ranking.Leader(), s))
			}
		}
		c.Cautions = r.cautions(ranking)
		all = append(all, c)
	}
	return all
}

func (r *report) conclude(a advice.Answer) conclusion {
	c := conclusion{Situation: situationNames[a.Situation], ranking: a.Ranking}
	if a.Ranking == nil {
		return r.unanswered(a.Situation, c)
	}
	leader := a.Ranking.Leader()
	c.Choice, c.Limits, c.Cautions = r.choice(a.Ranking), r.limits(a), r.cautions(a.Ranking)
	for _, m := range a.Margins {
		c.Margins = append(c.Margins, r.margin(leader, m.Standing))
		if len(m.Stakes) > 0 {
			c.Details = append(c.Details, roundTrip(m.Stakes, leader.String(), m.String()))
		}
	}
	if len(a.Margins) == 0 {
		c.Margins = []string{"It is the only contender that could be ranked, so this compares nothing."}
	}
	if u := a.CPUWinner; u != nil {
		c.Cautions = append(c.Cautions, fmt.Sprintf("CPU time, which includes garbage collection, disagrees: %s uses %s less than %s (%s).",
			r.entrant(u.Rival), render.Percent(-u.Change.Delta), leader.Contender, lessBy(u.Change)))
	}
	if len(a.ByCodec) > 1 {
		best := func(cc advice.CodecChoice) string { return strings.Join(cc.Strategies, " or ") }
		choices := lists.Map(lists.Group(a.ByCodec, best), func(alike []advice.CodecChoice) string {
			return best(alike[0]) + " under " + render.Join(lists.Map(alike, func(cc advice.CodecChoice) string { return cc.Codec }), len(alike))
		})
		c.Details = append(c.Details, "If the codec is fixed: "+strings.Join(choices, "; ")+".")
	}
	c.Details = append(c.Details, r.price(append([]advice.Standing{leader}, lists.Map(a.Margins, func(m advice.Margin) advice.Standing { return m.Standing })...)))
	if a.Situation == advice.EncodesInternally && a.Ranking.Path != matrix.Wrap {
		c.Details = append(c.Details, "single is left out, since only the path wrap shows what its bytes cost such a transport.")
	}
	return c
}

func (r *report) unanswered(s advice.Situation, c conclusion) conclusion {
	why := "This run did not time it."
	c.Choice, c.Command = "Not measured", "acp-bench run --path "+string(s.Paths()[0])
	timed := slices.ContainsFunc(r.Results.Cells, func(cell matrix.Cell) bool { return slices.Contains(s.Paths(), cell.Path) })
	if timed || len(r.Results.Cells) == 0 && r.run.Failed() != nil {
		c.Choice, why = "Nothing to rank", "No contender that is on offer here has times for the mix."
	}
	c.Margins = []string{why + " To find out:"}
	return c
}

func (r *report) choice(ranking *advice.Ranking) string {
	winners := lists.Map(ranking.Winners(), r.entrant)
	switch {
	case len(winners) == 1:
		return winners[0]
	case behindBy("untested", ranking) != nil:
		return "Undecided, as one round allows no test"
	case behindBy("unsure", ranking) != nil:
		return "Undecided between " + render.Join(winners, 4)
	}
	return "A tie between " + render.Join(winners, 4)
}

// behindBy returns those against whom the leader has that finding.
func behindBy(finding string, ranking *advice.Ranking) []advice.Standing {
	return lists.Filter(ranking.Standings[1:], func(s advice.Standing) bool { return s.Lead.Finding() == finding })
}

func lessBy(d *advice.Difference) string {
	return fmt.Sprintf("95%% interval %s to %s", render.Percent(-d.High), render.Percent(-d.Low))
}

func (r *report) margin(leader, rival advice.Standing) string {
	a, b, d := r.entrant(leader.Contender), r.entrant(rival.Contender), rival.Lead
	times := fmt.Sprintf("%s a reply against %s", render.Duration(leader.Ns.Value), render.Duration(rival.Ns.Value))
	switch {
	case d.Untested():
		return fmt.Sprintf("%s took %s for %s, which may be chance.", a, times, b)
	case d.Verdict == stats.Unsure:
		return fmt.Sprintf("%s was not shown to beat %s: %s (95%% interval of the change %s%s).", a, b, times, render.Interval(d.Low, d.High), uncorrected(d))
	case d.Verdict == stats.Same:
		return fmt.Sprintf("%s ties with %s: %s (95%% interval of the change %s).", a, b, times, render.Interval(d.Low, d.High))
	}
	return fmt.Sprintf("%s takes %s less time than %s (%s): %s.", a, render.Percent(-d.Delta), b, lessBy(d), times)
}

// uncorrected explains an interval that leaves out zero though no lead was shown.
func uncorrected(d *advice.Difference) string {
	if d.High < 0 {
		return ", before allowing for the number of comparisons"
	}
	return ""
}

func (r *report) limits(a advice.Answer) string {
	leader := a.Ranking.Leader().Contender
	switch {
	case a.Checked == 0 || len(a.Ranking.Standings) > 1 && a.Ranking.Standings[1].Lead.Untested():
		return ""
	case len(a.Upsets) == 0:
		return fmt.Sprintf("Nothing was shown to beat %s in the %s measured.", leader, render.Plural(a.Checked, "cell"))
	}
	const mostRivals = 3
	widest := func(upsets []advice.Upset) float64 {
		return slices.Max(lists.Map(upsets, func(u advice.Upset) float64 { return -u.Change.Delta }))
	}
	byRival := lists.Group(a.Upsets, func(u advice.Upset) matrix.Contender { return u.Rival })
	slices.SortStableFunc(byRival, func(a, b []advice.Upset) int { return cmp.Compare(widest(b), widest(a)) })
	text := fmt.Sprintf("%s is beaten in %d of %s.", leader, len(a.Upsets), render.Plural(a.Checked, "cell"))
	for _, won := range byRival[:min(len(byRival), mostRivals)] {
		by := roughPercent(widest(won))
		if len(won) > 1 {
			by = "up to " + by
		}
		cells := lists.Map(won, func(u advice.Upset) matrix.Cell { return *u.Cell })
		text += fmt.Sprintf(" %s takes %s less for %s.", r.entrant(won[0].Rival), by, cellsInBrief(cells, a.Ranking.Path))
	}
	if len(byRival) > mostRivals {
		text += " Others win the rest by less."
	}
	return text
}

// cautions says what a ranking leaves open or leaves out.
func (r *report) cautions(ranking *advice.Ranking) []string {
	gaps := r.gaps(ranking)
	if loose := behindBy("unsure", ranking); loose != nil {
		worst := slices.MinFunc(loose, func(a, b advice.Standing) int { return cmp.Compare(a.Lead.Low, b.Lead.Low) })
		gaps = append(gaps, fmt.Sprintf("The run is too noisy to call a winner or a tie: %s could take up to %s less time than %s. Run more rounds, or on a quieter machine.",
			ranking.Leader().Contender, roughPercent(-worst.Lead.Low), worst.Contender))
	}
	return gaps
}

// gaps says what a ranking leaves out.
func (r *report) gaps(ranking *advice.Ranking) (gaps []string) {
	if ranking.Covered < 1-1e-9 {
		gaps = append(gaps, fmt.Sprintf("The cells timed on %s stand for only %s of the replies in the mix.", ranking.Path, smallPercent(ranking.Covered)))
	}
	for _, alike := range lists.Group(ranking.Partial, func(p advice.Partial) string { return fmt.Sprint(p.Missing) }) {
		gap := fmt.Sprintf("Not ranked, for lack of %s: %s.", cellsInBrief(alike[0].Missing, ranking.Path),
			render.Join(lists.Map(alike, func(p advice.Partial) string { return r.entrant(p.Contender) }), 4))
		if ahead := lists.Filter(alike, func(p advice.Partial) bool { return p.Shared != nil && p.Shared.Verdict == stats.Better }); ahead != nil {
			best := slices.MinFunc(ahead, func(a, b advice.Partial) int { return cmp.Compare(a.Shared.Delta, b.Shared.Delta) })
			gap += fmt.Sprintf(" In the rest of the mix, %s takes %s less time than %s.", best.Contender, roughPercent(-best.Shared.Delta), ranking.Leader().Contender)
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

// price states the choice in cores. It uses one clock for all whom it names.
func (r *report) price(named []advice.Standing) string {
	byWall := slices.ContainsFunc(named, func(s advice.Standing) bool { return s.CPUNs == nil })
	uses := lists.Map(named, func(s advice.Standing) string {
		ns := s.Ns.Value
		if !byWall {
			ns = s.CPUNs.Value
		}
		cores := ns * r.Rate / 1e9
		if cores >= 1 {
			return fmt.Sprintf("%s cores with %s", render.Digits(cores), s.Contender)
		}
		return fmt.Sprintf("%s of a core with %s", smallPercent(cores), s.Contender)
	})
	rate := render.Terse(render.Digits(r.Rate))
	if r.Rate >= 1000 {
		rate = render.Count(r.Rate)
	}
	text := fmt.Sprintf("CPU at %s replies a second: %s", rate, strings.Join(uses, ", "))
	if byWall {
		text += " (from wall time, as CPU time is missing)"
	}
	return text + "."
}

// mixStatement says how cells were weighed, or returns "" if none were.
func (r *report) mixStatement() string {
	i := slices.IndexFunc(r.Answers, func(a advice.Answer) bool { return a.Ranking != nil })
	if i < 0 {
		return ""
	}
	shares := r.Answers[i].Ranking.Shares
	total := func(alike []advice.Share) (sum float64) {
		for _, s := range alike {
			sum += s.Share
		}
		return sum
	}
	shapes := lists.Map(lists.Group(shares, func(s advice.Share) matrix.Shape { return s.Shape }), func(alike []advice.Share) string {
		return smallPercent(total(alike)) + " " + string(alike[0].Shape)
	})
	bySize := slices.SortedStableFunc(slices.Values(shares), func(a, b advice.Share) int { return cmp.Compare(a.Size, b.Size) })
	sizes := lists.Map(lists.Group(bySize, func(s advice.Share) matrix.Size { return s.Size }), func(alike []advice.Share) string {
		return smallPercent(total(alike)) + " at " + sizeName(alike[0].Size)
	})
	source := map[advice.MixSource]string{
		advice.GivenMix:    "The mix is the one given",
		advice.RecordedMix: "The mix is that of the recorded traffic",
		advice.DefaultMix:  "The mix is the default (see report --mix), in which every cell carries the same number of bytes",
	}[r.MixSource]
	return fmt.Sprintf("%s. Of the replies on %s: %s; %s.", source, shares[0].Path, render.Join(shapes, 8), render.Join(sizes, 6))
}

// remarks are what holds for all the conclusions.
func (r *report) remarks() []string {
	var remarks []string
	if split := lists.Filter(r.Rows, func(row advice.Row) bool { return !row.Reference && row.Versus.Disagrees() }); split != nil {
		remarks = append(remarks, fmt.Sprintf("Against %s, wall time and CPU time disagree for %s.", r.Baseline,
			render.Join(lists.Map(split, func(row advice.Row) string {
				return fmt.Sprintf("%s at %s (%s wall, %s CPU)", row.Contender, cellName(row.Cell), render.Signed(roughPercent(row.Versus.Time.Delta)), render.Signed(roughPercent(row.Versus.CPU.Delta)))
			}), 4)))
	}
	if len(r.Fits) > 0 && !r.Results.OnlySubjects && len(r.Crossings) == 0 {
		remarks = append(remarks, "No two strategies under one codec were shown to change places between the sizes measured.")
	}
	if mix := r.mixStatement(); mix != "" {
		remarks = append(remarks, mix)
	}
	return remarks
}

const method = "Verdicts come from a paired t-test on the rounds' log ratios, with Holm's correction. " +
	"A tie is a difference under 1%, or one that the test does not show and whose interval is within 10%."
