package advice

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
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

func (r *Timings) fits() []Fit {
	fits := []Fit{}
	for _, sweep := range Sweeps(r.Cells) {
		for _, c := range r.Contenders {
			var sizes, times []float64
			for _, cell := range sweep {
				if r.Ranked(cell, c) {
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
	longest := slices.Max(times)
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

// crossings are found between measured sizes, never beyond them: two fitted
// lines always meet somewhere, usually by noise.
func (r *Timings) crossings() []Crossing {
	all := []Crossing{}
	for _, sweep := range Sweeps(r.Cells) {
		contenders := r.rankable(sweep)
		for j, b := range contenders {
			for _, a := range contenders[:j] {
				if a.Codec == b.Codec && sweep[0].Shape != matrix.Sealed {
					all = append(all, r.crossingsOf(sweep, a, b)...)
				}
			}
		}
	}
	return all
}

func (r *Timings) crossingsOf(sweep []matrix.Cell, a, b matrix.Contender) (all []Crossing) {
	var from matrix.Size
	var before float64 // what b took beyond a at the last size that had a verdict
	for _, cell := range sweep {
		d := r.change(cell, record.NsPerOp, b, a)
		if d == nil || !d.Verdict.Decided() {
			continue
		}
		now := d.Delta * geometricMean(r.wall(cell, a))
		if before*now < 0 {
			size := from + matrix.Size(math.Round(float64(cell.Size-from)*before/(before-now)))
			c := Crossing{cell.Path, cell.Shape, a.Codec, a.Strategy, b.Strategy, size, from, cell.Size}
			if before < 0 {
				c.Below, c.Above = c.Above, c.Below
			}
			all = append(all, c)
		}
		from, before = cell.Size, now
	}
	return all
}
