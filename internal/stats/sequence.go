package stats

import "slices"

// SequenceAlpha is the chance that a [Sequence] ever finds a change where there
// is none, over all its tests and looks. Half of that is a false "worse".
const SequenceAlpha = 0.01

// A Sequence judges one family again and again as its samples grow, so that more
// rounds go only to the tests that are still unsure.
//
// Each look is another chance of a false alarm, so look k may spend only
// 1/(k(k+1)) of [SequenceAlpha], and its intervals widen likewise. Those shares
// sum to one: the caller may look as often as it likes and stop at any time.
// A verdict other than [Unsure] is final.
type Sequence struct {
	Rule Rule

	looks   int
	results []Result
	chancy  []int // the tests that are subject to chance: only these can raise a false alarm
}

// Look judges the samples so far. Every call must pass the same tests in the
// same order; the samples of those already decided are ignored.
func (s *Sequence) Look(family []Test) []Result {
	s.looks++
	return s.look(family, SequenceAlpha, 1/float64(s.looks*(s.looks+1)))
}

// look spends the given share of alpha.
func (s *Sequence) look(family []Test, alpha, share float64) []Result {
	if s.results == nil {
		s.results = make([]Result, len(family))
	}

	var open []int
	p := make([]float64, len(family))
	for i, t := range family {
		switch s.results[i].Verdict {
		case Worse, Better:
			p[i] = 0 // rejected, so Holm passes its part of alpha on
		case Same:
			p[i] = 1 // it had its chances, so it keeps its part
		default:
			var certain bool
			s.results[i], certain = t.measure(Confidence + (1-Confidence)*(1-share))
			p[i], open = s.results[i].Adjusted, append(open, i)
			if !certain && (s.looks <= 1 || !slices.Contains(s.chancy, i)) {
				s.chancy = append(s.chancy, i)
			}
		}
	}
	counted := make([]float64, len(s.chancy))
	for j, i := range s.chancy {
		counted[j] = p[i]
	}
	for j, adjusted := range Holm(counted) {
		if r := &s.results[s.chancy[j]]; r.Verdict == "" {
			r.Adjusted = min(1, adjusted/share)
		}
	}
	for _, i := range open {
		family[i].decide(&s.results[i], s.Rule, alpha, len(s.chancy))
	}
	return slices.Clone(s.results)
}

// NextLook returns the number of rounds at which to look again, after a look at
// rounds. Growing by half keeps the looks few, and so each one's share large.
func NextLook(rounds int) int { return rounds + max(2, rounds/2) }
