package stats

import "math"

// The chances of error that a [Sequence] has to spend over all its looks.
const (
	// sequenceAlpha is the chance of ever calling a test of the family worse where
	// nothing has changed. The robust reading and the mean have half of it each.
	sequenceAlpha = 0.01
	// clearAlpha is the chance of clearing a test that is worse by the threshold.
	// The tests need not share it: a family passes only if that one is cleared.
	clearAlpha = 0.05
)

// FirstLook is the number of rounds at which looking starts to pay. With fewer,
// Student's t is so wide that the look's share is mostly wasted.
const FirstLook = 6

// NextLook returns the number of rounds at which to look again, after a look at
// rounds. Growing by half keeps the looks few, and so each one's share large.
func NextLook(rounds int) int { return rounds + max(2, rounds/2) }

// RoundsToClear returns the fewest rounds that can clear a noisy figure: 19 at 5%.
//
// No interval allows for what the samples have never shown. A head that is twice
// as slow in 15% of its processes has none of those in six rounds, more than a third
// of the time. These rounds meet one in all but [clearAlpha] of trials. A looser
// threshold needs fewer, since it takes a larger share of slow processes to pass it.
func (r Rule) RoundsToClear() int {
	slow := min(0.99, max(0.15, 3*r.Within))
	return int(math.Ceil(math.Log(clearAlpha) / math.Log1p(-slow)))
}

// A Sequence judges one paired test again and again as its samples grow.
//
// Each look is another chance of error, so it spends only a share of
// [sequenceAlpha] and [clearAlpha], and its intervals widen likewise. The shares
// never sum to more than one: the caller may look as often as it likes and stop at
// any time. A test is worse only once its whole interval is past the threshold.
type Sequence struct {
	Rule      Rule
	Family    int // how many tests share the chance of a false alarm
	Judgement     // as of the last look
	// Settled says that more rounds would add nothing: the test is worse, or it is
	// cleared, and confirmed if it looks better.
	Settled bool

	spent float64 // the shares so far
}

// Look judges the samples so far. It spends a sixth of what is left, since spending
// faster would starve the noisy tests, which need the late looks.
func (s *Sequence) Look(t Test) { s.look(t, (1-s.spent)/6) }

// Last is a [Sequence.Look] that spends all that is left. No look may follow it.
func (s *Sequence) Last(t Test) { s.look(t, 1-s.spent) }

func (s *Sequence) look(t Test, share float64) {
	s.spent += share
	read := func(t Test, trim int) Judgement {
		j, certain := t.measure(1-2*clearAlpha*share, trim)
		if !certain {
			j.Adjusted = min(1, j.Adjusted*float64(max(1, s.Family))/share)
		}
		t.decide(&j, s.Rule, sequenceAlpha, true)
		return j
	}
	// The robust reading sets aside nearly a fifth of the rounds at each end, but none
	// of the first few, where the rest could agree by luck.
	n, means := len(t.Old), t.means()
	robust, mean := read(t, max(0, n-4)/5), read(means, 0)

	doubt := s.doubts(t, mean)
	if half := n / 2; doubt && half >= roundsToRecur {
		means.Old, means.New = means.Old[half:], means.New[half:]
		doubt = s.doubts(t, read(means, 0))
	}
	j := t.overrule(robust, mean, s.Rule, doubt)

	if need := s.Rule.RoundsToClear(); j.Cleared && j.Confidence < 1 && n < need {
		if j.Cleared, j.Need = false, need; j.Verdict == Same {
			j.Verdict = Unsure
		}
	}
	_, estimate, _ := t.Worsening(j.Change)
	looksBetter := j.Verdict == Unsure && s.Rule.passedBy(-estimate) && !t.Wavers()
	settled := j.Cleared && !looksBetter || j.Changed && j.Verdict != Better
	// Rounds go on for a benchmark's other units. They reopen this one only by looking worse.
	if settled || !s.Settled || j.Undecided {
		s.Judgement, s.Settled = j, settled
	}
}

// roundsToRecur is how many later rounds it takes to put a high mean down to the host.
// One long pause would weigh on the mean for hundreds of rounds, but unlike a
// program's own stalls it does not come again on the same side.
const roundsToRecur = 30

// doubts reports whether a mean keeps its test from being cleared. On a busy host its
// interval may never fit the threshold, so an estimate within half of that will do.
func (s *Sequence) doubts(t Test, mean Judgement) bool {
	_, estimate, _ := t.Worsening(mean.Change)
	return !mean.Cleared && estimate > s.Rule.Within/2
}
