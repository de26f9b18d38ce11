package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// points are the sentences under an answer's table.
func (r *report) points(b advice.Brief) []string {
	if len(b.Picks) == 0 {
		return nil
	}
	first := b.Picks[0]
	all := []string{worth(first), r.atRate(first), dependence(b), noise(b)}
	for _, p := range b.Picks {
		all = slices.Concat(all, []string{byCPU(p)}, r.pickGaps(p))
	}
	return lists.Unique(sentences(append(all, otherCodecs(first))...), strings.Clone)
}

// where names the transport of a pick.
func where(p advice.Pick) string {
	if p.Use.Outside() {
		return over(p.Path)
	}
	return "if it " + transports[p.Situation].name
}

// atRate prices the choice for a reader who gave a rate.
func (r *report) atRate(p advice.Pick) string {
	if r.Rate == advice.DefaultRate {
		return ""
	}
	return r.price(lists.Filter(p.Ranking.Standings, func(s advice.Standing) bool {
		return s.Contender == p.Use || p.Worth != nil && s.Contender == p.Worth.Against
	}))
}

func byCPU(p advice.Pick) string {
	if p.CPUWinner == nil {
		return ""
	}
	return fmt.Sprintf("CPU time, which includes garbage collection, disagrees %s: %s uses %s less than %s.",
		where(p), p.CPUWinner.Rival.Strategy, shareSaved(p.CPUWinner.Change), p.Ranking.Leader().Strategy)
}

// worth says what a choice is worth in whole round trips, if any were timed.
func worth(p advice.Pick) string {
	if len(p.Stakes) == 0 {
		return ""
	}
	return roundTrip(p.Stakes, p.Use.Strategy, beside(p.Use, p.Worth.Against))
}

// roundTrip gives the least and the most that is at stake.
func roundTrip(stakes []advice.Stake, choice, rival string) string {
	byShare := func(a, b advice.Stake) int { return cmp.Compare(a.Share(), b.Share()) }
	ends := slices.Compact([]advice.Stake{slices.MinFunc(stakes, byShare), slices.MaxFunc(stakes, byShare)})
	figures := lists.Map(ends, func(s advice.Stake) string {
		return fmt.Sprintf("%s for %s (%s of %s)", shareSaved(s.Change), payloadAt(s.Cell), render.Duration(s.SavedNs), render.Duration(s.RoundTripNs))
	})
	text := fmt.Sprintf("Of a whole round trip %s with %s, %s saves %s.", over(ends[0].Path), rival, choice, strings.Join(figures, " and "))
	if !slices.ContainsFunc(stakes, advice.Stake.MayMatter) {
		text += " That hardly matters."
	}
	return text
}

// dependence names the widest upset on each transport.
func dependence(b advice.Brief) string {
	var upsets []string
	for _, p := range lists.Filter(b.Picks, func(p advice.Pick) bool { return len(p.Upsets) > 0 }) {
		u := p.Upsets[0]
		upsets = append(upsets, fmt.Sprintf("%s, %s beats %s by %s for %s", where(p), u.Rival.Strategy, p.Use.Strategy, roughPercent(-u.Change.Delta), payloadAt(*u.Cell)))
	}
	switch {
	case upsets != nil:
		return "The winner depends on your mix: " + strings.Join(upsets, "; ") + "."
	case slices.ContainsFunc(b.Picks, func(p advice.Pick) bool { return p.Worth == nil || len(p.Unsure) > 0 || len(p.Ranking.Shares) < 2 }):
		return ""
	}
	return fmt.Sprintf("For ordinary replies, no shape or size that was timed had another winner by over %s.", smallPercent(advice.Negligible))
}

func noise(b advice.Brief) string {
	if !slices.ContainsFunc(b.Picks, func(p advice.Pick) bool { return behindBy("unsure", p.Ranking) != nil }) {
		return ""
	}
	return "The run is too noisy to settle every choice, as a lead must hold with all pairs tested at once. Run more --rounds, or on a quieter machine."
}

// otherCodecs names those that were shown to be faster.
func otherCodecs(p advice.Pick) string {
	if len(p.Codecs) == 0 {
		return ""
	}
	faster := lists.Filter(p.Codecs, func(g advice.Gap) bool { return g.Change.Verdict == stats.Better })
	if faster == nil {
		return "No other codec was shown to be faster."
	}
	figures := lists.Map(faster, func(g advice.Gap) string {
		name := codecName(g.Codec)
		if g.Strategy != p.Use.Strategy {
			name += ", with " + g.Strategy
		}
		return shareSaved(g.Change) + " (" + name + ")"
	})
	return fmt.Sprintf("If it %s, a faster codec cuts %s's time by %s.", transports[p.Situation].name, p.Use.Strategy, either(figures))
}

// pickGaps says what a pick leaves out.
func (r *report) pickGaps(p advice.Pick) []string {
	gaps := r.gaps(p.Ranking)
	if p.Situation == advice.EncodesInternally && p.Path != matrix.Wrap {
		gaps = append(gaps, fmt.Sprintf("The answer for a transport that encodes internally is from the path %s, without single.", p.Path))
	}
	return gaps
}

// untimed says how to get the answers that a run lacks.
func untimed(b advice.Brief) string {
	missing := lists.Filter(advice.Situations, func(s advice.Situation) bool {
		i := slices.IndexFunc(b.Picks, func(p advice.Pick) bool { return p.Situation == s })
		return i < 0 || s == advice.EncodesInternally && b.Picks[i].Path != matrix.Wrap
	})
	if missing == nil || len(b.Picks) == 0 {
		return ""
	}
	return howToTime(b.Codec, missing...)
}

func howToTime(codec string, all ...advice.Situation) string {
	flags := "--path " + strings.Join(lists.Map(all, func(s advice.Situation) string { return string(s.Paths()[0]) }), ",")
	if codec != catalog.Builtin.Codecs[0].Name {
		flags += " --codec " + codec
	}
	return fmt.Sprintf("To time a transport that %s, run with %s.", either(lists.Map(all, func(s advice.Situation) string { return transports[s].name })), flags)
}
