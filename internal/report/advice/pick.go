package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Pick is the choice for one situation, with what qualifies it.
type Pick struct {
	Situation Situation `json:"situation"`
	*Choice
	// Stakes are Worth in whole round trips, where any were timed.
	Stakes []Stake `json:"stakes,omitempty"`
	Prices []Price `json:"prices,omitempty"`
	Parts  []Part  `json:"parts,omitempty"`
	// Upsets have the fastest rival in each cell where one beats Use by more than is
	// [Negligible]. If there are any, the choice depends on the mix.
	Upsets []Upset `json:"upsets,omitempty"`
	// Stalls are the cells where someone's plain mean is far worse than their typical
	// time, against their [Choice.Yardstick]. Their changes are of the means.
	Stalls []Upset `json:"stalls,omitempty"`
	// CPUWinner is set if another beats Use by that much in CPU time.
	CPUWinner *Gap `json:"cpu_winner,omitempty"`
	// Codecs sets the choice under each other codec against Use, fastest first.
	Codecs []Gap `json:"codecs,omitempty"`
}

// A Stake is what a choice saves of its rival's median round trip in one cell.
type Stake struct {
	matrix.Cell
	SavedNs     float64     `json:"saved_ns"` // negative for a loss
	RoundTripNs float64     `json:"round_trip_ns"`
	Change      *Difference `json:"change"`
}

// A Price is the CPU that a choice and its rival use at the advice's rate: over
// the mix or, where there is none, in one cell.
type Price struct {
	Cell         matrix.Cell `json:"cell,omitzero"`
	Cores        float64     `json:"cores"`
	AgainstCores float64     `json:"against_cores,omitempty"`
	FromWall     bool        `json:"from_wall_time,omitempty"` // as CPU time was not measured
}

// A Part is the choice for one kind of result, or for one of a user's own shapes.
type Part struct {
	Kind   matrix.Kind    `json:"kind,omitempty"` // empty for an own shape
	Shapes []matrix.Shape `json:"shapes"`
	*Choice
}

// An Upset is a rival in a cell, with its time against the choice's.
type Upset struct {
	Cell   matrix.Cell      `json:"cell"`
	Rival  matrix.Contender `json:"rival"`
	Change *Difference      `json:"change"`
}

// stallFactor is how far a ratio of means must pass that of typical times to be a
// stall. Garbage collection alone accounts for less.
const stallFactor = 1.5

func (a *Advice) pick(c *Choice) Pick {
	// A mix may leave out cells, but what would change the answer is looked for in all.
	cells := Term{}.cells(a.cellsOn(c.Path, c.Use.Codec))
	return Pick{
		Situation: situationOf(c.Path), Choice: c,
		Stakes: a.stakes(c), Prices: a.prices(c), Parts: a.parts(c, cells),
		Upsets: a.upsets(c, cells), Stalls: a.stalls(c, cells),
		CPUWinner: a.cpuWinner(c), Codecs: a.otherCodecs(c),
	}
}

func (r *Timings) upsets(c *Choice, cells []matrix.Cell) (all []Upset) {
	for _, cell := range cells {
		var best Upset
		for _, rival := range c.ranked {
			d := r.change(cell, c.Unit, rival, c.Use)
			if d != nil && d.matters() && (best.Change == nil || d.Delta < best.Change.Delta) {
				best = Upset{cell, rival, d}
			}
		}
		if best.Change != nil {
			all = append(all, best)
		}
	}
	return all
}

func (r *Timings) stalls(c *Choice, cells []matrix.Cell) (all []Upset) {
	for _, cell := range cells {
		for _, who := range c.ranked {
			typical := r.change(cell, record.NsPerOp, who, c.Yardstick(who))
			mean := r.change(cell, record.MeanNsPerOp, who, c.Yardstick(who))
			if mean != nil && 1+mean.Low > stallFactor*(1+typical.Delta) {
				all = append(all, Upset{cell, who, mean})
			}
		}
	}
	return all
}

