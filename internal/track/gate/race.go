package gate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The defaults of a Race. With them, a gate on the ci preset keeps within five
// minutes on two cores, builds and suite included.
const (
	DefaultRounds = stats.FirstLook
	DefaultBudget = 150 * time.Second
)

// A Race is the rule by which a gate spends its time.
type Race struct {
	Rounds int // before the first look, which every benchmark gets whatever the budget
	Budget time.Duration
}

// A contest is one benchmark, before and after a change, with its samples so far.
type contest interface {
	// Counts reports whether both sides can be timed, and neither has failed.
	Counts() bool
	// Measures returns the samples, paired by round.
	Measures() []compare.Measure
}

// A standing is a contest with its verdicts as of the last look.
type standing[C contest] struct {
	contest  C
	verdicts []compare.Comparison
}

// open reports whether more rounds could change what the gate says of the contest.
func (s *standing[C]) open() bool {
	worse := func(c compare.Comparison) bool { return c.Verdict == stats.Worse }
	return s.contest.Counts() && !slices.ContainsFunc(s.verdicts, worse) &&
		(s.verdicts == nil || slices.ContainsFunc(s.verdicts, compare.Comparison.Open))
}

// pending returns the contests that are open, and those of them that looked worse at
// the last look.
func pending[C contest](all []*standing[C], rule stats.Rule) (open, suspects []C) {
	for _, s := range lists.Filter(all, (*standing[C]).open) {
		open = append(open, s.contest)
		if slices.ContainsFunc(s.verdicts, func(c compare.Comparison) bool { return c.Test.Suspect(c.Result, rule) }) {
			suspects = append(suspects, s.contest)
		}
	}
	return open, suspects
}

// race times each contest until it is cleared or worse, or the budget is spent,
// and adds the verdicts, by result's threshold, to result. round must add one pair
// of samples to each contest that it is given, or see that it no longer counts.
func race[C contest](ctx context.Context, r Race, contests []C, round func(context.Context, []C) error, result *compare.Result, stderr io.Writer) error {
	all := lists.Map(contests, func(c C) *standing[C] { return &standing[C]{contest: c} })
	sequence := stats.Sequence{Rule: result.Threshold.Rule()}
	deadline := time.Now().Add(r.Budget)
	bar := progress.New(stderr, 0) // nobody knows how many rounds it will take
	defer bar.Close()

	for rounds, goal := 1, r.Rounds; ; rounds++ {
		open, suspects := pending(all, sequence.Rule)
		if open == nil {
			break
		}
		bar.Add(0, fmt.Sprintf("Round %d: timing %d of %d benchmarks", rounds, len(open), len(all)))
		// Once for all that are open, and then again for the suspects alone.
		for range stats.Pace(len(suspects), len(open)) {
			if err := round(ctx, open); err != nil {
				return err
			}
			if open = lists.Filter(suspects, C.Counts); open == nil || !time.Now().Before(deadline) {
				break
			}
		}
		if rounds >= r.Rounds && !time.Now().Before(deadline) {
			look(all, sequence.Last)
			if open, _ := pending(all, sequence.Rule); open != nil {
				result.Notes = append(result.Notes, fmt.Sprintf("Timing stopped after %d rounds with %d of %d benchmarks undecided: "+
					"the budget of %v was spent (see --budget).", rounds, len(open), len(all), r.Budget))
			}
			break
		}
		if rounds == goal {
			look(all, sequence.Look)
			goal = stats.NextLook(goal)
		}
	}
	result.Gate = true
	for _, s := range all {
		if s.contest.Counts() {
			result.Comparisons = append(result.Comparisons, s.verdicts...)
		}
	}
	return nil
}

// look judges the samples so far. The first look settles which measures there
// are, because a sequence must be shown the same family every time.
func look[C contest](all []*standing[C], judge func([]stats.Test) []stats.Result) {
	var family []stats.Test
	for _, s := range all {
		measures := s.contest.Measures()
		if s.verdicts == nil {
			s.verdicts = lists.Map(measures, func(m compare.Measure) compare.Comparison { return compare.Comparison{Measure: m} })
		}
		for i := range s.verdicts {
			v := &s.verdicts[i]
			if j := slices.IndexFunc(measures, func(m compare.Measure) bool { return m.Unit == v.Unit }); j >= 0 {
				v.Measure = measures[j]
			}
			family = append(family, v.Test)
		}
	}
	judged := judge(family)
	for _, s := range all {
		for i := range s.verdicts {
			s.verdicts[i].Result, judged = judged[0], judged[1:]
		}
	}
}
