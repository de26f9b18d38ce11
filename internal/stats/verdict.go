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

// Decided reports whether a change was shown.
func (v Verdict) Decided() bool { return v == Worse || v == Better }

// A Rule says which changes matter. 0.05 is 5%.
type Rule struct {
	Least  float64 // a change must pass this to be worse or better
	Within float64 // an interval must keep within this to be the same
}

// Alpha is the chance that [Judge] finds any change in a family that has none.
const Alpha = 0.05

// A Test is one comparison to judge.
type Test struct {
	Old, New       []float64
	Paired         bool // samples with the same index come from one round
	HigherIsBetter bool
	// Undirected marks figures of which nobody has said whether more is better. They
	// are never worse or better, and are cleared only by being the same.
	Undirected bool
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
	Cleared    bool    // a worsening past the rule's Within is ruled out
	Changed    bool    // it is worse or better, or would be if it had a direction
	Adjusted   float64 // P, corrected for the family and for any repeated looks
	Confidence float64 // of the interval
	// Need is set if the test is unsure and no samples as few as its own could
	// have been significant. It is how many each side needs.
	Need int
}

// Open reports whether more samples could still matter to a gate.
func (r Result) Open() bool { return !r.Cleared && !r.Changed }

// Suspect reports whether r is open, with an estimate that is worse by more than rule allows.
func (t Test) Suspect(r Result, rule Rule) bool {
	return r.Open() && t.Worst(Change{Low: r.Delta, High: r.Delta}) > rule.Least
}

// Worst returns the largest worsening that the interval of c allows, which is the
// least threshold that would clear it.
func (t Test) Worst(c Change) float64 {
	switch {
	case t.Undirected:
		return max(-c.Low, c.High)
	case t.HigherIsBetter:
		return -c.Low
	}
	return c.High
}

var oneLook = level{alpha: Alpha, share: 1, confidence: Confidence}

// Judge gives each test of a family its verdict, with Holm's correction.
func Judge(family []Test, rule Rule) []Result {
	return (&Sequence{Rule: rule}).look(family, oneLook)
}

// A Family gathers tests from here and there, to be judged together.
type Family struct {
	tests   []Test
	results []*Result
}

// Add returns where t's result will be. Until the family is judged, that has
// the change but no verdict.
func (f *Family) Add(t Test) *Result {
	r, _ := t.measure(oneLook)
	f.tests, f.results = append(f.tests, t), append(f.results, &r)
	return &r
}

// Judge completes the results.
func (f *Family) Judge(rule Rule) {
	for i, r := range Judge(f.tests, rule) {
		*f.results[i] = r
	}
}

// measure returns the test's change, with Adjusted not yet corrected, and
// whether chance plays no part in it.
func (t Test) measure(l level) (r Result, certain bool) {
	before, after := t.Old, t.New
	r = Result{Change: unknown(before, after), Adjusted: 1, Confidence: l.confidence}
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
		wild := 0
		if l.trimmed {
			wild = trim(r.N)
		}
		r.Change = trimmedPaired(before, after, wild, l.confidence)
		r.Adjusted = r.P
		return r, r.N < 2 // one round can raise no alarm
	default:
		r.Change = Unpaired(before, after, l.confidence)
		// With ties, benchstat's p-value depends on which side comes first, and
		// one of the two can be far too small: 0, for ten equal samples against one.
		r.Adjusted = max(r.P, uTest(after, before))
	}
	return r, false
}

// decide sets the verdict of r, one of family results that are subject to chance.
func (t Test) decide(r *Result, rule Rule, alpha float64, family int) {
	const hair = 1e-12 // exactly 5% does not pass 5%, whatever the rounding
	r.Changed = r.Adjusted <= alpha && math.Abs(r.Delta) > rule.Least+hair && !t.Wavers()
	// Two counts that both waver between the same numbers both lie on the border between them.
	r.Cleared = t.Worst(r.Change) <= rule.Within+hair || t.Wavers() && !constant(t.Old) && !constant(t.New)
	switch {
	case r.Changed && t.Undirected:
		r.Verdict = Unsure
	case r.Changed && (r.Delta > 0) == t.HigherIsBetter:
		r.Verdict, r.Cleared = Better, true
	case r.Changed:
		r.Verdict, r.Cleared = Worse, false
	case max(-r.Low, r.High) <= rule.Within+hair:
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
