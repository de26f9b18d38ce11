package regress

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The defaults of a Race. With them, a gate on the ci preset keeps within five
// minutes on two cores, builds and suite included.
const (
	DefaultRounds = 10
	DefaultBudget = 150 * time.Second
)

// Effort is the same on every preset, since a gate adds rounds where it needs them.
const Effort = 12 * time.Millisecond

const maxRounds = 80 // ends a small gate that more time is unlikely to decide

// A Race is the timing of a gate.
type Race struct {
	Rounds int // before the first look, which every match gets whatever the budget
	Budget time.Duration
}

// A contest is a match and its samples so far.
type contest struct {
	Match
	base, head record.Series
	verdicts   []compare.Comparison // as of the last look
}

func (c *contest) has(v stats.Verdict) bool {
	return c.Counts() && slices.ContainsFunc(c.verdicts, func(m compare.Comparison) bool { return m.Verdict == v })
}

// A race is a Race under way.
type race struct {
	Race
	contests []*contest
	field    *measure.Field
	sequence stats.Sequence
	deadline time.Time
	rounds   int // so far, for a contest that is still open
}

// Run times the matches and adds their verdicts, by result's threshold, to result.
// It stops when all are decided, when one is worse, or when the budget is spent.
func (r Race) Run(ctx context.Context, field *measure.Field, matches []Match, result *compare.Result, stderr io.Writer) error {
	s := &race{
		Race: r, field: field,
		sequence: stats.Sequence{Rule: result.Threshold.Rule()}, deadline: time.Now().Add(r.Budget),
	}
	for _, m := range matches {
		series := record.Series{Contender: m.Head.Contender, Cell: m.Task.Cell}
		s.contests = append(s.contests, &contest{Match: m, base: series, head: series})
	}
	for open, goal := lists.Filter(s.contests, (*contest).Counts), r.Rounds; len(open) > 0; goal = min(stats.NextLook(s.rounds), maxRounds) {
		if err := s.advance(ctx, open, goal, stderr); err != nil {
			return err
		}
		s.look()
		open = lists.Filter(open, func(c *contest) bool { return c.has(stats.Unsure) && !c.has(stats.Worse) })
		if why := s.whyStop(); why != "" && len(open) > 0 {
			result.Notes = append(result.Notes, fmt.Sprintf("Timing stopped after %d rounds with %d of %d benchmarks undecided: %s.",
				s.rounds, len(open), len(s.contests), why))
			break
		}
	}
	for _, c := range s.contests {
		if c.Counts() {
			result.Comparisons = append(result.Comparisons, c.verdicts...)
		}
	}
	Account(matches, result)
	return nil
}

func (s *race) whyStop() string {
	switch {
	case slices.ContainsFunc(s.contests, func(c *contest) bool { return c.Head.Faults != nil || c.has(stats.Worse) }):
		return "the gate had already failed"
	case time.Now().After(s.deadline):
		return fmt.Sprintf("the budget of %v was spent (see --budget)", s.Budget)
	case s.rounds >= maxRounds:
		return `that is the most it takes ("acp-bench calibrate" finds a threshold for this machine)`
	}
	return ""
}

// advance runs rounds of the open contests, up to goal or the end of the budget.
func (s *race) advance(ctx context.Context, open []*contest, goal int, stderr io.Writer) error {
	bar := progress.New(stderr, goal-s.rounds)
	defer bar.Close()
	for s.rounds < goal {
		if err := s.round(ctx, open); err != nil {
			return err
		}
		s.rounds++
		bar.Add(1, fmt.Sprintf("Timing %d of %d benchmarks to round %d", len(open), len(s.contests), goal))
		if s.rounds > s.Rounds && time.Now().After(s.deadline) {
			break
		}
	}
	return nil
}

func (s *race) round(ctx context.Context, open []*contest) error {
	open = lists.Filter(open, (*contest).Counts)
	results, err := s.field.Round(ctx, lists.Map(open, func(c *contest) measure.Heat {
		return measure.Heat{
			Task: c.Task, Entrants: []*measure.Entrant{c.Base, c.Head},
			Handicaps: map[*driver.Spec]contract.Handicap{&c.Head.Spec: c.Handicap},
		}
	}), func(timing.Heat) {})
	for _, c := range lists.Filter(open, (*contest).Counts) {
		c.base.Samples = append(c.base.Samples, results[measure.Entry{Entrant: c.Base, Task: c.Task}].Sample)
		c.head.Samples = append(c.head.Samples, results[measure.Entry{Entrant: c.Head, Task: c.Task}].Sample)
	}
	return err
}

// look judges the samples so far. The first look settles which measures there
// are, because a sequence must be shown the same family every time.
func (s *race) look() {
	var family []stats.Test
	for _, c := range s.contests {
		for _, m := range compare.Paired(c.base, c.head) {
			i := slices.IndexFunc(c.verdicts, func(v compare.Comparison) bool { return v.Unit == m.Unit })
			if i >= 0 {
				c.verdicts[i].Measure = m
			} else if s.rounds <= s.Rounds {
				c.verdicts = append(c.verdicts, compare.Comparison{Measure: m})
			}
		}
		for _, v := range c.verdicts {
			family = append(family, v.Test)
		}
	}
	judged := s.sequence.Look(family)
	for _, c := range s.contests {
		for i := range c.verdicts {
			c.verdicts[i].Result, judged = judged[0], judged[1:]
		}
	}
}
