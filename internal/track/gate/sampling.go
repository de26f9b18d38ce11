package gate

import (
	"context"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/render/progress"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The defaults of [Sampling].
const (
	DefaultRounds = stats.FirstLook
	DefaultBudget = 150 * time.Second
)

// Sampling says how much time a gate may spend.
type Sampling struct {
	Rounds int // before the first look; every benchmark gets them, whatever the budget
	// Budget is how long rounds are begun for all that is open. What then looks worse
	// gets extra time, up to as long again.
	Budget time.Duration
}

// A Benchmark is something to time before and after a change, with its samples so far.
type Benchmark interface {
	// Counts reports whether both sides can be timed, and neither has failed.
	Counts() bool
	// Measures returns the samples, paired by round.
	Measures() []compare.Measure
	// Cost is about how long one pair of samples takes, or 0 if that is not known.
	Cost() time.Duration
}

// sample times the benchmarks until each is settled or time is up, and adds their
// verdicts to outcome. round must add one pair of samples to each benchmark that it is
// given, or see that it no longer counts.
func sample[B Benchmark](ctx context.Context, s Sampling, benchmarks []B, round func(context.Context, []B) error, outcome *compare.Outcome, stderr io.Writer) error {
	sp := sampler{round: func(ctx context.Context, batch []*tracked) error {
		var own []B
		for _, t := range batch {
			own = append(own, t.Benchmark.(B))
		}
		return round(ctx, own)
	}}
	for _, b := range benchmarks {
		if b.Counts() {
			sp.all = append(sp.all, &tracked{Benchmark: b})
		}
	}
	if sp.all == nil {
		return nil
	}
	deadline := time.Now().Add(s.Budget)
	if err := sp.begin(ctx, s, stderr); err != nil {
		return err
	}
	defer sp.bar.Close()
	sp.firstLook(outcome.Threshold.Rule())
	if err := sp.runUntil(ctx, deadline, (*tracked).open); err != nil {
		return err
	}
	// Extra time is to settle the exit status, which a failure or a benchmark that is worse has done.
	if outcome.Failures == nil && !slices.ContainsFunc(sp.all, (*tracked).worse) {
		if err := sp.runUntil(ctx, time.Now().Add(s.Budget), (*tracked).suspect); err != nil {
			return err
		}
	}

	open := 0
	for _, t := range sp.where((*tracked).Counts) {
		if t.open() {
			t.look((*stats.Sequence).Last)
		}
		if t.open() {
			open++
		}
		for i, m := range t.measures {
			outcome.Comparisons = append(outcome.Comparisons, compare.Comparison{Measure: m, Judgement: t.sequences[i].Judgement})
		}
	}
	if open > 0 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("The budget of %v ran out with %d of %s unsettled; --budget gives more. Clearing one takes at least %d rounds.",
			s.Budget, open, render.Plural(len(sp.all), "benchmark"), outcome.Threshold.Rule().RoundsToClear()))
	}
	return nil
}

// A sampler decides which benchmarks to time next.
type sampler struct {
	all   []*tracked
	round func(context.Context, []*tracked) error
	bar   *progress.Bar
	taken int // calls of round
}

func (sp *sampler) where(keep func(*tracked) bool) []*tracked {
	return slices.DeleteFunc(slices.Clone(sp.all), func(t *tracked) bool { return !keep(t) })
}

// begin takes the rounds that every benchmark gets, and says how long they will take
// as soon as that is known.
func (sp *sampler) begin(ctx context.Context, s Sampling, stderr io.Writer) error {
	var cost time.Duration
	for _, t := range sp.all {
		cost += t.Cost()
	}
	if start := time.Now(); cost == 0 {
		if err := sp.take(ctx, sp.all); err != nil {
			return err
		}
		cost = time.Since(start)
	}
	least := max(time.Second, cost*time.Duration(s.Rounds)).Round(time.Second)
	fmt.Fprintf(stderr, "Timing %s takes at least %d rounds, or about %v; the budget is %v\n",
		render.Plural(len(sp.all), "benchmark"), s.Rounds, least, s.Budget)
	sp.bar = progress.New(stderr, 0) // nobody knows how many rounds it will take
	for sp.taken < s.Rounds && slices.ContainsFunc(sp.all, (*tracked).Counts) {
		if err := sp.take(ctx, sp.where((*tracked).Counts)); err != nil {
			sp.bar.Close()
			return err
		}
	}
	return nil
}

