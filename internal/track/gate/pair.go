package gate

import (
	"context"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// Effort is the same on every preset, since a gate adds rounds where it needs them.
const Effort = 12 * time.Millisecond

// A pair is one contender in one cell, before and after a change. It is a [benchmark].
type pair struct {
	sides    []*measure.Subject
	task     *measure.Task
	samples  [2][]record.Sample
	profiles [2]*profile.Taken // each has both kinds
}

func (p *pair) name() string { return matrix.Name(p.task.Cell, p.sides[head].Contender) }

func (p *pair) Counts() bool { return p.sides[base].Counts(p.task) && p.sides[head].Counts(p.task) }

func (p *pair) Comparisons() []compare.Comparison {
	return compare.Samples(p.name(), p.samples[base], p.samples[head])
}

// Cost is unknown, since most of it is in starting processes that cells share.
func (*pair) Cost() time.Duration { return 0 }

func (p *pair) Profile(ctx context.Context, side int, kind string) (work cause.Work, err error) {
	if p.profiles[side] == nil {
		opts := profile.Options{Duration: cause.Duration, Limit: profileLimit / 3}
		if p.profiles[side], err = profile.Take(ctx, &p.sides[side].Spec, p.task, opts); err != nil {
			return work, err
		}
	}
	work.Profile, work.Ops = p.profiles[side].Raw(kind)
	work.Elapsed = time.Duration(work.Profile.DurationNanos)
	return work, nil
}

// round adds a sample of each side to each of some pairs.
func (g *Gate) round(ctx context.Context, batch []*pair) error {
	var groups []measure.Group
	for _, p := range batch {
		handicaps := map[*measure.Subject]contract.Handicap{p.sides[head]: g.Handicap}
		groups = append(groups, measure.Group{Task: p.task, Subjects: p.sides, Handicaps: handicaps})
	}
	taken, err := g.Runner.Round(ctx, groups, nil)
	for _, p := range batch {
		if err != nil || !p.Counts() {
			continue
		}
		for side, subject := range p.sides {
			sample := taken[measure.Entry{Subject: subject, Task: p.task}].Sample
			p.samples[side] = append(p.samples[side], sample)
			// On a wire a subject cannot be asked to do more work, so a handicap multiplies its times.
			for _, unit := range []record.Unit{record.NsPerOp, record.MeanNsPerOp, record.CPUNsPerOp} {
				if sample.Values[unit] > 0 && side == head && !p.task.Cell.Path.InProcess() {
					sample.Values[unit] *= 1 + g.Handicap.Work
				}
			}
		}
	}
	return err
}
