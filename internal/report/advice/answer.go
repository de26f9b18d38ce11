package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Negligible is the share of a round trip below which a saving does not matter.
const Negligible = 0.05

// A Situation is what a transport accepts, which decides the strategies on offer.
type Situation string

// The situations.
const (
	TakesBytes        Situation = "bytes"
	EncodesInternally Situation = "values"
	InMemory          Situation = "memory"
)

var wirePaths = []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP}

// Paths returns those that speak for the situation, the most direct first.
func (s Situation) Paths() []matrix.Path {
	if s == InMemory {
		return []matrix.Path{matrix.Memory}
	}
	return append([]matrix.Path{matrix.Encode}, wirePaths...)
}

// Admits reports whether c is on offer.
// A transport that encodes internally has no use for single's bytes, and how
// an outside subject hands on its replies is not known.
func (s Situation) Admits(c matrix.Contender) bool {
	return s != EncodesInternally || c.Strategy != single && !c.Outside()
}

// An Answer is the recommendation for one situation.
type Answer struct {
	Situation Situation `json:"situation"`
	// Winners holds the leader and all whom it was not shown to beat. It and the
	// rest are empty if the run has nothing to rank for the situation.
	Winners []matrix.Contender `json:"winners"`
	Ranking *Ranking           `json:"ranking,omitempty"`
	// Margins sets the leader against the baseline, the fastest contender that
	// it ties with, and the fastest that it beats.
	Margins []Margin `json:"margins,omitempty"`
	// ByCodec is the answer for those who cannot change their codec.
	ByCodec []CodecChoice `json:"by_codec,omitempty"`
	// CPUWinner is set if the leader is shown to use more CPU time than another.
	CPUWinner *Upset `json:"cpu_winner,omitempty"`
	// Upsets are where the answer stops being true, among the Checked cells.
	Upsets  []Upset `json:"upsets,omitempty"`
	Checked int     `json:"cells_checked,omitempty"`
}

// A Margin is the leader's advantage over one rival.
type Margin struct {
	Standing
	// Stakes sets the saving beside the round trips of the lightest transport timed.
	Stakes []Stake `json:"stakes,omitempty"`
}

// A Stake is the time that the leader saves in encoding a reply of the mix,
// beside the rival's whole round trip with that reply.
type Stake struct {
	matrix.Cell
	SavedNs     float64 `json:"saved_ns"`
	RoundTripNs float64 `json:"round_trip_ns"`
}

// Share returns the part of the round trip that is saved.
func (s Stake) Share() float64 { return s.SavedNs / s.RoundTripNs }

// A CodecChoice is the best strategy under one codec, with all who tie.
type CodecChoice struct {
	Codec      string   `json:"codec"`
	Strategies []string `json:"strategies"`
}

// An Upset is a rival that beats the leader.
type Upset struct {
	Cell   *matrix.Cell     `json:"cell,omitempty"` // nil over the whole mix
	Rival  matrix.Contender `json:"rival"`
	Change *Difference      `json:"change"` // the rival's time against the leader's
}

func (r *Results) answer(s Situation, mix weigher, baseline Baseline) Answer {
	a := Answer{Situation: s, Winners: []matrix.Contender{}}
	for _, path := range s.Paths() {
		if a.Ranking = r.rank(path, mix, s.Admits); a.Ranking != nil {
			break
		}
	}
	if a.Ranking == nil {
		return a
	}
	a.Winners = a.Ranking.Winners()
	a.Margins = r.margins(a.Ranking, baseline)
	a.ByCodec = r.byCodec(a.Ranking)
	a.CPUWinner = r.cpuWinner(a.Ranking)
	a.Upsets, a.Checked = r.upsets(s, a.Ranking.Leader().Contender)
	return a
}

func (r *Results) margins(ranking *Ranking, baseline Baseline) []Margin {
	leader := ranking.Leader().Contender
	base := r.baselineFor(baseline, leader)
	var margins []Margin
	for _, rival := range []*Standing{
		ranking.find(func(s Standing) bool { return s.Contender == base && s.Lead != nil }),
		ranking.find(func(s Standing) bool { return s.Lead != nil && s.Wins() }),
		ranking.find(func(s Standing) bool { return !s.Wins() }),
	} {
		if rival == nil || slices.ContainsFunc(margins, func(m Margin) bool { return m.Contender == rival.Contender }) {
			continue
		}
		m := Margin{Standing: *rival}
		if ranking.Path == matrix.Encode && !rival.Wins() {
			m.Stakes = r.stakes(ranking.Shares, leader, rival.Contender)
		}
		margins = append(margins, m)
	}
	return margins
}

