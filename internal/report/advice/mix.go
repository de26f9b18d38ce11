package advice

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acp-bench/acp-bench/internal/matrix"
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

// A size after a weight, as in "list=19,1MB=1", has a unit or a weight of its own.
var commaInNumber = regexp.MustCompile(`=\d+(,[\d.]+)+%?(,|$)|:\d{1,3},\d{3}B?\b`)

// ParseMix reads a list such as "file:1KB=70,list=25,1MB=5". A weight may end
// in %, and is 1 if left out.
func ParseMix(text string) (Mix, error) {
	if number := commaInNumber.FindString(text); number != "" {
		return nil, fmt.Errorf("%q has a comma in a number, but commas part the terms; write numbers such as 1200 or 0.5", strings.Trim(number, "=:,"))
	}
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
	if sized {
		if term.Size, _ = matrix.ParseAnySize(size); term.Size == 0 {
			return Term{}, fmt.Errorf("unknown size %q; write one such as 100B, 10KB or 1MB", size)
		}
	}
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

// checkMix refuses a term that stands for no cell.
func (r *Timings) checkMix(mix Mix) error {
	var shapes []matrix.Shape
	var sizes []matrix.Size
	for _, c := range r.Cells {
		shapes, sizes = addOnce(shapes, c.Shape), addOnce(sizes, c.Size)
	}
	slices.Sort(sizes)
	for _, t := range mix {
		if t.hasShape(matrix.Sealed) {
			return errors.New("the sealed shape leaves out the cost of sealing, so a mix cannot hold it; use list")
		}
		if t.cells(r.Cells) == nil {
			return fmt.Errorf("the mix names %q, which this run did not time; it has the shapes %q and the sizes %v", t, shapes, sizes)
		}
	}
	return nil
}

// mixFor returns the mix in force, which is nil by default.
func (r *Timings) mixFor(given Mix) (mix Mix, _ MixSource) {
	if len(given) > 0 {
		return given, GivenMix
	}
	for _, w := range r.traffic.Mix {
		mix = append(mix, Term{w.Shape, w.Size, w.Share})
	}
	if mix == nil {
		return nil, DefaultMix
	}
	return mix, RecordedMix
}

func (t Term) hasShape(s matrix.Shape) bool { return strings.EqualFold(string(t.Shape), string(s)) }

// cells returns those that t stands for. Replies that fail are no part of
// ordinary traffic, so they count only if named, or if there is nothing else.
func (t Term) cells(all []matrix.Cell) []matrix.Cell {
	var ordinary, failing []matrix.Cell
	for _, c := range all {
		switch {
		case c.Shape == matrix.Sealed, t.Size != 0 && t.Size != c.Size, t.Shape != "" && !t.hasShape(c.Shape):
		case c.Shape == matrix.FailEarly || c.Shape == matrix.FailLate:
			failing = append(failing, c)
		default:
			ordinary = append(ordinary, c)
		}
	}
	if ordinary == nil {
		return failing
	}
	return ordinary
}
