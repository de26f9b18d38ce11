package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Drift is a change past the threshold, from a point to the last, that no step accounts for.
type Drift struct {
	From  int
	Delta float64
}

// Judge returns the verdict on the newest level, and any drift.
func (t Trend) Judge(threshold float64) (Verdict, *Drift) {
	code := slices.Clone(t.Levels)    // the levels without the machine's steps
	gradual := slices.Clone(t.Levels) // and without any step
	doubtful := false
	for _, step := range t.Steps {
		floats.AddConst(-math.Log1p(step.Delta), gradual[step.At:])
		if step.NewMachine {
			floats.AddConst(-math.Log1p(step.Delta), code[step.At:])
			doubtful = doubtful || step.Delta > 0
		}
	}

	drift := riseFromLowest(gradual)
	if drift.Delta <= threshold {
		drift = riseFrom(gradual, 0)
	}
	if math.Abs(drift.Delta) <= threshold {
		drift = nil
	}
	switch net := riseFrom(code, 0).Delta; {
	case riseFromLowest(code).Delta > threshold: // an old gain does not excuse a new loss
		return Worse, drift
	case net < -threshold:
		return Better, drift
	case !doubtful && math.Expm1(math.Abs(math.Log1p(net))+t.Margin) <= threshold:
		return Same, drift
	}
	return Unsure, drift
}

func riseFrom(levels []float64, i int) *Drift {
	return &Drift{i, math.Expm1(levels[len(levels)-1] - levels[i])}
}

// riseFromLowest starts at the last point of the least level.
func riseFromLowest(levels []float64) *Drift {
	best := 0
	for i, level := range levels {
		if level <= levels[best]+hair {
			best = i
		}
	}
	return riseFrom(levels, best)
}

// machineExplains reports whether the rise to a point came with a change of
// machine, to one that is new or that already stood nearer the new level than the old.
func machineExplains(before []Point, now Point, rise float64) bool {
	for i, then := range slices.Backward(before) {
		if then.Machine == now.Machine {
			return i < len(before)-1 && math.Abs(now.Log-then.Log) < math.Abs(rise)/2
		}
	}
	return true
}
