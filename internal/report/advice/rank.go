package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Ranking orders contenders by their mean time a reply over a mix.
type Ranking struct {
	Path    matrix.Path `json:"path"`
	Shares  []Share     `json:"mix"`
	Covered float64     `json:"mix_covered"` // the part of the mix that Shares stand for
	// Standings is fastest first and never empty.
	Standings []Standing `json:"standings"`
	Partial   []Partial  `json:"partial,omitempty"`
}

// A Standing is one contender's place.
type Standing struct {
	matrix.Contender
	Ns    stats.Estimate  `json:"ns"`
	CPUNs *stats.Estimate `json:"cpu_ns,omitempty"`
	// Lead is the leader's time against this one's. It is nil for the leader.
	Lead *Difference `json:"lead,omitempty"`
}

// Wins reports whether s leads, or was not shown to be behind the leader.
func (s Standing) Wins() bool { return s.Lead == nil || !s.Lead.Verdict.Decided() }

// Partial is a contender that is not ranked, because it lacks cells of the mix.
type Partial struct {
	matrix.Contender
	Missing []matrix.Cell `json:"missing"`
	// Shared is its time against the leader's in the cells that it has, if any.
	Shared *Difference `json:"shared,omitempty"`
}

// Leader returns the standing with the least time.
func (r *Ranking) Leader() Standing { return r.Standings[0] }

// Winners returns the leader and all whom it was not shown to beat.
func (r *Ranking) Winners() []matrix.Contender {
	return contenders(lists.Filter(r.Standings, Standing.Wins))
}

func contenders(standings []Standing) []matrix.Contender {
	return lists.Map(standings, func(s Standing) matrix.Contender { return s.Contender })
}

// find returns the fastest standing that matches, or nil.
func (r *Ranking) find(match func(Standing) bool) *Standing {
	if i := slices.IndexFunc(r.Standings, match); i >= 0 {
		return &r.Standings[i]
	}
	return nil
}

// rank ranks the admitted contenders on a path, or returns nil if there are
// none. Codecs meet on the cells that all of them were timed in, unless the mix
// has none of those.
func (r *Results) rank(path matrix.Path, mix weigher, admit func(matrix.Contender) bool) *Ranking {
	cells := lists.Filter(r.cellsOn(path), func(cell matrix.Cell) bool { return r.rankedIn(admit, cell) != nil })
	codecs := len(codecsOf(r.rankedIn(admit, cells...)))
	shares, covered := mix.shares(lists.Filter(cells, func(cell matrix.Cell) bool { return len(codecsOf(r.rankedIn(admit, cell))) == codecs }))
	if shares == nil {
		shares, covered = mix.shares(cells)
	}
	return r.rankOver(shares, covered, admit)
}

// rankOver ranks only those who were timed in every cell of shares. If nobody
// was, the shares shrink to the cells of whoever has the most of them, by bytes.
func (r *Results) rankOver(shares []Share, covered float64, admit func(matrix.Contender) bool) *Ranking {
	own := func(c matrix.Contender, of []Share) []Share {
		return lists.Filter(of, func(s Share) bool { return r.ranked(s.Cell, c) })
	}
	field := lists.Filter(r.Contenders, func(c matrix.Contender) bool { return admit(c) && len(own(c, shares)) > 0 })
	if len(field) == 0 {
		return nil
	}
	widest := slices.MaxFunc(field, func(a, b matrix.Contender) int {
		return cmp.Compare(meanSize(own(a, shares)), meanSize(own(b, shares)))
	})
	ranking := &Ranking{Path: shares[0].Path, Covered: covered}
	if ranking.Shares = own(widest, shares); len(ranking.Shares) < len(shares) {
		ranking.Covered *= rescale(ranking.Shares)
	}

	complete := func(c matrix.Contender) bool { return len(own(c, ranking.Shares)) == len(ranking.Shares) }
	ranking.Standings = r.standings(lists.Filter(field, complete), ranking.Shares, record.NsPerOp)

	var tests family
	for _, c := range slices.DeleteFunc(field, complete) {
		shared := own(c, ranking.Shares)
		p := Partial{Contender: c, Shared: tests.test(
			r.blend(ranking.Leader().Contender, shared, record.NsPerOp), r.blend(c, shared, record.NsPerOp))}
		for _, s := range ranking.Shares {
			if !r.ranked(s.Cell, c) {
				p.Missing = append(p.Missing, s.Cell)
			}
		}
		ranking.Partial = append(ranking.Partial, p)
	}
	tests.settle()
	return ranking
}

// rescale makes shares sum to 1, and returns what they summed to.
func rescale(shares []Share) (sum float64) {
	for _, s := range shares {
		sum += s.Share
	}
	for i := range shares {
		shares[i].Share /= sum
	}
	return sum
}

func meanSize(shares []Share) (bytes float64) {
	for _, s := range shares {
		bytes += s.Share * float64(max(s.Size, 1))
	}
	return bytes
}

// standings orders those of field who have the unit. The leader is picked from
// the same data that test it, so the correction covers every pair, not only
// the leader's.
func (r *Results) standings(field []matrix.Contender, shares []Share, unit record.Unit) []Standing {
	var all []Standing
	rounds := map[matrix.Contender][]float64{}
	for _, c := range field {
		if rounds[c] = r.blend(c, shares, unit); rounds[c] == nil {
			continue
		}
		s := Standing{Contender: c, Ns: stats.Typical(rounds[c])}
		if cpu := r.blend(c, shares, record.CPUNsPerOp); cpu != nil {
			s.CPUNs = new(stats.Typical(cpu))
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b Standing) int { return cmp.Compare(a.Ns.Value, b.Ns.Value) })

	var tests family
	for j := range all {
		for i := range j {
			if d := tests.test(rounds[all[j].Contender], rounds[all[i].Contender]); i == 0 {
				all[j].Lead = d
			}
		}
	}
	tests.settle()
	return all
}

// blend returns c's mean time a reply over the shares, one figure a round, or
// nil if a cell lacks the unit.
func (r *Results) blend(c matrix.Contender, shares []Share, unit record.Unit) []float64 {
	var sums []float64
	for i, s := range shares {
		values := r.times(s.Cell, c, unit)
		if values == nil {
			return nil
		}
		if i == 0 {
			sums = make([]float64, len(values))
		}
		sums = sums[:min(len(sums), len(values))]
		for round := range sums {
			sums[round] += s.Share * values[round]
		}
	}
	return sums
}

// OutsideRankings ranks everyone on each path where an outside subject was timed.
func (a *Advice) OutsideRankings() []*Ranking { return a.Results.outside(a.mix, nil) }

// outside leaves out the paths on which answers already rank outside subjects.
func (r *Results) outside(mix weigher, answers []Answer) []*Ranking {
	var rankings []*Ranking
	for _, path := range matrix.Paths {
		ranking := r.rank(path, mix, anyone)
		shown := func(a Answer) bool {
			return a.Situation != EncodesInternally && a.Ranking != nil && a.Ranking.Path == path
		}
		if ranking == nil || slices.ContainsFunc(answers, shown) {
			continue
		}
		if slices.ContainsFunc(ranking.Standings, func(s Standing) bool { return s.Outside() }) ||
			slices.ContainsFunc(ranking.Partial, func(p Partial) bool { return p.Outside() }) {
			rankings = append(rankings, ranking)
		}
	}
	return rankings
}
