package measure

import (
	"math"

	"github.com/acp-bench/acp-bench/internal/stats"
)

// pairwise returns a typical time for each subject, from times[subject][pass].
//
// A time is taken to be the subject's own, multiplied by how slow the machine was
// during that pass. So each two subjects are compared by the median of their passes'
// ratios, and a subject's place is the mean of its comparisons. Plain medians would
// let two subjects settle on different spells of a machine whose speed keeps changing;
// a median polish can stick where it starts, and give close rivals the same time.
func pairwise(times [][]float64) []float64 {
	if len(times) == 0 {
		return nil
	}
	logs, passes := logsOf(times), len(times[0])
	places := make([]float64, len(logs))
	for i, own := range logs {
		for _, rival := range logs {
			places[i] += medianOf(passes, func(pass int) float64 { return own[pass] - rival[pass] }) / float64(len(logs))
		}
	}
	slowness := medianOf(passes, func(pass int) float64 {
		return medianOf(len(logs), func(i int) float64 { return logs[i][pass] - places[i] })
	})
	for i, place := range places {
		places[i] = math.Exp(place + slowness)
	}
	return places
}

func medianOf(n int, value func(i int) float64) float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return stats.Median(values)
}

// standardError is that of a subject's log time as pairwise would give it. It goes
// by how much a subject's place among its rivals changes from one pass to the
// next, since a few passes always lie close to their own median.
func standardError(times [][]float64) float64 {
	subjects := float64(len(times))
	if subjects < 2 {
		return 0
	}
	logs, passes := logsOf(times), len(times[0])
	var moves []float64
	for pass := 1; pass < passes; pass++ {
		common := 0.0
		for _, own := range logs {
			common += (own[pass] - own[pass-1]) / subjects
		}
		for _, own := range logs {
			moves = append(moves, math.Abs(own[pass]-own[pass-1]-common))
		}
	}
	// For normal noise: the median size of a difference of two, and the error of a median.
	const medianMove, ofMedian = 0.954, 1.253
	sd := stats.Median(moves) / medianMove * math.Sqrt(subjects/(subjects-1))
	return ofMedian * sd / math.Sqrt(float64(passes))
}

func logsOf(times [][]float64) [][]float64 {
	logs := make([][]float64, len(times))
	for i, own := range times {
		for _, ns := range own {
			logs[i] = append(logs[i], math.Log(max(ns, 1e-3)))
		}
	}
	return logs
}
