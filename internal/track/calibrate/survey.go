package calibrate

import (
	"context"
	"slices"

	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/gate"
)

// surveyRounds is about what a gate on the ci preset can give a cell that needs them.
const surveyRounds = 20

// survey times identical code in each cell, and looks once.
func (l *lab) survey(ctx context.Context) ([]Resolution, error) {
	result, err := l.gate(ctx, l.surveyed, 0, gate.Sampling{Rounds: surveyRounds})
	if err != nil {
		return nil, err
	}
	var cells []Resolution
	for _, m := range l.surveyed {
		r := Resolution{Cell: m.Task.Cell}
		for _, c := range result.Comparisons {
			if c.Name != m.Name() {
				continue
			}
			switch reach := max(-c.Low, c.High); c.Unit {
			case "sec/op":
				r.Time, r.Rounds = reach, c.N
			case "cpu-sec/op":
				r.CPU = reach
			}
		}
		cells = append(cells, r)
	}
	return cells, nil
}

var roundThresholds = []stats.Threshold{0.01, 0.02, 0.03, 0.05, 0.10, 0.20, 0.50}

// recommend returns the smallest round threshold at which identical code would
// have been the same in every cell.
func recommend(cells []Resolution) stats.Threshold {
	for _, t := range roundThresholds {
		if !slices.ContainsFunc(cells, func(r Resolution) bool { return max(r.Time, r.CPU) > float64(t) }) {
			return t
		}
	}
	return roundThresholds[len(roundThresholds)-1]
}
