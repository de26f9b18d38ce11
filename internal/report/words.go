package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// A conclusion is one answer in words.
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
	all := each(r.Answers, r.conclude)
	for _, ranking := range r.Outside {
		c := conclusion{Situation: "With outside subjects, on " + string(ranking.Path), Choice: r.choice(ranking), ranking: ranking}
		for _, s := range ranking.Standings[1:] {
			if s.Codec == matrix.OwnCodec || len(c.Margins) == 0 && ranking.Leader().Codec == matrix.OwnCodec {
				c.Margins = append(c.Margins, r.margin(ranking.Leader(), s))
			}
		}
		c.Cautions = r.gaps(ranking)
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
	c.Choice, c.Limits, c.Cautions = r.choice(a.Ranking), r.limits(a), r.gaps(a.Ranking)
	for _, m := range a.Margins {
		c.Margins = append(c.Margins, r.margin(leader, m.Standing))
		if len(m.Stakes) > 0 && !slices.ContainsFunc(m.Stakes, matters) {
			c.Cautions = append(c.Cautions, stakes(m))
		} else if len(m.Stakes) > 0 {
			c.Details = append(c.Details, stakes(m))
		}
	}
	if len(a.Margins) == 0 {
		c.Margins = []string{"It is the only contender that could be ranked, so this compares nothing."}
	}
	if u := a.CPUWinner; u != nil {
		c.Cautions = append(c.Cautions, fmt.Sprintf("CPU time, which includes garbage collection, disagrees: %s uses %s less than %s (%s).",
			r.entrant(u.Rival), percent(-u.Change.Delta), leader.Contender, lessBy(u.Change)))
	}
	if len(a.ByCodec) > 1 {
		c.Details = append(c.Details, "If the codec is fixed: "+strings.Join(each(a.ByCodec, func(cc advice.CodecChoice) string {
			return strings.Join(cc.Strategies, " or ") + " under " + cc.Codec
		}), "; ")+".")
	}
	c.Details = append(c.Details, r.price(a))
	if a.Situation == advice.EncodesInternally {
		c.Details = append(c.Details, "single is not on offer here, since the transport has no use for its bytes.")
	}
	return c
}

func (r *report) unanswered(s advice.Situation, c conclusion) conclusion {
	why := "This run did not time it."
	c.Choice, c.Command = "Not measured", "acp-bench run --path "+string(s.Paths()[0])
	if s == advice.EncodesInternally {
		c.Command += " --strategy gate,persite,typed"
	}
	timed := slices.ContainsFunc(r.Results.Cells, func(cell matrix.Cell) bool { return slices.Contains(s.Paths(), cell.Path) })
	if timed || len(r.Results.Cells) == 0 && len(r.failedNames()) > 0 {
		c.Choice, why = "Nothing to rank", "No contender that is on offer here has times for the mix."
	}
	c.Margins = []string{why + " To find out:"}
	return c
}

func (r *report) choice(ranking *advice.Ranking) string {
	winners := each(ranking.Winners(), r.entrant)
	switch {
	case len(winners) == 1:
		return winners[0]
	case slices.ContainsFunc(ranking.Standings[1:], func(s advice.Standing) bool { return s.Lead.Verdict == advice.Untested }):
		return "Undecided: one round allows no test"
	}
	return "Tie: " + list(winners, 4)
}

func lessBy(d *advice.Difference) string {
	return fmt.Sprintf("95%% interval %s to %s", percent(-d.High), percent(-d.Low))
}

func (r *report) margin(leader, rival advice.Standing) string {
	a, b, d := r.entrant(leader.Contender), r.entrant(rival.Contender), rival.Lead
	times := fmt.Sprintf("%s a reply against %s", duration(leader.Ns.Value), duration(rival.Ns.Value))
	switch d.Verdict {
	case advice.Untested:
		return fmt.Sprintf("%s took %s for %s, which may be chance.", a, times, b)
	case advice.Tie:
		return fmt.Sprintf("%s ties with %s: %s (95%% interval of the change %s to %s).", a, b, times, change(d.Low), change(d.High))
	}
	return fmt.Sprintf("%s takes %s less time than %s (%s): %s.", a, percent(-d.Delta), b, lessBy(d), times)
}

func (r *report) limits(a advice.Answer) string {
	leader := a.Ranking.Leader().Contender
	switch {
	case a.Checked == 0 || len(a.Ranking.Standings) > 1 && a.Ranking.Standings[1].Lead.Verdict == advice.Untested:
		return ""
	case len(a.Upsets) == 0:
		return fmt.Sprintf("Nothing was shown to beat %s in the %s measured.", leader, plural(a.Checked, "cell"))
	}
	worstFirst := slices.SortedStableFunc(slices.Values(a.Upsets), func(a, b advice.Upset) int { return cmp.Compare(a.Change.Delta, b.Change.Delta) })
	return fmt.Sprintf("%s is beaten in %d of %s: %s.", leader, len(a.Upsets), plural(a.Checked, "cell"),
		list(each(worstFirst, func(u advice.Upset) string {
			where := cellName(*u.Cell)
			if u.Cell.Path == a.Ranking.Path {
				where = payloadName(*u.Cell)
			}
			return fmt.Sprintf("at %s by %s (%s)", where, r.entrant(u.Rival), change(u.Change.Delta))
		}), 4))
}

