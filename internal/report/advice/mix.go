package advice

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Mix says how often each kind of reply is sent.
type Mix []Term

// A Term gives a weight to the replies of one shape, one size, or both.
type Term struct {
	Shape  matrix.Shape // empty for the ordinary shapes
	Size   matrix.Size  // zero for every size
	Weight float64
}

func (t Term) String() string {
	if t.Size == 0 {
		return string(t.Shape)
	}
	return strings.TrimPrefix(fmt.Sprintf("%s:%s", t.Shape, t.Size), ":")
}

// ParseMix reads a list such as "file:1KB=70,list=25,1MB=5". A weight may end
// in %, and is 1 if left out.
func ParseMix(text string) (Mix, error) {
	var mix Mix
	total := 0.0
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		term, err := parseTerm(item)
		if err != nil {
			return nil, err
		}
		if total += term.Weight; term.Weight > 0 {
			mix = append(mix, term)
		}
	}
	if total == 0 || math.IsInf(total, 1) {
		return nil, errors.New("the weights must add up to a number above 0; write a mix such as file:1KB=90,list:1MB=10")
	}
	return mix, nil
}

func parseTerm(item string) (Term, error) {
	what, weight, weighed := strings.Cut(item, "=")
	term := Term{Weight: 1}
	if weighed {
		w, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(weight, "%")), 64)
		if err != nil || !(w >= 0) {
			return Term{}, fmt.Errorf("%q needs a weight of 0 or more, as in file:1KB=90", item)
		}
		term.Weight = w
	}
	shape, size, sized := strings.Cut(strings.TrimSpace(what), ":")
	if shape == "" && size == "" {
		return Term{}, fmt.Errorf("%q names no shape or size; write a term such as file:1KB=90", item)
	}
	if !sized && unicode.IsDigit(rune(shape[0])) {
		shape, size, sized = "", shape, true
	}
	term.Shape = matrix.Shape(strings.TrimSpace(shape))
	if !sized {
		return term, nil
	}
	// A cell's name admits the sizes of recorded replies, which ParseSize may not.
	cell, _, err := matrix.ParseName("Respond/path=/shape=/size=" + size + "/codec=/strategy=")
	if err != nil || cell.Size == 0 {
		return Term{}, fmt.Errorf("unknown size %q; write one such as 100B, 10KB or 1MB", size)
	}
	term.Size = cell.Size
	return term, nil
}

// A MixSource says where the weights came from.
type MixSource string

// The sources, of which the first that is there is used.
const (
	GivenMix    MixSource = "given"
	RecordedMix MixSource = "recorded"
	DefaultMix  MixSource = "default"
)

// A Share is the part of all replies that a cell stands for.
type Share struct {
	matrix.Cell
	Share float64 `json:"share"`
}

type weigher struct {
	mix    Mix
	source MixSource
}

// evenMix gives every ordinary cell the same number of bytes.
var evenMix = weigher{Mix{{Weight: 1}}, DefaultMix}

func (r *Results) weigher(given Mix, traffic *record.Traffic) (weigher, error) {
	for _, t := range given {
		if strings.EqualFold(string(t.Shape), string(matrix.Sealed)) {
			return weigher{}, errors.New("the sealed shape leaves out the cost of sealing, so a mix cannot hold it; use list")
		}
		if len(t.cells(r.Cells)) == 0 {
			return weigher{}, fmt.Errorf("the mix names %q, which this run did not time; it has %s", t, r.inventory())
		}
	}
	if len(given) > 0 {
		return weigher{given, GivenMix}, nil
	}
	if traffic == nil || len(traffic.Mix) == 0 {
		return evenMix, nil
	}
	var recorded Mix
	for _, w := range traffic.Mix {
		if w.Share > 0 {
			recorded = append(recorded, Term{w.Shape, w.Size, w.Share})
		}
	}
	return weigher{recorded, RecordedMix}, nil
}

// inventory lists the shapes and sizes that were timed, for an error message.
func (r *Results) inventory() string {
	var shapes []matrix.Shape
	var sizes []matrix.Size
	for _, c := range r.Cells {
		shapes, sizes = append(shapes, c.Shape), append(sizes, c.Size)
	}
	slices.Sort(shapes)
	slices.Sort(sizes)
	return fmt.Sprintf("the shapes %q and the sizes %v", slices.Compact(shapes), slices.Compact(sizes))
}

// cells returns those that t stands for. Replies that fail are no part of
// ordinary traffic, so they count only if named, or if there is nothing else.
func (t Term) cells(all []matrix.Cell) []matrix.Cell {
	cells := lists.Filter(all, func(c matrix.Cell) bool {
		return c.Shape != matrix.Sealed &&
			(t.Shape == "" || strings.EqualFold(string(t.Shape), string(c.Shape))) && (t.Size == 0 || t.Size == c.Size)
	})
	ordinary := lists.Filter(cells, func(c matrix.Cell) bool { return c.Shape != matrix.FailEarly && c.Shape != matrix.FailLate })
	if len(ordinary) > 0 {
		return ordinary
	}
	return cells
}

// shares spreads the mix over the cells of one path. Within a term every cell
// carries the same number of bytes. The shares sum to 1; covered is the part of
// the mix that found a cell.
func (w weigher) shares(cells []matrix.Cell) (shares []Share, covered float64) {
	weights := map[matrix.Cell]float64{}
	var total, found float64
	for _, t := range w.mix {
		total += t.Weight
		matched := t.cells(cells)
		if len(matched) == 0 {
			continue
		}
		found += t.Weight
		frequency := func(c matrix.Cell) float64 { return 1 / float64(max(c.Size, 1)) }
		sum := 0.0
		for _, c := range matched {
			sum += frequency(c)
		}
		for _, c := range matched {
			weights[c] += t.Weight * (frequency(c) / sum)
		}
	}
	if found == 0 {
		return nil, 0
	}
	for _, c := range cells {
		if weights[c] > 0 {
			shares = append(shares, Share{c, weights[c] / found})
		}
	}
	return shares, found / total
}
