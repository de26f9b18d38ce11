package advice

import (
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Basis is what contenders are compared over: some cells of one path, and a clock.
type Basis struct {
	Shares  []Share     `json:"mix"`
	Covered float64     `json:"mix_covered"` // the part of the whole mix that Shares stand for
	Unit    record.Unit `json:"unit"`
	// Equal is set if there is no mix. A score is then the geometric mean of the
	// cells' times, so that each cell's ratio counts the same whatever its size.
	Equal bool `json:"-"`
}

// A Share is the weight of a cell.
type Share struct {
	matrix.Cell
	Share float64 `json:"share"`
	call  bool    // the cell holds notifications or requests, which no strategy touches
}

// basis spreads the mix over some cells of one path. Within a term, every cell
// carries the same number of bytes.
func (m Mix) basis(cells []matrix.Cell) Basis {
	weights, total := map[matrix.Cell]float64{}, 0.0
	if m == nil {
		for _, c := range (Term{}).cells(cells) {
			weights[c]++
			total++
		}
	}
	for _, t := range m {
		matched, replies := t.cells(cells), 0.0
		for _, c := range matched {
			replies += 1 / bytesOf(c)
		}
		for _, c := range matched {
			weights[c] += t.Weight / bytesOf(c) / replies
		}
		total += t.Weight
	}
	b := Basis{Covered: 1, Unit: record.NsPerOp, Equal: m == nil}
	for _, c := range cells {
		if weights[c] > 0 {
			b.Shares = append(b.Shares, Share{Cell: c, Share: weights[c] / total})
		}
	}
	return b.rescaled()
}

func bytesOf(c matrix.Cell) float64 { return float64(max(c.Size, 1)) }

// rescaled makes the shares sum to 1.
func (b Basis) rescaled() Basis {
	sum := 0.0
	for _, s := range b.Shares {
		sum += s.Share
	}
	for i := range b.Shares {
		b.Shares[i].Share /= sum
	}
	b.Covered *= sum
	return b
}

// without returns b less some of its cells.
func (b Basis) without(drop func(Share) bool) Basis {
	if !slices.ContainsFunc(b.Shares, drop) {
		return b
	}
	b.Shares = slices.DeleteFunc(slices.Clone(b.Shares), drop)
	return b.rescaled()
}

func (b Basis) in(unit record.Unit) Basis {
	b.Unit = unit
	return b
}

// Cells returns those of the shares.
func (b Basis) Cells() (cells []matrix.Cell) {
	for _, s := range b.Shares {
		cells = append(cells, s.Cell)
	}
	return cells
}

// narrow keeps the cells that all the contenders were timed in.
func (r *Timings) narrow(b Basis, contenders ...matrix.Contender) Basis {
	for _, c := range contenders {
		b = b.without(func(s Share) bool { return !s.call && r.wall(s.Cell, c) == nil })
	}
	return b
}

// score returns c's time over a basis, one figure a round, or nil if a cell lacks the unit.
func (r *Timings) score(b Basis, c matrix.Contender) (scores []float64) {
	for i, s := range b.Shares {
		who := c
		if s.call {
			who = unchecked(c.Codec)
		}
		times := r.times(s.Cell, who, b.Unit)
		if i == 0 {
			scores = make([]float64, len(times))
		}
		scores = scores[:min(len(scores), len(times))]
		for round := range scores {
			if b.Equal {
				scores[round] += s.Share * math.Log(times[round])
			} else {
				scores[round] += s.Share * times[round]
			}
		}
	}
	if b.Equal {
		for round, log := range scores {
			scores[round] = math.Exp(log)
		}
	}
	return positive(scores)
}
