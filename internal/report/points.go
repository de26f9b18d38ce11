package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// points are the sentences under the answer for some picks, the weightiest first.
func (r *report) points(picks ...advice.Pick) []string {
	if len(picks) == 0 {
		return nil
	}
	var all []string
	for _, p := range picks {
		all = append(all, r.cautions(p)...)
	}
	first := picks[0]
	if r.opts.Rate > 0 {
		all = append(all, r.price(first))
	}
	if first.Situation != advice.HandsOnValues && !r.ofSubjects() {
		all = append(all, r.insideAnSDK())
	}
	all = append(all, dependence(picks))
	if slices.ContainsFunc(picks, func(p advice.Pick) bool { return len(p.Unsure) > 0 && !p.Worth.Change.Untested() }) {
		all = append(all, "Noise leaves part of the answer open. Run more --rounds, or on a quieter machine.")
	}
	return sentences(append(all, roundTrip(first), r.otherCodecs(first))...)
}

// cautions say what a pick leaves out, or what casts doubt on it.
func (r *report) cautions(p advice.Pick) (all []string) {
	say := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if p.Unit == record.MeanNsPerOp {
		say("On %s, the answer is by plain means, which count stalls. Typical times disagree.", p.Path)
	}
	for _, stalls := range groupBy(p.Stalls, rivalOf) {
		say("%s stalls %s. Its plain mean, against %s's, is %s.", stalls[0].Rival.Strategy, p.Path.Where(), p.Yardstick(stalls[0].Rival).Strategy,
			join(stalls, func(u advice.Upset) string { return change(u.Change.Delta) + " for " + payloadName(u.Cell) }))
	}
	for _, alike := range groupBy(p.Lacks, func(l advice.Lack) string { return fmt.Sprint(l.Missing) }) {
		who, cells := join(alike, advice.Lack.String), payloadNames(alike[0].Missing)
		if alike[0].Ranked {
			say("The ranking on %s leaves out %s, for want of times from %s.", p.Path, cells, who)
		} else {
			say("Not ranked on %s, for lack of %s: %s.", p.Path, cells, who)
		}
	}
	if base := r.BaselineUnder(r.Baseline, r.Brief.Codec); p.Worth != nil && p.Standings[0].Against != base {
		say("The baseline, %s, was not timed in all of the cells on %s, so the runner-up stands in for it.", base, p.Path)
	}
	if g := p.CPUWinner; g != nil {
		say("CPU time, which includes garbage collection, disagrees %s: %s takes %s.", where(p), g.Strategy, than(g.Change, p.Use.Strategy))
	}
	return all
}

// insideAnSDK is for the maintainer of an SDK that marshals the result already.
func (r *report) insideAnSDK() string {
	b := r.Brief
	if b.Inside == nil {
		return ""
	}
	text := fmt.Sprintf("Inside an SDK that marshals already, single costs what unchecked does on wrap: %s.",
		than(b.Inside.Change, beside(b.Inside.Contender, b.Inside.Against)+" in front of the SDK"))
	if b.Spliced != nil {
		text += fmt.Sprintf(" Writing the envelope around the result's bytes (spliced) takes %s.", than(b.Spliced.Change, "single inside"))
	}
	return text
}

// price states a pick in cores: over the mix, or else at the least and the
// greatest size of the first shape.
func (r *report) price(p advice.Pick) string {
	ends := groupBy(p.Prices, func(price advice.Price) matrix.Shape { return price.Cell.Shape })[0]
	var figures []string
	for _, price := range slices.Compact([]advice.Price{ends[0], ends[len(ends)-1]}) {
		text := cores(price.Cores) + " with " + p.Use.Strategy
		if p.Worth != nil {
			text += " and " + cores(price.AgainstCores) + " with " + beside(p.Use, p.Worth.Against)
		}
		if p.Equal {
			text += " for " + payloadName(price.Cell)
		}
		figures = append(figures, text)
	}
	clock := ""
	if ends[0].FromWall {
		clock = " (from wall time, as CPU time is missing)"
	}
	return fmt.Sprintf("CPU at %s replies a second%s: %s.", figure(r.Rate), clock, strings.Join(figures, "; "))
}

