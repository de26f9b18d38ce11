package stats

import (
	"math"
	"slices"
)

// A Verdict is what a comparison shows.
type Verdict string

// The verdicts.
const (
	Worse  Verdict = "worse"  // significant, and the estimate is past the threshold
	Better Verdict = "better" // likewise, in the other direction
	Same   Verdict = "same"   // the whole interval is within the threshold
	Unsure Verdict = "unsure" // none of those
)

// Alpha is the chance that [Judge] finds any change in a family that has none.
const Alpha = 0.05

// A Test is one comparison to judge.
type Test struct {
	Old, New       []float64
	Paired         bool // samples with the same index come from one round
	HigherIsBetter bool
	// Count marks whole things, such as allocations. Less than half of one is
	// the runtime's background and is taken as none; and a count that varies on
	// neither side is exact, however few its samples.
	Count bool
	// Exact marks figures that have no noise, such as the size of a binary.
	Exact bool
}

// A Result is a judged [Test].
type Result struct {
	Change
	Verdict    Verdict
	Adjusted   float64 // P, corrected for the family and for any repeated looks
	Confidence float64 // of the interval
	// Need is set if the test is unsure and no samples as few as its own could
	// have been significant. It is how many each side needs.
	Need int
}

// Judge gives each test of a family its verdict, with Holm's correction.
// A threshold of 0.05 is 5%.
func Judge(family []Test, threshold float64) []Result {
	results := make([]Result, len(family))
	var chancy []int // only these can raise a false alarm, so only these are counted
	var p []float64
	for i, t := range family {
		var certain bool
		if results[i], certain = t.measure(Confidence); !certain {
			chancy, p = append(chancy, i), append(p, results[i].Adjusted)
		}
	}
	for j, adjusted := range Holm(p) {
		results[chancy[j]].Adjusted = adjusted
	}
	for i, t := range family {
		t.decide(&results[i], threshold, Alpha, len(chancy))
	}
	return results
}

// measure returns the test's change, with Adjusted not yet corrected, and
// whether chance plays no part in it.
func (t Test) measure(confidence float64) (r Result, certain bool) {
	before, after := t.Old, t.New
	r = Result{Change: unknown(before, after), Adjusted: 1, Confidence: confidence}
	if r.N == 0 {
		return r, true
	}
	if t.Count {
		before, after = whole(before), whole(after)
	}
	steady := constant(before) && constant(after)
	switch {
	case t.Exact || t.Count && steady:
		r.Change = unknown(before, after)
		r.Low, r.High, r.Confidence = r.Delta, r.Delta, 1
		if r.Delta != 0 {
			r.P, r.Adjusted = 0, 0
		}
		return r, true
	case t.Paired:
		r.Change = Paired(before, after, confidence)
		r.Adjusted = r.P
	default:
		r.Change = Unpaired(before, after, confidence)
		// With ties, benchstat's p-value depends on which side comes first, and
		// one of the two can be far too small: 0, for ten equal samples against one.
		r.Adjusted = max(r.P, uTest(after, before))
	}
	return r, false
}

// decide sets the verdict of r, one of family results that are subject to chance.
func (t Test) decide(r *Result, threshold, alpha float64, family int) {
	threshold += 1e-12 // exactly 5% does not pass 5%, whatever the rounding
	switch {
	case r.Adjusted <= alpha && math.Abs(r.Delta) > threshold:
		r.Verdict = Worse
		if (r.Delta > 0) == t.HigherIsBetter {
			r.Verdict = Better
		}
	case -threshold <= r.Low && r.High <= threshold:
		r.Verdict = Same
	default:
		r.Verdict = Unsure
		r.Need = t.need(alpha / float64(max(1, family)))
	}
}

// need returns the samples a side with which the test could reach level, or 0
// if it can already.
func (t Test) need(level float64) int {
	n := 2
	if t.Paired {
		if min(len(t.Old), len(t.New)) >= n {
			return 0
		}
		return n
	}
	if leastP(len(t.Old), len(t.New)) <= level {
		return 0
	}
	for leastP(n, n) > level {
		n++
	}
	return n
}

func constant(samples []float64) bool { return slices.Min(samples) == slices.Max(samples) }

func whole(counts []float64) []float64 {
	counts = slices.Clone(counts)
	for i, c := range counts {
		if math.Abs(c) < 0.5 {
			counts[i] = 0
		}
	}
	return counts
}
