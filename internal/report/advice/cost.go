package advice

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Fit is the line through a contender's times at the sizes of one shape.
type Fit struct {
	Path  matrix.Path  `json:"path"`
	Shape matrix.Shape `json:"shape"`
	matrix.Contender
	FixedNs   float64 `json:"fixed_ns"`
	PerByteNs float64 `json:"per_byte_ns"`
	// Misfit is the line's largest error at a size, relative to the time there.
	Misfit float64 `json:"misfit"`
}

func (r *Results) fits() []Fit {
	var fits []Fit
	for _, sweep := range r.Sweeps() {
		for _, c := range r.Contenders {
			var sizes, times []float64
			for _, cell := range sweep {
				if r.ranked(cell, c) {
					sizes, times = append(sizes, float64(cell.Size)), append(times, stats.Median(r.wall(cell, c)))
				}
			}
			if len(sizes) < 2 {
				continue
			}
			f := Fit{Path: sweep[0].Path, Shape: sweep[0].Shape, Contender: c}
			f.FixedNs, f.PerByteNs = fitLine(sizes, times)
			for i, t := range times {
				f.Misfit = max(f.Misfit, math.Abs((f.FixedNs+f.PerByteNs*sizes[i])/t-1))
			}
			fits = append(fits, f)
		}
	}
	return fits
}

// fitLine minimises relative error, or the largest size would decide the fixed
// cost too. Neither cost can be negative.
func fitLine(sizes, times []float64) (fixed, perByte float64) {
	// gonum takes weights as counts, so the least of them is made 1.
	longest := 0.0
	for _, t := range times {
		longest = max(longest, t)
	}
	weights := make([]float64, len(times))
	for i, t := range times {
		weights[i] = (longest / t) * (longest / t)
	}
	fixed, perByte = stat.LinearRegression(sizes, times, weights, false)
	switch {
	case perByte < 0:
		return stat.Mean(times, weights), 0
	case fixed < 0:
		return stat.LinearRegression(sizes, times, weights, true)
	}
	return fixed, perByte
}

// A Crossing is a size at which two strategies under one codec change places.
// Below is shown to be faster at From, and Above at To.
type Crossing struct {
	Path  matrix.Path  `json:"path"`
	Shape matrix.Shape `json:"shape"`
	Codec string       `json:"codec"`
	Below string       `json:"faster_below"`
	Above string       `json:"faster_above"`
	Size  matrix.Size  `json:"size"` // interpolated
	From  matrix.Size  `json:"from"`
	To    matrix.Size  `json:"to"`
}

// A duel is two contenders at each size of a sweep.
type duel struct {
	a, b  matrix.Contender
	bouts []bout
}

type bout struct {
	cell   matrix.Cell
	change *Difference // b against a
	gapNs  float64     // of the same sign
}

// crossings are found between measured sizes, never beyond them: two fitted
// lines always meet somewhere, usually by noise.
func (r *Results) crossings() []Crossing {
	var tests family
	var duels []duel
	for _, sweep := range r.Sweeps() {
		for j, b := range r.Contenders {
			for _, a := range r.Contenders[:j] {
				if a.Codec != b.Codec || sweep[0].Shape == matrix.Sealed {
					continue
				}
				d := duel{a: a, b: b}
				for _, cell := range sweep {
					if r.ranked(cell, a) && r.ranked(cell, b) {
						change := tests.test(r.wall(cell, a), r.wall(cell, b))
						d.bouts = append(d.bouts, bout{cell, change, change.Delta * stats.Typical(r.wall(cell, a)).Value})
					}
				}
				duels = append(duels, d)
			}
		}
	}
	tests.settle()
	var all []Crossing
	for _, d := range duels {
		all = append(all, d.crossings()...)
	}
	return all
}

func (d duel) crossings() []Crossing {
	var all []Crossing
	decided := lists.Filter(d.bouts, func(b bout) bool { return b.change.Verdict.Decided() })
	for i := 1; i < len(decided); i++ {
		from, to := decided[i-1], decided[i]
		if from.change.Verdict == to.change.Verdict {
			continue
		}
		c := Crossing{
			Path: from.cell.Path, Shape: from.cell.Shape, Codec: d.a.Codec,
			Below: d.a.Strategy, Above: d.b.Strategy, From: from.cell.Size, To: to.cell.Size,
		}
		if from.change.Verdict == stats.Better {
			c.Below, c.Above = c.Above, c.Below
		}
		c.Size = c.From + matrix.Size(math.Round(float64(c.To-c.From)*from.gapNs/(from.gapNs-to.gapNs)))
		all = append(all, c)
	}
	return all
}