func (r *Timings) cpuWinner(c *Choice) *Gap {
	cpu, ranked := c.in(record.CPUNsPerOp), slices.Clone(c.ranked)
	if r.order(cpu, ranked) && ranked[0] != c.Use {
		if g := r.gap(cpu, ranked[0], c.Use); g.Change.matters() {
			return g
		}
	}
	return nil
}

func (a *Advice) otherCodecs(c *Choice) []Gap {
	var choices []matrix.Contender
	for _, codec := range a.Codecs {
		if theirs := a.chooseOn(c.Path, codec); theirs != nil && codec != c.Use.Codec {
			choices = append(choices, theirs.Use)
		}
	}
	return slices.SortedStableFunc(slices.Values(a.gaps(c.Basis, choices, c.Use)), byChange)
}

// stakes are from the cells of a choice, on the first path of its situation
// that times a whole round trip.
func (r *Timings) stakes(c *Choice) (stakes []Stake) {
	for _, path := range slices.Concat([]matrix.Path{c.Path}, r.paths) {
		if stakes != nil || c.Worth == nil || !path.RoundTrip() || situationOf(path) != situationOf(c.Path) {
			continue
		}
		for _, cell := range c.Cells() {
			cell.Path = path
			if a := r.added(cell, c.Unit, c.Use, c.Worth.Against); a.Change != nil {
				stakes = append(stakes, Stake{cell, -a.Ns, a.OverNs, a.Change})
			}
		}
	}
	return stakes
}

// prices use one clock for both whom they name.
func (a *Advice) prices(c *Choice) (prices []Price) {
	rival, over := cmp.Or(c.Worth, new(Gap)).Against, c.in(record.CPUNsPerOp)
	fromWall := a.score(over, c.Use) == nil || c.Worth != nil && a.score(over, rival) == nil
	if fromWall {
		over = c.Basis
	}
	total := Price{FromWall: fromWall}
	for _, s := range c.Shares {
		cores := func(who matrix.Contender) float64 {
			return stats.Median(a.times(s.Cell, who, over.Unit)) * a.Rate / 1e9
		}
		prices = append(prices, Price{s.Cell, cores(c.Use), cores(rival), fromWall})
		total.Cores += s.Share * cores(c.Use)
		total.AgainstCores += s.Share * cores(rival)
	}
	if c.Equal {
		return prices
	}
	return []Price{total}
}

// parts weighs the cells of a part as the choice does, or equally if its mix has none of them.
func (a *Advice) parts(c *Choice, cells []matrix.Cell) (parts []Part) {
	for _, cell := range cells {
		kind, known := a.kind(cell)
		i := slices.IndexFunc(parts, func(p Part) bool { return p.Kind == kind && (known || p.Shapes[0] == cell.Shape) })
		switch {
		case known && kind == "":
		case i < 0:
			parts = append(parts, Part{Kind: kind, Shapes: []matrix.Shape{cell.Shape}})
		default:
			parts[i].Shapes = addOnce(parts[i].Shapes, cell.Shape)
		}
	}
	for i, p := range parts {
		other := func(s Share) bool { return !slices.Contains(p.Shapes, s.Shape) }
		over := c.in(record.NsPerOp).without(other)
		if len(over.Shares) == 0 {
			over = Mix(nil).basis(cells).without(other)
		}
		parts[i].Choice = a.choose(over, c.Use.Codec)
	}
	return parts
}

// kind returns that of a recorded or generated cell, which may be none.
func (r *Timings) kind(cell matrix.Cell) (_ matrix.Kind, known bool) {
	for _, w := range r.traffic.Mix {
		switch {
		case w.Shape != cell.Shape:
		case w.Untyped || acp.NewResult(w.Method) == nil:
			return matrix.Untyped, true
		default:
			return matrix.Structs, true
		}
	}
	for _, s := range payloads.Shapes {
		if s.Name == cell.Shape {
			return s.Kind, true
		}
	}
	return "", false
}
