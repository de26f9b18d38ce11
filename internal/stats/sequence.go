package stats

import "slices"

// The chances of error that a [Sequence] has to spend over all its looks.
const (
	// SequenceAlpha is the chance of ever finding a change where there is none, in
	// any test. Half of that is a false "worse".
	SequenceAlpha = 0.01
	// ClearAlpha is the chance of clearing a test that is worse by the threshold.
	// The tests need not share it: a family passes only if that one is cleared.
	ClearAlpha = 0.05
)

// FirstLook is the number of rounds at which looking starts to pay. With fewer,
// Student's t is so wide that the look's share is mostly wasted.
const FirstLook = 6

// NextLook returns the number of rounds at which to look again, after a look at
// rounds. Growing by half keeps the looks few, and so each one's share large.
func NextLook(rounds int) int { return rounds + max(2, rounds/2) }

// Pace returns how many rounds each of the suspects among some open tests should get
// for every one that the rest do. They are the likeliest to be worse and the furthest
// from being cleared, so they get up to four, while that leaves the rest half the time.
func Pace(suspects, open int) int { return max(1, min(4, (open-suspects)/max(1, suspects))) }

// A Sequence judges one family again and again as its samples grow, so that more
// rounds go only to the tests that are still open.
//
// Each look is another chance of error, so it spends only a share of
// [SequenceAlpha] and [ClearAlpha], and its intervals widen likewise. The shares
// never sum to more than one: the caller may look as often as it likes and stop at
// any time. A result that is not [Result.Open] is final.
//
// Paired tests are trimmed, since one wild round would otherwise keep a test open
// for dozens more.
type Sequence struct {
	Rule Rule

	spent   float64 // the shares so far
	results []Result
	chancy  []int // the tests that are subject to chance: only these can raise a false alarm
}

// Look judges the samples so far. Every call must pass the same tests in the
// same order; the samples of those no longer open are ignored.
//
// It spends a sixth of what is left. Spending faster would starve the noisy
// tests, which need the late looks and take most of the time.
func (s *Sequence) Look(family []Test) []Result { return s.spend(family, (1-s.spent)/6) }

// Last is a [Sequence.Look] that spends all that is left. No look may follow it,
// and the reason to stop must not be what the samples show.
func (s *Sequence) Last(family []Test) []Result { return s.spend(family, 1-s.spent) }

func (s *Sequence) spend(family []Test, share float64) []Result {
	s.spent += share
	return s.look(family, level{alpha: SequenceAlpha, share: share, confidence: 1 - 2*ClearAlpha*share, trimmed: true})
}

// A level is how strictly one look judges.
type level struct {
	alpha, share float64 // a change is shown at that share of alpha
	confidence   float64 // of the intervals
	trimmed      bool
}

func (s *Sequence) look(family []Test, l level) []Result {
	if s.results == nil {
		s.results = make([]Result, len(family))
	}

	var open []int
	p := make([]float64, len(family))
	for i, t := range family {
		switch r := &s.results[i]; {
		case r.Changed:
			p[i] = 0 // rejected, so Holm passes its part of alpha on
		case r.Cleared:
			p[i] = 1 // it had its chances, so it keeps its part
		default:
			var certain bool
			*r, certain = t.measure(l)
			p[i], open = r.Adjusted, append(open, i)
			if !certain && !slices.Contains(s.chancy, i) {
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
			r.Adjusted = min(1, adjusted/l.share)
		}
	}
	for _, i := range open {
		family[i].decide(&s.results[i], s.Rule, l.alpha, len(s.chancy))
	}
	return slices.Clone(s.results)
}

// trim returns how many of some rounds to set aside at each end: nearly a fifth,
// but none of the first few, where the rest could agree by luck.
func trim(rounds int) int { return max(0, rounds-4) / 5 }
