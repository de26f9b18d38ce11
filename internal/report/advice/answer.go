package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Negligible is the share of a time below which a saving does not matter.
const Negligible = 0.05

// A Situation is what a transport accepts, which decides the strategies on offer.
type Situation string

// The situations.
const (
	TakesBytes        Situation = "bytes"
	EncodesInternally Situation = "values"
	InMemory          Situation = "memory"
)

// Situations are in the order that reports use.
var Situations = []Situation{TakesBytes, EncodesInternally, InMemory}

var wirePaths = []matrix.Path{matrix.Stdio, matrix.WS, matrix.HTTP}

// Paths returns those that speak for the situation, the most direct first.
func (s Situation) Paths() []matrix.Path {
	bytes := append([]matrix.Path{matrix.Encode}, wirePaths...)
	switch s {
	case InMemory:
		return []matrix.Path{matrix.Memory}
	case EncodesInternally:
		return append([]matrix.Path{matrix.Wrap}, bytes...)
	}
	return bytes
}

// admits returns a test of who is on offer, going by a path. Only wrap shows what
// single's bytes cost a transport that encodes internally, and how an outside
// subject hands on its replies is not known.
func (s Situation) admits(path matrix.Path) func(matrix.Contender) bool {
	return func(c matrix.Contender) bool {
		return s != EncodesInternally || !c.Outside() && (c.Strategy != single || path == matrix.Wrap)
	}
}

// rankFor ranks those to keep on the most direct path that they were timed on.
func (r *Results) rankFor(s Situation, mix weigher, keep func(matrix.Contender) bool) *Ranking {
	for _, path := range s.Paths() {
		if ranking := r.rank(path, mix, func(c matrix.Contender) bool { return keep(c) && s.admits(path)(c) }); ranking != nil {
			return ranking
		}
	}
	return nil
}

// alike reports whether two paths time the same kind of transport.
func alike(a, b matrix.Path) bool {
	return a == b || slices.Contains(TakesBytes.Paths(), a) && slices.Contains(TakesBytes.Paths(), b)
}

// An Answer is the recommendation for one situation, with any codec on offer.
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
	Stakes []Stake `json:"stakes,omitempty"`
}

// A Stake is what a choice saves of a rival's round trip. All of it comes from
// the paired rounds of one cell.
type Stake struct {
	matrix.Cell
	SavedNs     float64     `json:"saved_ns"` // negative for a loss
	RoundTripNs float64     `json:"round_trip_ns"`
	Change      *Difference `json:"change"`
}

// Share returns the part of the round trip that is saved.
func (s Stake) Share() float64 { return s.SavedNs / s.RoundTripNs }

// MayMatter reports whether a saving or a loss that is not [Negligible] is within the interval.
func (s Stake) MayMatter() bool { return max(-s.Change.Low, s.Change.High) >= Negligible }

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

func (u Upset) matters() bool { return -u.Change.Delta > Negligible }

func (r *Results) answer(s Situation, mix weigher, baseline Baseline) Answer {
	a := Answer{Situation: s, Winners: []matrix.Contender{}, Ranking: r.rankFor(s, mix, anyone)}
	if a.Ranking == nil {
		return a
	}
	a.Winners = a.Ranking.Winners()
	a.Margins = r.margins(a.Ranking, baseline)
	a.ByCodec = r.byCodec(a.Ranking)
	a.CPUWinner = r.cpuWinner(a.Ranking)
	cells := lists.Filter(r.Cells, func(c matrix.Cell) bool { return c.Shape != matrix.Sealed && alike(c.Path, a.Ranking.Path) })
	a.Upsets, a.Checked = r.upsets(cells, a.Ranking.Leader().Contender, s.admits(a.Ranking.Path))
	return a
}

func (r *Results) margins(ranking *Ranking, baseline Baseline) []Margin {
	leader := ranking.Leader().Contender
	base := r.BaselineFor(baseline, leader)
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
		if !rival.Wins() {
			m.Stakes = r.stakes(ranking, leader, rival.Contender)
		}
		margins = append(margins, m)
	}
	return margins
}

// stakes returns those in the cells of the ranking's mix, on the lightest
// transport of its kind that was timed. No round trip is of wrap's kind.
func (r *Results) stakes(ranking *Ranking, choice, rival matrix.Contender) (stakes []Stake) {
	var tests family
	for _, path := range slices.Concat([]matrix.Path{ranking.Path}, wirePaths) {
		if stakes != nil || path == matrix.Encode || path == matrix.Wrap || !alike(path, ranking.Path) {
			continue
		}
		for _, s := range ranking.Shares {
			s.Path = path
			if g := r.gap(&tests, []Share{{s.Cell, 1}}, choice, rival); g != nil {
				stakes = append(stakes, Stake{s.Cell, g.SavedNs(), g.AgainstNs, g.Change})
			}
		}
	}
	tests.settle()
	return stakes
}

func (r *Results) byCodec(ranking *Ranking) []CodecChoice {
	var choices []CodecChoice
	for _, codec := range r.Codecs() {
		field := lists.Filter(contenders(ranking.Standings), func(c matrix.Contender) bool { return c.Codec == codec })
		if field == nil {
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

// upsets returns the fastest rival in each of cells where the leader is beaten.
func (r *Results) upsets(cells []matrix.Cell, leader matrix.Contender, admit func(matrix.Contender) bool) (upsets []Upset, checked int) {
	var tests family
	var byCell [][]Upset
	for _, cell := range cells {
		if !r.ranked(cell, leader) {
			continue
		}
		var rivals []Upset
		for _, c := range r.Contenders {
			if c != leader && admit(c) && r.ranked(cell, c) {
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