// take gives each of a batch one more round.
func (sp *sampler) take(ctx context.Context, batch []*tracked) error {
	for _, t := range batch {
		t.rounds++
	}
	if sp.taken++; sp.bar != nil {
		sp.bar.Add(0, fmt.Sprintf("Round %d: timing %d of %d benchmarks", sp.taken, len(batch), len(sp.all)))
	}
	return sp.round(ctx, batch)
}

// firstLook settles which measures there are, since they share one chance of a false alarm.
func (sp *sampler) firstLook(rule stats.Rule) {
	family := 0
	sp.all = sp.where((*tracked).Counts)
	for _, t := range sp.all {
		t.measures = t.Measures()
		family += len(t.measures)
	}
	for _, t := range sp.all {
		t.sequences = slices.Repeat([]stats.Sequence{{Rule: rule, Family: family}}, len(t.measures))
		t.look((*stats.Sequence).Look)
	}
}

// runUntil times the benchmarks that are wanted, until none is or the deadline passes.
// Each is timed at the ticks that are multiples of its period.
func (sp *sampler) runUntil(ctx context.Context, deadline time.Time, wanted func(*tracked) bool) error {
	for tick := 1; slices.ContainsFunc(sp.all, wanted) && time.Now().Before(deadline); tick++ {
		batch := sp.where(func(t *tracked) bool { return wanted(t) && tick%t.period() == 0 })
		if len(batch) == 0 {
			continue
		}
		if err := sp.take(ctx, batch); err != nil {
			return err
		}
		for _, t := range batch {
			if t.rounds >= stats.NextLook(t.looked) {
				t.look((*stats.Sequence).Look)
			}
		}
	}
	for _, t := range sp.all {
		if t.rounds > t.looked {
			t.look((*stats.Sequence).Look)
		}
	}
	return nil
}

// A tracked is a benchmark with what its samples have shown.
type tracked struct {
	Benchmark
	rounds, looked int // so far, and at the last look
	measures       []compare.Measure
	sequences      []stats.Sequence // one for each measure
}

// look judges the samples so far.
func (t *tracked) look(judge func(*stats.Sequence, stats.Test)) {
	t.looked = t.rounds
	for _, m := range t.Measures() {
		if i := slices.IndexFunc(t.measures, func(old compare.Measure) bool { return old.Unit == m.Unit }); i >= 0 {
			t.measures[i] = m
			judge(&t.sequences[i], m.Test)
		}
	}
}

func (t *tracked) worse() bool {
	return slices.ContainsFunc(t.sequences, func(s stats.Sequence) bool { return s.Verdict == stats.Worse })
}

// open reports whether more rounds could change what the gate says of the benchmark.
func (t *tracked) open() bool {
	return t.Counts() && !t.worse() && slices.ContainsFunc(t.sequences, func(s stats.Sequence) bool { return !s.Settled() })
}

// suspect reports whether the benchmark is open, and looks worse.
func (t *tracked) suspect() bool {
	return t.open() && slices.ContainsFunc(t.sequences, func(s stats.Sequence) bool { return s.Undecided && !s.Settled() })
}

// period is how many ticks lie between a benchmark's rounds. Costly benchmarks get about
// as much time as cheap ones, and so fewer rounds. Suspects come first and get more, and
// most of all those that chance alone would hardly explain. Periods are powers of two so
// that rounds coincide, and can share processes.
func (t *tracked) period() int {
	const cheap = 250 * time.Millisecond
	period := 1 << bits.Len(uint(t.Cost()/cheap))
	switch {
	case !t.suspect():
		return 16 * period
	case slices.ContainsFunc(t.sequences, func(s stats.Sequence) bool { return s.Undecided && s.P <= stats.Alpha }):
		return period
	}
	return 4 * period
}
