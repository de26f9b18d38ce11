package gate

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// A benchmark is something to time before and after a change, with its samples so far.
type benchmark interface {
	// Counts reports whether both sides can be timed, and neither has failed.
	Counts() bool
	// Comparisons has the samples in each unit, whose indexes are rounds.
	Comparisons() []compare.Comparison
	// Cost is about how long one pair of samples takes, or 0 if that is not known.
	Cost() time.Duration
	// Profile takes one kind of profile of one side, apart from any timing.
	Profile(ctx context.Context, side int, kind string) (cause.Work, error)
}

// sample times the benchmarks until each is settled or time is up, and adds their
// verdicts to the outcome. round must add one pair of samples to each benchmark that it
// is given, or see that it no longer counts.
func sample[B benchmark](ctx context.Context, g *Gate, benchmarks []B, round func(context.Context, []B) error) error {
	s := sampler{Gate: g, round: func(batch []*tracked) error {
		var own []B
		for _, t := range batch {
			t.rounds++
			own = append(own, t.benchmark.(B))
		}
		return round(ctx, own)
	}}
	for _, b := range benchmarks {
		s.all = append(s.all, &tracked{benchmark: b, state: open})
	}
	if s.all = s.unsettled(open); s.all == nil {
		return nil
	}
	if err := s.run(); err != nil {
		return err
	}
	for _, t := range s.unsettled(open) {
		t.look((*stats.Sequence).Last)
	}
	if n := len(s.unsettled(open)); n > 0 {
		g.Note("The budget of %v ran out with %d of %s unsettled; --budget gives more. Clearing one takes at least %d rounds.",
			g.Budget, n, render.Plural(len(s.all), "benchmark"), g.Threshold.Rule().RoundsToClear())
	}
	for _, t := range s.all {
		if t.Counts() {
			g.evidence.addSamples(t.rows)
			g.findCauses(ctx, t)
			g.Comparisons = append(g.Comparisons, t.rows...)
		}
	}
	return ctx.Err()
}

// A sampler decides which benchmarks to time next.
type sampler struct {
	*Gate
	all   []*tracked
	round func([]*tracked) error
	bar   *progress.Bar
	taken int // calls of round
}

// unsettled returns the benchmarks that still count, and whose state is from least up to
// but not including [worse].
func (s *sampler) unsettled(least state) (batch []*tracked) {
	for _, t := range s.all {
		if t.Counts() && least <= t.state && t.state < worse {
			batch = append(batch, t)
		}
	}
	return batch
}

func (s *sampler) run() error {
	// The first round tells how long the others will take, unless the benchmarks know better.
	start := time.Now()
	if err := s.round(s.all); err != nil {
		return err
	}
	var cost time.Duration
	for _, t := range s.all {
		cost += t.Cost()
	}
	least := max(cost, time.Since(start)) * time.Duration(s.Rounds)
	fmt.Fprintf(s.Stderr, "Timing %s takes at least %d rounds, or about %v; the budget is %v\n",
		render.Plural(len(s.all), "benchmark"), s.Rounds, max(time.Second, least).Round(time.Second), s.Budget)

	s.bar = progress.New(s.Stderr, 0) // nobody knows how many rounds it will take
	defer s.bar.Close()
	for s.taken = 1; s.taken < s.Rounds && s.unsettled(open) != nil; {
		if err := s.take(s.unsettled(open)); err != nil {
			return err
		}
	}

	// The first look settles which comparisons there are, since they share one chance of a false alarm.
	family := 0
	s.all = s.unsettled(open)
	for _, t := range s.all {
		t.rows = t.Comparisons()
		family += len(t.rows)
	}
	for _, t := range s.all {
		t.sequences = slices.Repeat([]stats.Sequence{{Rule: s.Threshold.Rule(), Family: family}}, len(t.rows))
		t.look((*stats.Sequence).Look)
	}

	err := s.runUntil(start.Add(s.Budget), open)
	// Extra time is to settle the exit status, which a failure or a benchmark that is worse has done.
	if err != nil || s.Failures != nil || slices.ContainsFunc(s.all, func(t *tracked) bool { return t.state == worse }) {
		return err
	}
	return s.runUntil(time.Now().Add(s.Budget), suspect)
}

// take gives each of a batch one more round.
func (s *sampler) take(batch []*tracked) error {
	s.taken++
	s.bar.Add(0, fmt.Sprintf("Round %d: timing %d of %d benchmarks", s.taken, len(batch), len(s.all)))
	return s.round(batch)
}

// runUntil times the benchmarks that are unsettled, until none is or the deadline passes.
// Each is timed at the ticks that are multiples of its period.
func (s *sampler) runUntil(deadline time.Time, least state) error {
	for tick := 1; s.unsettled(least) != nil && time.Now().Before(deadline); tick++ {
		batch := slices.DeleteFunc(s.unsettled(least), func(t *tracked) bool { return tick%t.period() != 0 })
		if len(batch) == 0 {
			continue
		}
		if err := s.take(batch); err != nil {
			return err
		}
		for _, t := range batch {
			if t.rounds >= stats.NextLook(t.looked) {
				t.look((*stats.Sequence).Look)
			}
		}
	}
	for _, t := range s.all {
		if t.rounds > t.looked {
			t.look((*stats.Sequence).Look)
		}
	}
	return nil
}

// A state says how bad a comparison looks. A benchmark has that of its worst.
type state int

const (
	settled state = iota // more rounds would add nothing
	open
	suspect // its estimate is past the threshold
	likely  // and chance alone would hardly explain that
	worse
)

// A tracked is a benchmark with what its samples have shown.
type tracked struct {
	benchmark
	rounds, looked int // so far, and at the last look
	rows           []compare.Comparison
	sequences      []stats.Sequence // one for each row
	state          state
}

// look judges the samples so far.
func (t *tracked) look(judge func(*stats.Sequence, stats.Test)) {
	t.looked, t.state = t.rounds, settled
	for _, c := range t.Comparisons() {
		i := slices.IndexFunc(t.rows, func(row compare.Comparison) bool { return row.Unit == c.Unit })
		if i < 0 {
			continue
		}
		s := &t.sequences[i]
		c.Test.Paired = true
		judge(s, c.Test)
		t.rows[i].Test, t.rows[i].Judgement = c.Test, s.Judgement
		t.state = max(t.state, stateOf(s))
	}
}

func stateOf(s *stats.Sequence) state {
	switch {
	case s.Verdict == stats.Worse:
		return worse
	case s.Settled:
		return settled
	case !s.Undecided:
		return open
	case s.P > stats.Alpha:
		return suspect
	}
	return likely
}

// period is how many ticks lie between a benchmark's rounds. Costly benchmarks get about
// as much time as cheap ones, and so fewer rounds. Each worse state gets four times as
// many. Periods are powers of two so that rounds coincide, and can share processes.
func (t *tracked) period() int {
	const cheap = 250 * time.Millisecond
	return 1 << (bits.Len(uint(t.Cost()/cheap)) + 2*int(likely-t.state))
}
