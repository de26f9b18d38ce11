package timing

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// pairwise returns a typical time for each lane, from times[lane][pass].
//
// A time is taken to be the lane's own, multiplied by how slow the machine was
// during that pass. So each two lanes are compared by the median of their passes'
// ratios, and a lane's place is the mean of its comparisons. Plain medians would
// let two lanes settle on different spells of a machine whose speed keeps changing;
// a median polish can stick where it starts, and give close rivals the same time.
func pairwise(times [][]float64) []float64 {
	if len(times) == 0 {
		return nil
	}
	logs := lists.Map(times, func(lane []float64) []float64 { return lists.Map(lane, logOf) })
	passes := len(logs[0])
	places := lists.Map(logs, func(own []float64) float64 {
		return stat.Mean(lists.Map(logs, func(rival []float64) float64 {
			return medianOf(passes, func(pass int) float64 { return own[pass] - rival[pass] })
		}), nil)
	})
	slowness := medianOf(passes, func(pass int) float64 {
		return medianOf(len(logs), func(lane int) float64 { return logs[lane][pass] - places[lane] })
	})
	return lists.Map(places, func(place float64) float64 { return math.Exp(place + slowness) })
}

func medianOf(n int, value func(i int) float64) float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return stats.Median(values)
}

// unrest returns the standard error of a lane's log time as pairwise would give it. It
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
