package measure

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render/progress"
)

// Run checks the plan's subjects, times those that pass, and returns the record,
// with its progress on stderr. A contender that fails is no error: the record says
// why it has no numbers.
func (p *Plan) Run(ctx context.Context, runner Runner, stderr io.Writer) (*record.Run, error) {
	subjects, err := p.Check(ctx, runner, p.Specs, p.Tasks, stderr)
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		offers := func(task *Task) bool { return s.Offers(task) == nil }
		if s.Faults == nil && p.Shard == nil && !slices.ContainsFunc(p.Tasks, offers) {
			return nil, fmt.Errorf("subject %s can be timed in none of these cells: %w; select --path stdio and a shape such as file",
				s.Contender, s.Offers(p.Tasks[0]))
		}
	}
	return p.Time(ctx, runner, subjects, stderr)
}

// Time is the rest of [Plan.Run], for subjects that have been checked.
func (p *Plan) Time(ctx context.Context, runner Runner, subjects []*Subject, stderr io.Writer) (*record.Run, error) {
	run := p.newRecord(ctx)
	measured, err := p.takeRounds(ctx, runner, subjects, stderr)
	if err != nil {
		return nil, err
	}
	loads, err := p.measureLoad(ctx, subjects, stderr)
	if err != nil {
		return nil, err
	}

	// Only now is it known whose numbers count.
	for _, s := range subjects {
		p.addSubject(run, s)
	}
	for _, e := range Entries(subjects, p.Tasks) {
		addSeries(run, e, measured[e])
		if load := loads[e]; load != nil {
			run.Loads = append(run.Loads, *load)
		}
	}
	runner.Describe(run)
	run.Seconds = time.Since(run.Started).Round(100 * time.Millisecond).Seconds()
	return run, nil
}

func (p *Plan) takeRounds(ctx context.Context, runner Runner, subjects []*Subject, stderr io.Writer) (map[Entry][]Measurement, error) {
	var groups []Group
	for _, task := range p.Tasks {
		groups = append(groups, Group{Task: task, Subjects: subjects})
	}
	bar := progress.New(stderr, len(groups)*p.Rounds)
	defer bar.Close()

	all := map[Entry][]Measurement{}
	took := map[*Task][]time.Duration{} // in each round so far
	for round := 1; round <= p.Rounds; round++ {
		measured, err := runner.Round(ctx, groups, func(g Group, d time.Duration) {
			took[g.Task] = append(took[g.Task], d)
			bar.Step(fmt.Sprintf("Timing round %d of %d", round, p.Rounds), p.timeLeft(took))
		})
		if err != nil {
			return nil, err
		}
		for e, m := range measured {
			all[e] = append(all[e], m)
		}
	}
	return all, nil
}

// timeLeft goes by each task's own rounds so far, since one task can take a hundred
// times as long as another. It is zero until each has had one.
func (p *Plan) timeLeft(took map[*Task][]time.Duration) (left time.Duration) {
	if len(took) < len(p.Tasks) {
		return 0
	}
	for _, rounds := range took {
		for _, d := range rounds {
			left += d * time.Duration(p.Rounds-len(rounds)) / time.Duration(len(rounds))
		}
	}
	return left
}
