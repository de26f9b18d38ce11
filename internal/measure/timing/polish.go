package timing

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// polish returns a typical time for each lane, from times[lane][pass].
//
// It is Tukey's median polish on the logarithms: a time is taken to be the
// lane's own, multiplied by how slow the machine was during that pass. Plain
// medians would let two lanes settle on different spells of a machine whose
// speed keeps changing. For two lanes, the ratio of the results is the median of
// the passes' ratios.
func polish(times [][]float64) []float64 {
	if len(times) == 0 {
		return nil
	}
	own := make([]float64, len(times))
	slowness := make([]float64, len(times[0]))
	logTime := func(lane, pass int) float64 { return logOf(times[lane][pass]) }

	const sweeps = 4
	for range sweeps {
		for pass := range slowness {
			slowness[pass] = medianOf(len(own), func(lane int) float64 { return logTime(lane, pass) - own[lane] })
		}
		for lane := range own {
			own[lane] = medianOf(len(slowness), func(pass int) float64 { return logTime(lane, pass) - slowness[pass] })
		}
	}
	typical := stats.Median(slowness)
	for lane := range own {
		own[lane] = math.Exp(own[lane] + typical)
	}
	return own
}

func medianOf(n int, value func(i int) float64) float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return stats.Median(values)
}

// unrest returns the standard error of a lane's log time as polish would give it. It
// goes by how much a lane's place among its rivals changes from one pass to the
// next, since a few passes always lie close to their own median.
func unrest(times [][]float64) float64 {
	lanes := float64(len(times))
	if lanes < 2 {
		return 0
	}
	var moves []float64
	for pass := 1; pass < len(times[0]); pass++ {
		steps := lists.Map(times, func(t []float64) float64 { return logOf(t[pass]) - logOf(t[pass-1]) })
		common := stat.Mean(steps, nil)
		for _, step := range steps {
			moves = append(moves, math.Abs(step-common))
		}
	}
	// For normal noise: the median size of a difference of two, and the error of a median.
	const medianMove, ofMedian = 0.954, 1.253
	sd := stats.Median(moves) / medianMove * math.Sqrt(lanes/(lanes-1))
	return ofMedian * sd / math.Sqrt(float64(len(times[0])))
}

func logOf(ns float64) float64 { return math.Log(max(ns, 1e-3)) }
