package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Choice is whom to use over a basis, and what that is worth.
type Choice struct {
	Path matrix.Path `json:"path"`
	// Use is the fastest, or the simplest that ties with it.
	Use    matrix.Contender   `json:"use"`
	Ties   []matrix.Contender `json:"ties,omitempty"`   // the rest of that tie
	Unsure []matrix.Contender `json:"unsure,omitempty"` // neither beaten nor tied, for noise or for want of rounds
	// Simpler is set if Use is known to have less code than all of Ties.
	Simpler bool `json:"-"`
	// Worth sets Use against the baseline, or else against the fastest of the
	// others. It is nil if there are none.
	Worth *Gap `json:"worth,omitempty"`
	// Standings are all who were ranked, fastest first. They are set against the
	// baseline, or against Use if the baseline was not timed in every cell.
	Standings []Gap `json:"standings"`
	// Others are set against the same contender, in the cells that they share with
	// it: references, other codecs, and whoever lacks a cell.
	Others []Gap  `json:"others,omitempty"`
	Lacks  []Lack `json:"lacks,omitempty"`
	Basis

	ranked []matrix.Contender // those of Standings
}

// A Lack names the cells of a mix in which a contender was not timed.
type Lack struct {
	matrix.Contender
	Missing []matrix.Cell `json:"missing"`
	Ranked  bool          `json:"ranked"` // all the same, since those cells were left out for everyone
}

// Winners returns Use, and then all who were not shown to be behind.
func (c *Choice) Winners() []matrix.Contender {
	return slices.Concat([]matrix.Contender{c.Use}, c.Ties, c.Unsure)
}

// Against returns whom Standings and Others are set against.
func (c *Choice) Against() matrix.Contender { return c.Standings[0].Against }

// Yardstick returns whom a contender is measured by: Use or, for Use, its rival in Worth.
func (c *Choice) Yardstick(who matrix.Contender) matrix.Contender {
	if who == c.Use && c.Worth != nil {
		return c.Worth.Against
	}
	return c.Use
}

// choose ranks those under some codecs, or returns nil if there are none.
func (a *Advice) choose(over Basis, codecs ...string) *Choice {
	contenders := a.rankable(over.Cells(), codecs...)
	if contenders == nil {
		return nil
	}
	c := &Choice{Path: over.Shares[0].Path, Basis: a.common(over, contenders)}
	for _, who := range contenders {
		complete := len(a.narrow(c.Basis, who).Shares) == len(c.Shares)
		if complete {
			c.ranked = append(c.ranked, who)
		}
		if missing := over.without(func(s Share) bool { return a.Ranked(s.Cell, who) }).Cells(); missing != nil {
			c.Lacks = append(c.Lacks, Lack{who, missing, complete})
		}
	}
	if a.decide(c); a.meanDisagrees(c) {
		c.Unit = record.MeanNsPerOp
		a.decide(c)
	}

	base := a.BaselineUnder(a.Baseline, codecs[0])
	if g := a.gap(c.Basis, c.Use, base); g == nil || g.Cells < len(c.Shares) {
		base = c.Use
	}
	c.Standings = a.gaps(c.Basis, c.ranked, base)
	for _, rival := range append([]matrix.Contender{base}, c.ranked...) {
		if rival != c.Use {
			c.Worth = a.gap(c.Basis, c.Use, rival)
			break
		}
	}
	return c
}

// withOthers completes a choice that will be shown in full.
func (a *Advice) withOthers(c *Choice) *Choice {
	others := slices.DeleteFunc(slices.Clone(a.Contenders), func(who matrix.Contender) bool { return slices.Contains(c.ranked, who) })
	c.Others = a.gaps(c.Basis, others, c.Against())
	slices.SortStableFunc(c.Others, func(x, y Gap) int { return cmp.Or(byAxis(axes.Codecs, x.Codec, y.Codec), byChange(x, y)) })
	return c
}

// common returns the cells to rank contenders on. With no mix, those are the ones
// that all were timed in. A mix is the reader's own, so it shrinks only to the
// cells of whoever has the most of its bytes.
func (r *Timings) common(over Basis, contenders []matrix.Contender) Basis {
	if shared := r.narrow(over, contenders...); over.Equal && len(shared.Shares) > 0 {
		return shared
	}
	bytes := func(c matrix.Contender) (sum float64) {
		for _, s := range over.Shares {
			if r.Ranked(s.Cell, c) {
				sum += s.Share * bytesOf(s.Cell)
			}
		}
		return sum
	}
	return r.narrow(over, slices.MaxFunc(contenders, func(a, b matrix.Contender) int { return cmp.Compare(bytes(a), bytes(b)) }))
}

// order sorts contenders, fastest first, and reports whether all have the basis's
// unit. The leader is picked from the same data that test it, so the correction
// covers every pair, and not only the leader's.
func (r *Timings) order(over Basis, contenders []matrix.Contender) bool {
	if slices.ContainsFunc(contenders, func(c matrix.Contender) bool { return r.score(over, c) == nil }) {
		return false
	}
	tests := family{Timings: r}
	for j, b := range contenders {
		for _, a := range contenders[:j] {
			tests.gap(over, a, b)
		}
	}
	tests.judge()
	slices.SortStableFunc(contenders, func(a, b matrix.Contender) int { return cmp.Compare(r.gap(over, a, b).Change.Delta, 0) })
	return true
}

// decide sorts the ranked, and names the winners among them.
func (r *Timings) decide(c *Choice) {
	r.order(c.Basis, c.ranked)
	tied := []matrix.Contender{c.ranked[0]}
	c.Unsure = nil
	for _, rival := range c.ranked[1:] {
		switch r.gap(c.Basis, tied[0], rival).Change.Verdict {
		case stats.Same:
			tied = append(tied, rival)
		case stats.Unsure:
			c.Unsure = append(c.Unsure, rival)
		}
	}
	slices.SortStableFunc(tied, r.bySimplicity)
	c.Use, c.Ties = tied[0], tied[1:]
	c.Simpler = len(tied) > 1 && 0 < r.lines(c.Use) && r.lines(c.Use) < r.lines(tied[1])
}

func (r *Timings) bySimplicity(a, b matrix.Contender) int { return r.lines(a) - r.lines(b) }

// lines returns the length of a strategy's code. A user's own was not counted,
// and as 0 it wins a tie, which is no reason for them to change it.
func (r *Timings) lines(c matrix.Contender) int {
	for _, s := range r.run.Sources {
		if s.Strategy == c.Strategy && !c.Outside() {
			return s.Lines
		}
	}
	return 0
}

// meanDisagrees reports whether plain means, which count stalls, tell another
// story of a winner and a rival: the winner is slower, or the rival stalls, or the
// winner's lead goes by more than the width of a tie. A host's pauses alone can
// move a mean far, so that last sign must also be unlikely to be chance.
func (r *Timings) meanDisagrees(c *Choice) bool {
	means := c.in(record.MeanNsPerOp)
	if !r.order(means, slices.Clone(c.ranked)) {
		return false
	}
	for _, winner := range c.Winners() {
		for _, rival := range c.ranked {
			typical, mean := r.gap(c.Basis, winner, rival).Change, r.gap(means, winner, rival).Change
			if rival == winner {
				continue
			}
			lost := typical.Verdict != stats.Unsure && mean.Verdict != stats.Better &&
				mean.Delta > max(-Negligible, typical.Delta+rule.Within)
			stalls := stallFactor*(1+mean.High) < 1+typical.Delta
			if mean.Verdict == stats.Worse || stalls || lost && (mean.P < 0.2 || mean.Low > typical.High) {
				return true
			}
		}
	}
	return false
}
