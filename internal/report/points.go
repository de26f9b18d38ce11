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
func (r *report) points(picks ...advice.Pick) (said prose) {
	if len(picks) == 0 {
		return nil
	}
	for _, p := range picks {
		r.cautions(&said, p)
	}
	r.otherShapes(&said, picks)
	first := picks[0]
	if r.opts.Rate > 0 {
		r.price(&said, first)
	}
	if first.Situation != advice.HandsOnValues && !r.ofSubjects() && r.Inside != nil {
		said = append(said, r.insideAnSDK().String())
	}
	dependence(&said, picks)
	if slices.ContainsFunc(picks, func(p advice.Pick) bool { return len(p.Unsure) > 0 && !p.Worth.Change.Untested() }) {
		said.say("Noise leaves part of the answer open. Run more --rounds, or on a quieter machine.")
	}
	if len(first.Stakes) > 0 && !first.Use.Outside() && first.Worth.Change.Verdict == stats.Better {
		said = append(said, roundTrip(first))
	}
	// What a codec saves on the replies alone would mislead where it is known over all of some traffic.
	if len(first.Codecs) > 0 && r.wholeFor(picks) == nil {
		said = append(said, otherCodecs(first))
	}
	return said
}

// cautions say what a pick leaves out, or what casts doubt on it.
func (r *report) cautions(said *prose, p advice.Pick) {
	if p.Unit == record.MeanNsPerOp {
		said.say("On %s, the answer is by plain means, which count stalls. Typical times disagree.", p.Path)
	}
	for _, stalls := range groupBy(p.Stalls, rivalOf) {
		who := stalls[0].Rival
		said.say("%s stalls %s. Its plain mean, against %s's, is %s.", who.Strategy, p.Path.Where(), p.Yardstick(who).Strategy,
			join(stalls, func(u advice.Upset) string { return change(u.Change.Delta) + " for " + payloadName(u.Cell) }))
	}
	for _, alike := range groupBy(p.Lacks, func(l advice.Lack) string { return fmt.Sprint(l.Missing) }) {
		who, cells := join(alike, advice.Lack.String), payloadNames(alike[0].Missing)
		if alike[0].Ranked {
			said.say("The ranking on %s leaves out %s, for want of times from %s.", p.Path, cells, who)
		} else {
			said.say("Not ranked on %s, for lack of %s: %s.", p.Path, cells, who)
		}
	}
	if p.Worth != nil && p.Against() != r.Base() {
		said.say("The baseline, %s, was not timed in all of the cells on %s, so the runner-up stands in for it.", r.Base(), p.Path)
	}
	if g := p.CPUWinner; g != nil {
		said.say("CPU time, which includes garbage collection, disagrees %s: %s takes %s.",
			where(p), g.Strategy, than(g.Change, p.Use.Strategy))
	}
}

// otherShapes names the kinds of result that were timed only under another codec. Without
// them, the difference between two codecs' answers would look like the codecs' own.
func (r *report) otherShapes(said *prose, picks []advice.Pick) {
	if r.ofSubjects() {
		return
	}
	var paths, shapes []string
	for _, p := range picks {
		for _, cell := range r.Cells {
			times := func(row advice.Row) bool {
				return row.Path == cell.Path && row.Shape == cell.Shape && row.Codec == r.Codec
			}
			if cell.Path == p.Path && !slices.ContainsFunc(r.Rows, times) {
				paths, shapes = append(paths, string(cell.Path)), append(shapes, string(cell.Shape))
			}
		}
	}
	if slices.Sort(shapes); shapes != nil {
		said.say("On %s, %s was not timed on %s, so another codec's answer there is not comparable.",
			render.Join(slices.Compact(paths), 3), r.Codec, render.Join(slices.Compact(shapes), 5))
	}
}

// insideAnSDK is for the maintainer of an SDK that marshals the result already.
func (r *report) insideAnSDK() (said prose) {
	said.say("Inside an SDK that marshals already, single costs what unchecked does on wrap: %s.",
		than(r.Inside.Change, beside(r.Inside.Contender, r.Inside.Against)+" in front of the SDK"))
	if r.Spliced != nil {
		said.say("Writing the envelope around the result's bytes (spliced) takes %s.", than(r.Spliced.Change, "single inside"))
	}
	return said
}