// gaps says what a ranking leaves out.
func (r *report) gaps(ranking *advice.Ranking) []string {
	var gaps []string
	if ranking.Covered < 1-1e-9 {
		gaps = append(gaps, fmt.Sprintf("The cells timed on %s stand for only %s of the replies in the mix.", ranking.Path, smallPercent(ranking.Covered)))
	}
	for _, alike := range groups(ranking.Partial, func(p advice.Partial) string { return fmt.Sprint(p.Missing) }) {
		gap := fmt.Sprintf("Not ranked, for lack of %s: %s.", list(each(alike[0].Missing, payloadName), 3),
			list(each(alike, func(p advice.Partial) string { return r.entrant(p.Contender) }), 4))
		best := slices.MinFunc(alike, func(a, b advice.Partial) int { return cmp.Compare(a.Shared.Delta, b.Shared.Delta) })
		if best.Shared.Verdict == advice.Faster {
			gap += fmt.Sprintf(" In the other cells %s takes %s less time than %s.", best.Contender, percent(-best.Shared.Delta), ranking.Leader().Contender)
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

func matters(s advice.Stake) bool { return s.Share() >= advice.Negligible }

func stakes(m advice.Margin) string {
	where := func(s advice.Stake) string { return payloadName(s.Cell) }
	most := slices.MaxFunc(m.Stakes, func(a, b advice.Stake) int { return cmp.Compare(a.Share(), b.Share()) })
	slight := only(m.Stakes, func(s advice.Stake) bool { return !matters(s) })
	if !matters(most) {
		return fmt.Sprintf("The lead over %s is too small to matter beside the transport: under %s of a round trip on %s at %s.",
			m.Contender, smallPercent(advice.Negligible), most.Path, list(each(slight, where), 4))
	}
	text := fmt.Sprintf("The lead over %s is up to %s of a round trip on %s, at %s.", m.Contender, percent(most.Share()), most.Path, where(most))
	if slight != nil {
		text += fmt.Sprintf(" At %s it is too small to matter beside the transport (under %s).", list(each(slight, where), 4), smallPercent(advice.Negligible))
	}
	return text
}

// price states the choice in cores. It uses one clock for all whom it names.
func (r *report) price(a advice.Answer) string {
	named := append([]advice.Standing{a.Ranking.Leader()}, each(a.Margins, func(m advice.Margin) advice.Standing { return m.Standing })...)
	byWall := slices.ContainsFunc(named, func(s advice.Standing) bool { return s.CPUNs == nil })
	uses := each(named, func(s advice.Standing) string {
		ns := s.Ns.Value
		if !byWall {
			ns = s.CPUNs.Value
		}
		cores := ns * r.Rate / 1e9
		if cores >= 1 {
			return fmt.Sprintf("%s cores with %s", digits(cores), s.Contender)
		}
		return fmt.Sprintf("%s of a core with %s", smallPercent(cores), s.Contender)
	})
	rate := terse(digits(r.Rate))
	if r.Rate >= 1000 {
		rate = count(r.Rate)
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
	shapes := each(groups(shares, func(s advice.Share) matrix.Shape { return s.Shape }), func(alike []advice.Share) string {
		return smallPercent(total(alike)) + " " + string(alike[0].Shape)
	})
	bySize := slices.SortedStableFunc(slices.Values(shares), func(a, b advice.Share) int { return cmp.Compare(a.Size, b.Size) })
	sizes := each(groups(bySize, func(s advice.Share) matrix.Size { return s.Size }), func(alike []advice.Share) string {
		return smallPercent(total(alike)) + " at " + sizeName(alike[0].Size)
	})
	source := map[advice.MixSource]string{
		advice.GivenMix:    "The mix is the one given",
		advice.RecordedMix: "The mix is that of the recorded traffic",
		advice.DefaultMix:  "The mix is the default (see report --mix), in which every cell carries the same number of bytes",
	}[r.MixSource]
	return fmt.Sprintf("%s. Of the replies on %s: %s; %s.", source, shares[0].Path, list(shapes, 8), list(sizes, 6))
}

// remarks are what holds for all the conclusions.
func (r *report) remarks() []string {
	var remarks []string
	if failed := r.failedNames(); failed != nil {
		remarks = append(remarks, fmt.Sprintf("Not ranked where they failed: %s.", list(failed, 8)))
	}
	if split := only(r.Rows, func(row advice.Row) bool { return !row.Reference && row.Versus.Disagrees() }); split != nil {
		remarks = append(remarks, fmt.Sprintf("Against %s, wall time and CPU time disagree for %s.", r.Baseline,
			list(each(split, func(row advice.Row) string {
				return fmt.Sprintf("%s at %s (%s wall, %s CPU)", row.Contender, cellName(row.Cell), change(row.Versus.Time.Delta), change(row.Versus.CPU.Delta))
			}), 4)))
	}
	if len(r.Fits) > 0 && len(r.Crossings) == 0 {
		remarks = append(remarks, "No two strategies under one codec were shown to change places between the sizes measured.")
	}
	if mix := r.mixStatement(); mix != "" {
		remarks = append(remarks, mix)
	}
	return remarks
}

const method = "Verdicts come from a paired t-test on the rounds' log ratios, with Holm's correction. " +
	"A tie is a difference that the test does not show, or one under 1%."
