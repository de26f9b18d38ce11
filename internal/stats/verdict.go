package stats

import (
	"fmt"
	"math"
	"slices"
)

// A Verdict is what a comparison shows.
type Verdict string

// The verdicts.
const (
	Worse  Verdict = "worse"  // significant, and past the threshold
	Better Verdict = "better" // likewise, in the other direction
	Same   Verdict = "same"   // the whole interval is within the threshold
	Unsure Verdict = "unsure" // none of those
)

// Decided reports whether a change was shown.
func (v Verdict) Decided() bool { return v == Worse || v == Better }

// Tally puts counts of verdicts in a sentence.
func Tally(n map[Verdict]int, threshold Threshold) string {
	return fmt.Sprintf("%d worse, %d better, %d same, %d unsure at a threshold of %s.", n[Worse], n[Better], n[Same], n[Unsure], threshold)
}

// A Rule says which changes matter. 0.05 is 5%.
type Rule struct {
	Least  float64 // a change must pass this to be worse or better
	Within float64 // an interval must keep within this to be the same
}

// hair keeps exactly 5% from passing 5%, whatever the rounding.
const hair = 1e-12

func (r Rule) passedBy(change float64) bool { return change > r.Least+hair }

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
	// Mean asks for the change of the plain means, in which a rare stall counts in
	// full. So does a pause of the host's, and therefore such a change is worse or
	// better only if its whole interval is past the threshold.
	Mean bool
	// OldMeans and NewMeans are for samples that have themselves set stalls aside.
	// They hold each sample's plain mean, which is then what a second reading judges.
	OldMeans, NewMeans []float64
}

// A Judgement is what a [Test] shows.
type Judgement struct {
	Change
	Verdict Verdict
	Cleared bool // a worsening past the rule's Within is ruled out
	Changed bool // it is worse or better, or would be if it had a direction
	// Undecided marks an unsure change that looks too bad to let through.
	Undecided  bool
	ByMean     bool    // the change is that of the plain means
	Adjusted   float64 // P, corrected for the family and for any repeated looks
	Confidence float64 // of the interval; 1 if the figures are exact
	// Need is set if no samples as few as the test's could have settled it. It is how
	// many each side needs.
	Need int
}

// Withdraw takes back the verdict on samples that turn out not to be comparable.
// What was worse still looks so.
func (j *Judgement) Withdraw() {
	j.Undecided = j.Undecided || j.Verdict == Worse
	j.Verdict, j.Cleared, j.Changed = Unsure, false, false
}

// Judge gives each test of a family its verdict, with Holm's correction.
func Judge(family []Test, rule Rule) []Judgement {
	judged := make([]Judgement, len(family))
	var chancy []*Judgement // only these can raise a false alarm
	for i, t := range family {
		var certain bool
		if judged[i], certain = t.measure(Confidence, 0); !certain {
			chancy = append(chancy, &judged[i])
		}
	}
	holm(chancy)
	for i, t := range family {
		j := &judged[i]
		if t.decide(j, rule, Alpha, false); j.Verdict == Unsure {
			j.Need = t.need(Alpha / float64(max(1, len(chancy))))
			least, _, _ := t.Worsening(j.Change)
			j.Undecided = j.Undecided && (j.Need > 0 || rule.passedBy(least))
		}
	}
	return judged
}

// A Family gathers tests from here and there, to be judged together.
type Family struct {
	tests  []Test
	judged []*Judgement
}

// Add returns where t's judgement will be. Until the family is judged, that has
// the change but no verdict.
func (f *Family) Add(t Test) *Judgement {
	j, _ := t.measure(Confidence, 0)
	f.tests, f.judged = append(f.tests, t), append(f.judged, &j)
	return &j
}

// Judge completes the judgements.
func (f *Family) Judge(rule Rule) {
	for i, j := range Judge(f.tests, rule) {
		*f.judged[i] = j
	}
}

