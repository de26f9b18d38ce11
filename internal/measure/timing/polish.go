package timing

import (
	"math"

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
	logTime := func(lane, pass int) float64 { return math.Log(max(times[lane][pass], 1e-3)) }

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
