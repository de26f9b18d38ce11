package stats

import (
	"math"
	"slices"
)

// Medians and trimmed rounds are precise because they set rare events aside, and a
// stall is a rare event that users pay for. So each test that decides an exit status
// is read a second time, by its plain means, and that reading can overrule the first.

// JudgeWithMeans is [Judge], but clears nothing whose mean is past the threshold.
func JudgeWithMeans(family []Test, rule Rule) []Judgement {
	means := make([]Test, len(family))
	for i, t := range family {
		means[i] = t.means()
	}
	judged := Judge(family, rule)
	for i, mean := range Judge(means, rule) {
		t, robust := means[i], judged[i]
		if robust.Need > 0 && mean.Changed {
			continue // with so few samples, a t-test shows only what it assumes
		}
		_, estimate, _ := t.Worsening(mean.Change)
		doubt := rule.passedBy(estimate)
		// Steady samples with a few slow ones among them are too few to tell whose fault that is.
		if robust.Cleared && mean.Verdict == Unsure && doubt && t.recurs(rule) {
			mean.Undecided = true
		}
		judged[i] = family[i].overrule(robust, mean, rule, doubt)
	}
	return judged
}

// recurs reports whether the mean is past the threshold even without the worst of
// the new samples, which one pause of the host's could explain.
func (t Test) recurs(rule Rule) bool {
	rest := slices.Sorted(slices.Values(t.New))
	if t.HigherIsBetter {
		slices.Reverse(rest)
	}
	_, estimate, _ := t.Worsening(welch(t.Old, rest[:len(rest)-1], Confidence))
	return rule.passedBy(estimate)
}

// means returns the second reading of t.
func (t Test) means() Test {
	if t.Mean = true; t.OldMeans != nil && t.NewMeans != nil {
		t.Old, t.New = t.OldMeans, t.NewMeans
	}
	return t
}

// overrule returns the one of t's two readings that stands. doubt says that the mean
// looks too bad for t to be cleared, whether or not it is shown to be worse.
func (t Test) overrule(robust, mean Judgement, rule Rule, doubt bool) Judgement {
	_, _, most := t.Worsening(robust.Change)
	least, _, _ := t.Worsening(mean.Change)
	switch {
	case t.Exact, t.Undirected, t.Wavers(), t.Count && math.Abs(mean.New-mean.Old) < 0.5:
		return robust // the mean has nothing to add
	case robust.Verdict == Worse && (mean.Verdict != Worse || !rule.passedBy(least-most)):
		return robust // the mean is not shown to be worse still
	case mean.Verdict == Worse, mean.Verdict == Better && !rule.passedBy(math.Abs(robust.Delta)):
		return mean
	case doubt && (robust.Cleared || mean.Undecided && !robust.Undecided):
		mean.Verdict, mean.Cleared, mean.Need = Unsure, false, robust.Need
		return mean
	}
	return robust
}
