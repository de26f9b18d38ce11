package advice

import (
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A Brief is the answer for someone who has a codec, and must choose a strategy.
type Brief struct {
	Codec string `json:"codec"` // matrix.OwnCodec in a run of outside subjects alone
	// Picks has one for each situation that was timed, on the first of its paths.
	// Outside subjects alone have one for each path.
	Picks []Pick `json:"picks"`
	// Inside an SDK that marshals the result already, single is only an error
	// branch, and costs what unchecked does on wrap. Inside sets that against the
	// baseline in front of the SDK, and Spliced sets spliced against it.
	Inside  *Gap   `json:"inside,omitempty"`
	Spliced *Gap   `json:"spliced,omitempty"`
	Whole   *Whole `json:"whole_traffic,omitempty"`
}

// cellsOn returns the cells of a path in which someone under one of the codecs is ranked.
func (r *Timings) cellsOn(path matrix.Path, codecs ...string) (cells []matrix.Cell) {
	for _, row := range r.rows {
		if row.Path == path && !row.Reference && slices.Contains(codecs, row.Codec) {
			cells = append(cells, row.Cell)
		}
	}
	return slices.Compact(cells)
}

func (a *Advice) chooseOn(path matrix.Path, codecs ...string) *Choice {
	return a.choose(a.mix.basis(a.cellsOn(path, codecs...)), codecs...)
}

func (a *Advice) brief(codec string) Brief {
	b := Brief{Codec: codec, Picks: []Pick{}, Whole: a.whole(codec)}
	for _, s := range Situations {
		for _, path := range a.paths {
			if situationOf(path) != s {
				continue
			}
			c := a.chooseOn(path, codec)
			if c == nil {
				continue
			}
			b.Picks = append(b.Picks, a.pick(a.withOthers(c)))
			if s == CallsSDK {
				front := c.Against()
				if front.IsReference() {
					front = c.Use
				}
				b.Inside = a.gap(c.Basis, unchecked(codec), front)
				b.Spliced = a.gap(c.Basis, matrix.Contender{Strategy: matrix.Spliced, Codec: codec}, unchecked(codec))
			}
			if codec != matrix.OwnCodec {
				break
			}
		}
	}
	return b
}

func (a *Advice) outside() []*Choice {
	all := []*Choice{}
	for _, path := range a.paths {
		timed := slices.ContainsFunc(a.rows, func(row Row) bool { return row.Path == path && row.Outside() })
		if !timed || a.Codec == matrix.OwnCodec {
			continue
		}
		if c := a.chooseOn(path, a.Codec, matrix.OwnCodec); c != nil {
			all = append(all, a.withOthers(c))
		}
	}
	return all
}
