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

func (r *Results) paybacks(seals []record.Seal) []Payback {
	var all []Payback
	var tests family
	for _, seal := range seals {
		sealed := r.wall(seal.Cell, seal.Contender)
		against, plain := r.unsealed(seal)
		if len(seal.Ns) > 0 && sealed != nil && plain != nil {
			all = append(all, Payback{
				Cell: seal.Cell, Contender: seal.Contender, Against: against,
				SealNs: stats.Median(seal.Ns), SavedNs: excess(sealed, plain).Value, Change: tests.test(plain, sealed),
			})
		}
	}
	tests.settle()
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
func (r *Results) unsealed(seal record.Seal) (matrix.Contender, []float64) {
	others := lists.Filter(r.Contenders, func(c matrix.Contender) bool {
		return c != seal.Contender && c.Codec == seal.Codec && r.wall(seal.Cell, c) != nil
	})
	list := matrix.Cell{Path: seal.Cell.Path, Shape: matrix.List, Size: seal.Cell.Size}
	plain := slices.Clone(r.wall(list, seal.Contender))
	if plain == nil {
		rivals := lists.Filter(others, func(c matrix.Contender) bool { return r.ranked(seal.Cell, c) })
		if len(rivals) == 0 {
			return matrix.Contender{}, nil
		}
		best := slices.MinFunc(rivals, func(a, b matrix.Contender) int {
			return cmp.Compare(stats.Typical(r.wall(seal.Cell, a)).Value, stats.Typical(r.wall(seal.Cell, b)).Value)
		})
		return best, r.wall(seal.Cell, best)
	}

	// The two cells were timed at different moments. The other contenders do the
	// same work in both, so their ratio is the machine's drift, to be taken out.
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
