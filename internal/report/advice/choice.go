package advice

import (
	"cmp"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Choice is whom to use out of a ranking, and what that is worth.
type Choice struct {
	Ranking *Ranking `json:"-"`
	// Use is the leader, or the simplest that ties with it.
	Use    matrix.Contender   `json:"use"`
	Ties   []matrix.Contender `json:"ties,omitempty"`   // the rest of that tie
	Unsure []matrix.Contender `json:"unsure,omitempty"` // neither beaten nor tied, for noise or for want of rounds
	// Worth sets Use against the baseline, or else against the fastest of the
	// others. It is nil if there are none.
	Worth *Gap `json:"worth,omitempty"`
}

// Winners returns Use, and then all who were not shown to be behind.
func (c *Choice) Winners() []matrix.Contender {
	return slices.Concat([]matrix.Contender{c.Use}, c.Ties, c.Unsure)
}

// A Gap is one contender's mean time a reply against another's, in the same
// rounds of the same cells.
type Gap struct {
	matrix.Contender
	Ns        float64          `json:"ns"`
	Against   matrix.Contender `json:"against"`
	AgainstNs float64          `json:"against_ns"`
	Change    *Difference      `json:"change"`
}

// SavedNs is negative for a loss.
func (g Gap) SavedNs() float64 { return g.AgainstNs - g.Ns }

// gap returns nil unless both were timed in all of the cells.
func (r *Results) gap(tests *family, shares []Share, c, against matrix.Contender) *Gap {
	return tests.gap(c, r.blend(c, shares, record.NsPerOp), against, r.blend(against, shares, record.NsPerOp))
}

// gap returns nil if the two share no round.
func (f *family) gap(c matrix.Contender, ours []float64, against matrix.Contender, theirs []float64) *Gap {
	n := min(len(ours), len(theirs))
	if n == 0 {
		return nil
	}
	return &Gap{c, stats.Typical(ours[:n]).Value, against, stats.Typical(theirs[:n]).Value, f.test(theirs, ours)}
}

// Gap sets c against another over a ranking's mix, or returns nil if either
// lacks a cell of it. Either may be a reference.
func (r *Results) Gap(over *Ranking, c, against matrix.Contender) *Gap {
	var tests family
	defer tests.settle()
	return r.gap(&tests, over.Shares, c, against)
}

// choose returns nil for no ranking.
func (r *Results) choose(ranking *Ranking, b Baseline) *Choice {
	if ranking == nil {
		return nil
	}
	tied := contenders(lists.Filter(ranking.Standings, func(s Standing) bool { return s.Lead == nil || s.Lead.Verdict == stats.Same }))
	slices.SortStableFunc(tied, func(a, b matrix.Contender) int { return cmp.Compare(r.lines(a), r.lines(b)) })
	c := &Choice{
		Ranking: ranking, Use: tied[0], Ties: tied[1:],
		Unsure: lists.Filter(ranking.Winners(), func(w matrix.Contender) bool { return !slices.Contains(tied, w) }),
	}
	for _, rival := range slices.Concat([]matrix.Contender{r.BaselineFor(b, c.Use)}, contenders(ranking.Standings)) {
		if c.Worth == nil && rival != c.Use {
			c.Worth = r.Gap(ranking, c.Use, rival)
		}
	}
	// The ranking has the last word, since it allows for all the pairs that it compares.
	switch {
	case c.Worth == nil:
	case slices.Contains(c.Ties, c.Worth.Against):
		c.Worth.Change.Verdict = stats.Same
	case slices.Contains(c.Unsure, c.Worth.Against):
		c.Worth.Change.Verdict = stats.Unsure
	}
	return c
}

// Simpler reports whether a is known to have fewer lines of code than b.
func (r *Results) Simpler(a, b matrix.Contender) bool {
	return r.lines(a) < r.lines(b) && r.lines(b) < math.MaxInt
}

// lines is the largest int for code that was not counted.
func (r *Results) lines(c matrix.Contender) int {
	for _, s := range r.run.Sources {
		if s.Strategy == c.Strategy && s.Lines > 0 && !c.Outside() {
			return s.Lines
		}
	}
	return math.MaxInt
}