// roundTrip gives the least and the most that is at stake for a caller.
func roundTrip(p advice.Pick) string {
	if len(p.Stakes) == 0 || p.Use.Outside() || p.Worth.Change.Verdict != stats.Better {
		return ""
	}
	bySaving := func(a, b advice.Stake) int { return cmp.Compare(b.Change.Delta, a.Change.Delta) }
	ends := []advice.Stake{slices.MinFunc(p.Stakes, bySaving), slices.MaxFunc(p.Stakes, bySaving)}
	text := fmt.Sprintf("Against %s, a whole round trip on %s changes by %s.", beside(p.Use, p.Worth.Against), ends[0].Path,
		join(ends, func(s advice.Stake) string {
			return fmt.Sprintf("%s for %s (%s of %s)", margin(s.Change), payloadName(s.Cell), signedDuration(-s.SavedNs), render.Duration(s.RoundTripNs))
		}))
	if !slices.ContainsFunc(p.Stakes, func(s advice.Stake) bool { return max(-s.Change.Low, s.Change.High) >= advice.Negligible }) {
		text += " That hardly matters."
	}
	return text
}

func rivalOf(u advice.Upset) matrix.Contender { return u.Rival }

// dependence says where the winner changes.
func dependence(picks []advice.Pick) string {
	var changes []string
	for _, p := range picks {
		for _, won := range groupBy(p.Upsets, rivalOf) {
			var cells []matrix.Cell
			lead, by := 0.0, "by "
			for _, u := range won {
				cells, lead = append(cells, u.Cell), max(lead, -u.Change.Delta)
			}
			if len(won) > 1 {
				by = "by up to "
			}
			changes = append(changes, fmt.Sprintf("%s, %s beats %s %s for %s", where(p), won[0].Rival.Strategy, p.Use.Strategy, by+percent(lead), payloadNames(cells)))
		}
	}
	if changes == nil {
		return ""
	}
	return "The winner depends on your mix: " + strings.Join(changes, "; ") + "."
}

// otherCodecs names those that were shown to be faster. What they save on the
// replies alone would mislead where it is known over all of some traffic.
func (r *report) otherCodecs(p advice.Pick) string {
	if len(p.Codecs) == 0 || r.wholeFor([]advice.Pick{p}) != nil {
		return ""
	}
	faster := fasterOf(p.Codecs)
	if len(faster) == 0 {
		return "No other codec was shown to be faster."
	}
	return fmt.Sprintf("If you %s, a faster codec changes %s's time by %s.", readers[p.Situation].short, p.Use.Strategy,
		join(faster, func(g advice.Gap) string {
			return fmt.Sprintf("%s (%s)", change(g.Change.Delta), strings.TrimPrefix(g.String(), p.Use.Strategy+"/"))
		}))
}

func fasterOf(gaps []advice.Gap) []advice.Gap {
	return slices.DeleteFunc(slices.Clone(gaps), func(g advice.Gap) bool { return g.Change.Verdict != stats.Better })
}

// untimed returns the situations that the answer has no pick for.
func (r *report) untimed() []advice.Situation {
	return slices.DeleteFunc(slices.Clone(advice.Situations), func(s advice.Situation) bool {
		return r.ofSubjects() || slices.ContainsFunc(r.Brief.Picks, func(p advice.Pick) bool { return p.Situation == s })
	})
}

func (r *report) howToTime(all ...advice.Situation) string {
	var paths, who []string
	for _, s := range all {
		paths, who = append(paths, string(readers[s].path)), append(who, readers[s].short)
	}
	if paths == nil || len(r.Brief.Picks) == 0 {
		return ""
	}
	return fmt.Sprintf("For an answer if you %s, run with --path %s --codec %s.", strings.Join(who, " or "), strings.Join(paths, ","), r.Brief.Codec)
}
