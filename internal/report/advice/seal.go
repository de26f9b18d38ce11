package advice

import (
	"cmp"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Payback says how soon sealing a result is repaid.
type Payback struct {
	matrix.Cell
	matrix.Contender
	// Against is whose replies the sealed ones are compared with: the
	// contender's own unsealed list if that was timed, or else its best rival.
	Against matrix.Contender `json:"against"`
	SealNs  float64          `json:"seal_ns"`
	SavedNs float64          `json:"saved_ns"` // a reply
	Change  *Difference      `json:"change"`
	Reuses  int              `json:"reuses"` // zero if no saving was shown
}

func (r *Timings) paybacks() []Payback {
	all := []Payback{}
	var tests stats.Family
	for _, seal := range r.run.Seals {
		sealed := r.wall(seal.Cell, seal.Contender)
		against, plain := r.unsealed(seal)
		if len(seal.Ns) > 0 && sealed != nil && plain != nil {
			change := (*Difference)(tests.Add(stats.Test{Old: plain, New: sealed, Paired: true}))
			all = append(all, Payback{seal.Cell, seal.Contender, against, stats.Median(seal.Ns), medianExcess(sealed, plain), change, 0})
		}
	}
	tests.Judge(rule)
	for i, p := range all {
		if p.Change.Verdict == stats.Better && p.SavedNs > 0 {
			all[i].Reuses = int(max(1, math.Ceil(p.SealNs/p.SavedNs)))
		}
	}
	slices.SortStableFunc(all, func(a, b Payback) int {
		return cmp.Or(compareCells(a.Cell, b.Cell), CompareContenders(a.Contender, b.Contender))
	})
	return all
}

// unsealed returns what a reply costs without the seal, one figure a round.
func (r *Timings) unsealed(seal record.Once) (best matrix.Contender, plain []float64) {
	list := matrix.Cell{Path: seal.Cell.Path, Shape: matrix.List, Size: seal.Cell.Size}
	others := slices.DeleteFunc(slices.Clone(r.Contenders), func(c matrix.Contender) bool {
		return c == seal.Contender || c.Codec != seal.Codec
	})
	if plain = r.wall(list, seal.Contender); plain == nil {
		for _, c := range others {
			if ns := r.wall(seal.Cell, c); r.Ranked(seal.Cell, c) && (plain == nil || geometricMean(ns) < geometricMean(plain)) {
				best, plain = c, ns
			}
		}
		return best, plain
	}

	// The two cells were timed at different moments. The other contenders do the
	// same work in both, so their ratio is the machine's drift, to be taken out.
	plain = slices.Clone(plain)
	for round := range plain {
		var drift []float64
		for _, c := range others {
			if then, now := r.wall(list, c), r.wall(seal.Cell, c); round < min(len(then), len(now)) {
				drift = append(drift, now[round]/then[round])
			}
		}
		if drift != nil {
			plain[round] *= stats.Median(drift)
		}
	}
	return seal.Contender, plain
}

// medianExcess returns the median over rounds of what other takes beyond base.
func medianExcess(base, other []float64) float64 {
	gaps := make([]float64, min(len(base), len(other)))
	for i := range gaps {
		gaps[i] = other[i] - base[i]
	}
	return stats.Median(gaps)
}