// stakes takes the saving from the encode path, where it is not lost in the
// transport's noise.
func (r *Results) stakes(mix []Share, leader, rival matrix.Contender) []Stake {
	var stakes []Stake
	for _, path := range wirePaths {
		for _, s := range mix {
			cell := matrix.Cell{Path: path, Shape: s.Shape, Size: s.Size}
			if trip := r.roundTrip(cell, rival); trip > 0 {
				stakes = append(stakes, Stake{cell, excess(r.wall(s.Cell, leader), r.wall(s.Cell, rival)), trip})
			}
		}
		if stakes != nil {
			break
		}
	}
	return stakes
}

// roundTrip returns c's time in a cell of a wire path, or 0 if it is not known.
// A transport sees only bytes, so for a shape that was not timed on it, its part
// is taken from another shape of the same size.
func (r *Results) roundTrip(cell matrix.Cell, c matrix.Contender) float64 {
	if timed := stats.Summarize(r.wall(cell, c)); timed != nil {
		return timed.Value
	}
	encoding := func(of matrix.Cell) *stats.Estimate {
		of.Path = matrix.Encode
		return stats.Summarize(r.wall(of, c))
	}
	for _, other := range r.cellsOn(cell.Path) {
		if other.Size != cell.Size || other.Shape == matrix.FailEarly || other.Shape == matrix.FailLate {
			continue
		}
		if trip, theirs, ours := stats.Summarize(r.wall(other, c)), encoding(other), encoding(cell); trip != nil && theirs != nil && ours != nil {
			return max(0, trip.Value-theirs.Value) + ours.Value
		}
	}
	return 0
}

func (r *Results) byCodec(ranking *Ranking) []CodecChoice {
	var choices []CodecChoice
	for _, codec := range axes.Codecs {
		field := lists.Filter(contenders(ranking.Standings), func(c matrix.Contender) bool { return c.Codec == codec })
		if len(field) == 0 {
			continue
		}
		choice := CodecChoice{Codec: codec}
		for _, s := range lists.Filter(r.standings(field, ranking.Shares, record.NsPerOp), Standing.Wins) {
			choice.Strategies = append(choice.Strategies, s.Strategy)
		}
		choices = append(choices, choice)
	}
	return choices
}

func (r *Results) cpuWinner(ranking *Ranking) *Upset {
	byCPU := r.standings(contenders(ranking.Standings), ranking.Shares, record.CPUNsPerOp)
	for _, s := range byCPU {
		if s.Contender == ranking.Leader().Contender && !s.Wins() {
			return &Upset{Rival: byCPU[0].Contender, Change: s.Lead}
		}
	}
	return nil
}

// upsets looks in every cell of the situation, in the mix or not, and returns
// the fastest rival in each where the leader is beaten.
func (r *Results) upsets(s Situation, leader matrix.Contender) (upsets []Upset, checked int) {
	var tests family
	var byCell [][]Upset
	for _, cell := range r.Cells {
		if cell.Shape == matrix.Sealed || !slices.Contains(s.Paths(), cell.Path) || !r.ranked(cell, leader) {
			continue
		}
		var rivals []Upset
		for _, c := range r.Contenders {
			if c != leader && s.Admits(c) && r.ranked(cell, c) {
				rivals = append(rivals, Upset{&cell, c, tests.test(r.wall(cell, leader), r.wall(cell, c))})
			}
		}
		if rivals != nil {
			byCell = append(byCell, rivals)
		}
	}
	tests.settle()
	for _, rivals := range byCell {
		if rivals = lists.Filter(rivals, func(u Upset) bool { return u.Change.Verdict == stats.Better }); len(rivals) > 0 {
			upsets = append(upsets, slices.MinFunc(rivals, func(a, b Upset) int { return cmp.Compare(a.Change.Delta, b.Change.Delta) }))
		}
	}
	return upsets, len(byCell)
}
