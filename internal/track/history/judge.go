package history

import (
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// judge fills in a series' steps, drift and verdict.
func (h *History) judge(s *Series) {
	threshold := float64(h.Threshold)
	trend := stats.FindTrend(s.logs, threshold, len(h.Series))

	code := slices.Clone(trend.Levels)    // the levels without the machine's steps
	gradual := slices.Clone(trend.Levels) // and without any step
	doubtful := false
	for _, step := range trend.Steps {
		before, run := s.Points[step.At-1].Run, s.Points[step.At].Run
		newMachine := s.machineExplains(step)
		s.Steps = append(s.Steps, Step{
			Run: run, Commit: h.Runs[run].Commit, After: h.Runs[before].Commit,
			Delta: step.Delta, NewMachine: newMachine, before: before,
		})
		doubtful = doubtful || newMachine && step.Delta > 0
		for i := step.At; i < len(code); i++ {
			gradual[i] -= math.Log1p(step.Delta)
			if newMachine {
				code[i] -= math.Log1p(step.Delta)
			}
		}
	}

	last := len(code) - 1
	since := func(levels []float64, i int) float64 { return math.Expm1(levels[last] - levels[i]) }
	from := lowest(gradual)
	if since(gradual, from) <= threshold {
		from = 0
	}
	if delta := since(gradual, from); math.Abs(delta) > threshold {
		s.Drift = &Drift{From: s.Points[from].Run, To: s.Points[last].Run, Delta: delta}
	}

	// Against the best level, not the first: an old gain does not excuse a new loss.
	net := code[last] - code[0]
	switch {
	case since(code, lowest(code)) > threshold:
		s.Verdict = stats.Worse
	case since(code, 0) < -threshold:
		s.Verdict = stats.Better
	case !doubtful && math.Expm1(math.Abs(net)+trend.Margin) <= threshold:
		s.Verdict = stats.Same
	default:
		s.Verdict = stats.Unsure
	}
}

// lowest returns the last index of the least level.
func lowest(levels []float64) int {
	best := 0
	for i, level := range levels {
		if level <= levels[best]+1e-12 {
			best = i
		}
	}
	return best
}

// machineExplains reports whether a step came with a change of machine, to one
// that is new or that already stood nearer the new level than the old.
func (s *Series) machineExplains(step stats.Step) bool {
	now := s.Points[step.At]
	if now.machine == s.Points[step.At-1].machine {
		return false
	}
	for _, then := range slices.Backward(s.Points[:step.At]) {
		if then.machine == now.machine {
			return math.Abs(math.Log(now.Ratio/then.Ratio)) < math.Abs(math.Log1p(step.Delta))/2
		}
	}
	return true
}

// Fault says in one line what is worse in the newest run, or returns "".
func (h *History) Fault() string {
	var worse []string
	for _, s := range h.Series {
		// A series that has ended, with a retired machine or cell, could never recover.
		if current := s.Points[len(s.Points)-1].Run == len(h.Runs)-1; current && s.Verdict == stats.Worse {
			worse = append(worse, s.Name+" has become worse in "+s.Unit)
		}
	}
	return render.First(worse)
}
