package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// A Brief is the answer for someone who has a codec, and must choose a strategy.
type Brief struct {
	Codec    string   `json:"codec"` // matrix.OwnCodec in a run of outside subjects alone
	Baseline Baseline `json:"baseline"`
	// Picks has one for each situation that was timed. Outside subjects alone
	// have one for each path.
	Picks []Pick `json:"picks"`
	// Whole is set if all of some recorded traffic was timed under the codec.
	Whole *Whole `json:"whole_traffic,omitempty"`
}

// A Pick is the choice for one kind of transport.
type Pick struct {
	Situation Situation   `json:"situation"`
	Path      matrix.Path `json:"path"`
	Choice
	// Stakes are Worth in whole round trips, where any were timed.
	Stakes []Stake `json:"stakes,omitempty"`
	Parts  []Part  `json:"parts,omitempty"`
	// Upsets are where a rival beats Use by more than is [Negligible], the widest
	// first. If there are any, the choice depends on the mix.
	Upsets []Upset `json:"upsets,omitempty"`
	// CPUWinner is set if, by CPU time, another beats the leader by that much.
	CPUWinner *Upset `json:"cpu_winner,omitempty"`
	// Codecs sets the best strategy under each other codec against Use,
	// in the cells that all share. The fastest is first.
	Codecs []Gap `json:"codecs,omitempty"`
}

// A Part is the choice for one kind of result, or for one of a user's own shapes.
type Part struct {
	Kind   matrix.Kind    `json:"kind,omitempty"` // empty for an own shape
	Shapes []matrix.Shape `json:"shapes"`
	Choice
}

// codec returns the one that a report's brief is for.
func (r *Results) codec(name string, b Baseline) (string, error) {
	codecs := codecsOf(r.rankedIn(anyone, r.Cells...))
	if t := r.run.Traffic; codecs == nil && t != nil && len(t.Mix) == 0 { // notifications and requests alone
		codecs = r.Codecs()
	}
	if i := slices.IndexFunc(codecs, func(c string) bool { return strings.EqualFold(c, cmp.Or(name, b.Codec)) }); i >= 0 {
		return codecs[i], nil
	}
	switch {
	case name != "":
		return "", fmt.Errorf("codec %q was not timed in this run, which has %q", name, codecs)
	case codecs != nil:
		return codecs[0], nil
	case len(r.rankedIn(anyone, r.Cells...)) > 0 || r.OnlySubjects:
		return matrix.OwnCodec, nil
	}
	return axes.Codecs[0], nil
}

// BriefFor returns the brief under any codec and baseline of the run.
func (a *Advice) BriefFor(codec string, b Baseline) Brief {
	r, brief := a.Results, Brief{Codec: codec, Baseline: b, Picks: []Pick{}, Whole: a.Results.whole(codec, a.Coverage)}
	under := func(c matrix.Contender) bool { return c.Codec == codec }
	add := func(s Situation, ranking *Ranking) {
		if ranking != nil {
			brief.Picks = append(brief.Picks, r.pick(s, ranking, a.mix, b))
		}
	}
	if codec == matrix.OwnCodec {
		for _, path := range slices.Concat(wirePaths, []matrix.Path{matrix.Encode}) {
			add(TakesBytes, r.rank(path, a.mix, under))
		}
		add(EncodesInternally, r.rank(matrix.Wrap, a.mix, under))
		add(InMemory, r.rank(matrix.Memory, a.mix, under))
		return brief
	}
	for _, s := range Situations {
		add(s, r.rankFor(s, a.mix, under))
	}
	return brief
}

func (r *Results) pick(s Situation, ranking *Ranking, mix weigher, b Baseline) Pick {
	p := Pick{Situation: s, Path: ranking.Path, Choice: *r.choose(ranking, b)}
	if p.Worth != nil {
		p.Stakes = r.stakes(ranking, p.Use, p.Worth.Against)
	}
	field := contenders(ranking.Standings)
	inField := func(c matrix.Contender) bool { return slices.Contains(field, c) }
	cells := Term{}.cells(lists.Filter(r.cellsOn(ranking.Path), func(cell matrix.Cell) bool { return r.ranked(cell, p.Use) }))
	p.Parts = r.parts(cells, ranking.Shares, inField, b)

	upsets, _ := r.upsets(cells, p.Use, inField)
	p.Upsets = lists.Filter(upsets, Upset.matters)
	slices.SortStableFunc(p.Upsets, func(a, b Upset) int { return cmp.Compare(a.Change.Delta, b.Change.Delta) })
	if u := r.cpuWinner(ranking); u != nil && u.matters() && u.Rival != p.Use {
		p.CPUWinner = u
	}

	if SharesCodec(p.Use) {
		p.Codecs = r.otherCodecs(r.rank(ranking.Path, mix, func(c matrix.Contender) bool { return SharesCodec(c) && s.admits(ranking.Path)(c) }), p.Use)
	}
	return p
}

// parts weighs the cells of a part as the mix does, or evenly if it has none of them.
func (r *Results) parts(cells []matrix.Cell, mix []Share, admit func(matrix.Contender) bool, b Baseline) (parts []Part) {
	type key struct {
		kind matrix.Kind
		own  matrix.Shape
	}
	keyOf := func(c matrix.Cell) key {
		if kind, known := r.kind(c); known {
			return key{kind: kind}
		}
		return key{own: c.Shape}
	}
	for _, group := range lists.Group(cells, keyOf) {
		if keyOf(group[0]) == (key{}) {
			continue
		}
		shares := lists.Filter(mix, func(s Share) bool { return slices.Contains(group, s.Cell) })
		if rescale(shares) == 0 {
			shares, _ = evenMix.shares(group)
		}
		shapes := lists.Keys(group, func(c matrix.Cell) matrix.Shape { return c.Shape })
		parts = append(parts, Part{keyOf(group[0]).kind, shapes, *r.choose(r.rankOver(shares, 1, admit), b)})
	}
	return parts
}

// kind returns that of a recorded or generated cell, which may be none.
func (r *Results) kind(cell matrix.Cell) (_ matrix.Kind, known bool) {
	if traffic := r.run.Traffic; traffic != nil {
		for _, w := range traffic.Mix {
			switch {
			case !w.Describes(cell):
			case w.Untyped || acp.NewResult(w.Method) == nil:
				return matrix.Untyped, true
			default:
				return matrix.Structs, true
			}
		}
	}
	if i := slices.Index(payloads.Names(payloads.Shapes), cell.Shape); i >= 0 {
		return payloads.Shapes[i].Kind, true
	}
	return "", false
}

// otherCodecs keeps use's strategy under each codec where that is unbeaten.
func (r *Results) otherCodecs(all *Ranking, use matrix.Contender) (gaps []Gap) {
	var tests family
	for _, choice := range r.byCodec(all) {
		c := matrix.Contender{Strategy: choice.Strategies[0], Codec: choice.Codec}
		if slices.Contains(choice.Strategies, use.Strategy) {
			c.Strategy = use.Strategy
		}
		if c.Codec == use.Codec {
			continue
		}
		if g := r.gap(&tests, all.Shares, c, use); g != nil {
			gaps = append(gaps, *g)
		}
	}
	tests.settle()
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Ns, b.Ns) })
	return gaps
}