// measure returns the test's change, with Adjusted not yet corrected, and whether
// chance plays no part in it. trim is for paired tests that are not of the mean.
func (t Test) measure(confidence float64, trim int) (j Judgement, certain bool) {
	before, after := t.Old, t.New
	if t.Count {
		before, after = whole(before), whole(after)
	}
	j = Judgement{Change: unknown(before, after), Confidence: confidence, ByMean: t.Mean}
	switch {
	case j.N == 0:
		certain = true
	case t.Exact || t.Count && constant(before) && constant(after):
		j.Low, j.High, j.Confidence, certain = j.Delta, j.Delta, 1, true
		if j.Delta != 0 {
			j.P = 0
		}
	case t.Paired:
		j.Change = paired(before, after, !t.Mean && positive(before, after), trim, confidence)
		certain = j.N < 2 // one round can raise no alarm
	case t.Mean:
		j.Change = welch(before, after, confidence)
	default:
		j.Change = Unpaired(before, after, confidence)
		// With ties, benchstat's p-value depends on which side comes first, and
		// one of the two can be far too small: 0, for ten equal samples against one.
		j.Adjusted = uTest(after, before)
	}
	if t.Mean && positive(before, after) {
		j.Low = max(j.Low, -1)
	}
	j.Adjusted = max(j.Adjusted, j.P)
	return j, certain
}

// Worsening returns by how much c is worse: at least, as estimated, and at most.
// An improvement is below zero. With no direction, any change counts as worse.
func (t Test) Worsening(c Change) (least, estimate, most float64) {
	switch {
	case t.Undirected:
		return max(c.Low, -c.High), math.Abs(c.Delta), max(-c.Low, c.High)
	case t.HigherIsBetter:
		return -c.High, -c.Delta, -c.Low
	}
	return c.Low, c.Delta, c.High
}

// decide sets the verdict of j. If firm, j is worse only when its whole interval
// is past the threshold, and not merely its estimate.
func (t Test) decide(j *Judgement, rule Rule, alpha float64, firm bool) {
	least, estimate, most := t.Worsening(j.Change)
	loss, gain := estimate, -estimate
	if firm || t.Mean {
		loss = least
	}
	if t.Mean {
		gain = -most
	}
	j.Changed = j.Adjusted <= alpha && rule.passedBy(max(loss, gain)) && !t.Wavers()
	// Two counts that both waver between the same numbers both lie on the border between them.
	j.Cleared = most <= rule.Within+hair || t.Wavers() && !constant(t.Old) && !constant(t.New)
	switch {
	case j.Changed && estimate < 0:
		j.Verdict, j.Cleared = Better, true
	case j.Changed && !t.Undirected:
		j.Verdict, j.Cleared = Worse, false
	case !j.Changed && max(-least, most) <= rule.Within+hair:
		j.Verdict = Same
	default:
		j.Verdict, j.Undecided = Unsure, !j.Cleared && rule.passedBy(estimate)
	}
}

// need returns the samples a side with which the test could reach a level of
// significance, or 0 if it can already.
func (t Test) need(level float64) int {
	if t.Paired && min(len(t.Old), len(t.New)) >= 2 || !t.Paired && leastP(len(t.Old), len(t.New)) <= level {
		return 0
	}
	n := 2
	for !t.Paired && leastP(n, n) > level {
		n++
	}
	return n
}

// Wavers reports whether the test is of a count that takes only two neighbouring
// whole numbers, and both of them on one side. That is how go test prints a mean
// that lies near a whole number, so the sides may differ by next to nothing.
func (t Test) Wavers() bool {
	if !t.Count || t.Exact || len(t.Old) == 0 || len(t.New) == 0 || constant(t.Old) && constant(t.New) {
		return false
	}
	all := slices.Concat(t.Old, t.New)
	low := math.Floor(slices.Min(all))
	return !slices.ContainsFunc(all, func(count float64) bool { return count != low && count != low+1 })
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