// price states a pick in cores: over the mix, or else at the least and the
// greatest size of the first shape.
func (r *report) price(said *prose, p advice.Pick) {
	sweep := filter(p.Prices, func(price advice.Price) bool { return price.Cell.Shape == p.Prices[0].Cell.Shape })
	var figures []string
	for _, price := range slices.Compact([]advice.Price{sweep[0], sweep[len(sweep)-1]}) {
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
	if sweep[0].FromWall {
		clock = " (from wall time, as CPU time is missing)"
	}
	said.say("CPU at %s replies a second%s: %s.", figure(r.Rate), clock, strings.Join(figures, "; "))
}

// roundTrip gives the least and the most that is at stake for a caller.
func roundTrip(p advice.Pick) string {
	bySaving := func(a, b advice.Stake) int { return cmp.Compare(b.Change.Delta, a.Change.Delta) }
	ends := []advice.Stake{slices.MinFunc(p.Stakes, bySaving), slices.MaxFunc(p.Stakes, bySaving)}
	text := fmt.Sprintf("Against %s, a whole round trip on %s changes by %s.", beside(p.Use, p.Worth.Against), ends[0].Path,
		join(ends, func(s advice.Stake) string {
			return fmt.Sprintf("%s for %s (%s of %s)",
				margin(s.Change), payloadName(s.Cell), signedDuration(-s.SavedNs), render.Duration(s.RoundTripNs))
		}))
	if !slices.ContainsFunc(p.Stakes, func(s advice.Stake) bool { return max(-s.Change.Low, s.Change.High) >= advice.Negligible }) {
		text += " That hardly matters."
	}
	return text
}

func rivalOf(u advice.Upset) matrix.Contender { return u.Rival }

// dependence says where the winner changes.
func dependence(said *prose, picks []advice.Pick) {
	var changes prose
	for _, p := range picks {
		for _, won := range groupBy(p.Upsets, rivalOf) {
			var cells []matrix.Cell
			lead, by := 0.0, "by"
			for _, u := range won {
				cells, lead = append(cells, u.Cell), max(lead, -u.Change.Delta)
			}
			if len(won) > 1 {
				by = "by up to"
			}
			changes.say("%s, %s beats %s %s %s for %s",
				where(p), won[0].Rival.Strategy, p.Use.Strategy, by, percent(lead), payloadNames(cells))
		}
	}
	if changes != nil {
		said.say("The winner depends on your mix: %s.", strings.Join(changes, "; "))
	}
}

// otherCodecs names those that were shown to be faster.
func otherCodecs(p advice.Pick) string {
	faster := filter(p.Codecs, isFaster)
	if faster == nil {
		return "No other codec was shown to be faster."
	}
	return fmt.Sprintf("If you %s, a faster codec changes %s's time by %s.", readers[p.Situation].short, p.Use.Strategy,
		join(faster, func(g advice.Gap) string {
			return fmt.Sprintf("%s (%s)", change(g.Change.Delta), strings.TrimPrefix(g.String(), p.Use.Strategy+"/"))
		}))
}

func isFaster(g advice.Gap) bool { return g.Change.Verdict == stats.Better }

// untimed returns the situations that an answer about strategies leaves out.
func (r *report) untimed() []advice.Situation {
	if r.ofSubjects() || len(r.Picks) == 0 {
		return nil
	}
	return filter(advice.Situations, func(s advice.Situation) bool {
		return !slices.ContainsFunc(r.Picks, func(p advice.Pick) bool { return p.Situation == s })
	})
}

func (r *report) howToTime(all ...advice.Situation) string {
	var paths, who []string
	for _, s := range all {
		paths, who = append(paths, string(s.Path())), append(who, readers[s].short)
	}
	return fmt.Sprintf("For an answer if you %s, run with --path %s --codec %s.",
		strings.Join(who, " or "), strings.Join(paths, ","), r.Codec)
}
