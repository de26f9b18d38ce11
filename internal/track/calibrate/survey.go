package calibrate

import (
	"context"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// survey gates identical code in each cell of the ci preset. At a threshold of
// zero no time is ever the same, so every cell is timed to the end of the budget.
func (l *lab) survey(ctx context.Context) ([]Resolution, error) {
	matches := l.matchesOf(trialContender)
	result, err := l.gate(ctx, matches, 0, surveyBudget)
	if err != nil {
		return nil, err
	}
	var cells []Resolution
	for _, m := range matches {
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
// have been the same in time in every in-process cell. Round trips are left out
// as far noisier: a threshold to suit them would blunt all the rest, whereas one
// too fine for them only leaves them unsure.
func recommend(cells []Resolution) stats.Threshold {
	for _, t := range roundThresholds {
		if !slices.ContainsFunc(cells, func(r Resolution) bool { return r.Cell.Path == matrix.Encode && r.Time > float64(t) }) {
			return t
		}
	}
	return roundThresholds[len(roundThresholds)-1]
}
