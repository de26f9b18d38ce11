// Package cause finds, in the profiles of a base and a head, the functions that account
// for a rise in time or in allocations.
//
// Each sample is charged to the deepest function on its stack that the change touches or,
// if there is none, to the deepest that is the user's own. So the work of the runtime and of
// libraries, and more calls to a function that is itself as it was, fall on whoever asked.
package cause

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/track/compare"
)

// The kinds of profile, as "go test" and a subject name them.
const (
	CPUProfile    = "cpu"
	AllocsProfile = "allocs"
)

// Duration is how long a CPU profile of the head should be, which gives about 250 samples.
const Duration = 2500 * time.Millisecond

// Work is a number of operations, with their profile.
type Work struct {
	Profile *pprof.Profile
	Ops     float64
	Elapsed time.Duration
}

// A Side is what is known of the base or of the head.
type Side struct {
	Work
	Code   *Code
	Figure float64 // what the gate measured, in the unit that got worse
}

const (
	// A function must have gained leastShare of the rise to be a cause, and the causes
	// together leastExplained of it.
	leastShare     = 0.15
	leastExplained = 0.3
	// layout is how much slower a function can get by being moved in memory, with no change
	// to what it does.
	layout = 0.3
	// On a crowded machine only part of any time is work. A side that works for less than
	// leastBusy of its time is waiting of its own accord.
	leastBusy = 0.2
)

// Time returns the causes of a rise in seconds, from CPU profiles. Like the others here,
// it gives the likeliest first, and an empty list if the profiles do not explain the rise.
func Time(base, head Side) []compare.Cause {
	before, after := chargeTime(base, head.Code), chargeTime(head, base.Code)
	// The machine's speed drifts between two profiles by more than many a regression. So
	// unless the head waits more, the totals are taken from the paired samples.
	if after.busy > 0.93*before.busy {
		before.scaleTo(base.Figure)
		after.scaleTo(head.Figure)
		return explain(before, after, head.Figure-base.Figure, max(before.busy, leastBusy)/min(before.busy, after.busy))
	}
	return explain(before, after, head.Figure-base.Figure, max(before.busy, leastBusy))
}

func chargeTime(s Side, other *Code) *account {
	a := charge(s, other, "cpu", func(sample *pprof.Sample) bool { return calls(sample, "runtime.mallocgc") })
	a.spread(a.collector) // the collector's own goroutines work for whoever allocates
	a.sampled = float64(s.Profile.Period) / s.Ops
	a.scaleTo(a.total * 1e-9)
	if a.busy = 1; s.Elapsed > 0 {
		a.busy = min(1, a.total*s.Ops/s.Elapsed.Seconds())
	}
	return a
}

// CPUTime is [Time] for figures that leave out waiting.
func CPUTime(base, head Side) []compare.Cause {
	base.Elapsed, head.Elapsed = 0, 0
	return Time(base, head)
}

// Bytes returns the causes of a rise in bytes allocated, from profiles of every allocation.
func Bytes(base, head Side) []compare.Cause {
	none := func(*pprof.Sample) bool { return false }
	return explain(charge(base, head.Code, "alloc_space", none), charge(head, base.Code, "alloc_space", none), head.Figure-base.Figure, 1)
}

// Allocs returns the causes of a rise in the number of allocations.
func Allocs(base, head Side) []compare.Cause {
	count := func(s, other Side) *account {
		// The runtime packs tiny objects into blocks of 16 bytes, and profiles only the blocks.
		a := charge(s, other.Code, "alloc_objects", func(sample *pprof.Sample) bool { return slices.Contains(sample.NumLabel["bytes"], 16) })
		a.spread(max(0, s.Figure-a.total))
		return a
	}
	return explain(count(base, head), count(head, base), head.Figure-base.Figure, 1)
}

// An account is one side's cost for each operation, by the function that it is charged to.
type account struct {
	code      *Code
	charges   map[id]*charged
	total     float64 // with what is charged to nobody
	collector float64 // the part of that which is the garbage collector's
	sampled   float64 // what one sample stands for, or 0 if every event was counted
	busy      float64 // the share of the elapsed time that was spent working
}

type charged struct {
	*function
	changed bool
	cost    float64
	marked  float64            // the part of cost that decides its share in a spread
	byLine  map[string]float64 // by its text, since numbers shift; in the profile's own unit
}

// charge makes the account of one kind of value in a side's profile. other is the other
// side's code, and mark picks the samples that [account.spread] goes by.
func charge(s Side, other *Code, kind string, mark func(*pprof.Sample) bool) *account {
	a := &account{code: s.Code, charges: map[id]*charged{}}
	column := slices.IndexFunc(s.Profile.SampleType, func(t *pprof.ValueType) bool { return t.Type == kind })
	for _, sample := range s.Profile.Sample {
		cost := float64(sample.Value[column]) / s.Ops
		a.total += cost
		if c, line := a.culprit(sample, other); c != nil {
			c.cost += cost
			c.byLine[line] += cost
			if mark(sample) {
				c.marked += cost
			}
		} else if calls(sample, "runtime.gcBgMarkWorker") || calls(sample, "runtime.bgsweep") {
			a.collector += cost
		}
	}
	return a
}

// culprit returns the function that a sample is charged to, if any, and the text of the line in it.
func (a *account) culprit(sample *pprof.Sample, other *Code) (deepest *charged, line string) {
	for _, location := range sample.Location {
		for _, frame := range location.Line {
			f, text := a.code.at(frame)
			if f == nil {
				continue
			}
			if a.charges[f.id] == nil {
				a.charges[f.id] = &charged{function: f, changed: other.lacks(f), byLine: map[string]float64{}}
			}
			if c := a.charges[f.id]; deepest == nil || c.changed && !deepest.changed {
				deepest, line = c, text
			}
		}
	}
	return deepest, line
}

func calls(sample *pprof.Sample, prefix string) bool {
	return slices.ContainsFunc(sample.Location, func(l *pprof.Location) bool {
		return slices.ContainsFunc(l.Line, func(frame pprof.Line) bool { return strings.HasPrefix(frame.Function.Name, prefix) })
	})
}

// spread shares out a cost that no stack shows, by each function's marked cost.
func (a *account) spread(cost float64) {
	var marked float64
	for _, c := range a.charges {
		marked += c.marked
	}
	for _, c := range a.charges {
		if c.marked > 0 {
			c.cost += cost * c.marked / marked
		}
	}
}

func (a *account) scaleTo(total float64) {
	if a.total > 0 {
		for _, c := range a.charges {
			c.cost *= total / a.total
		}
		a.sampled, a.total = a.sampled*total/a.total, total
	}
}

// variance is that of a cost which was estimated by sampling.
func (a *account) variance(cost float64) float64 {
	if cost <= 0 || cost >= a.total {
		return 0
	}
	return a.sampled * cost * (1 - cost/a.total)
}

// explain returns the causes of a rise, of which the accounts can be expected to show a share.
func explain(base, head *account, rise, share float64) []compare.Cause {
	causes, explained := []compare.Cause{}, 0.0
	for name, now := range head.charges {
		before := cmp.Or(base.charges[name], &charged{})
		gain := now.cost - before.cost
		// More is asked of a function that was not touched: there are many, and chance favours one.
		doubt := math.Sqrt(base.variance(before.cost) + head.variance(now.cost))
		if !now.changed && head.sampled > 0 {
			doubt = max(3*doubt, layout*before.cost)
		}
		if gain > max(doubt, leastShare*share*rise) {
			explained += gain
			causes = append(causes, compare.Cause{
				Function: name.name, File: path.Join(name.dir, now.file), Line: now.blame(before, base.code), Delta: gain, Changed: now.changed,
			})
		}
	}
	if explained < leastExplained*share*rise {
		return causes[:0]
	}
	slices.SortFunc(causes, func(a, b compare.Cause) int {
		switch {
		case a.Changed == b.Changed:
			return cmp.Or(cmp.Compare(b.Delta, a.Delta), cmp.Compare(a.Function, b.Function))
		case a.Changed:
			return -1
		}
		return 1
	})
	for i, c := range causes {
		// A function that work was moved into gains all of that work, though the total does not.
		// Three digits are more than a profile can vouch for.
		causes[i].Delta, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", c.Delta*min(1, rise/explained)), 64)
	}
	return causes
}

// blame returns the line to look at: the one that gained most, of those that the change
// wrote if it wrote any.
func (c *charged) blame(before *charged, baseCode *Code) (line int) {
	old := map[string]int{}
	for _, f := range baseCode.functions(c.dir) {
		for _, text := range f.Lines {
			if f.id == c.id {
				old[text]++
			}
		}
	}
	most, wrote := math.Inf(-1), false
	for i, text := range c.Lines {
		old[text]--
		gain, written := c.byLine[text]-before.byLine[text], old[text] < 0
		if text != "" && (written && !wrote || written == wrote && gain > most) {
			line, most, wrote = c.First+i, gain, written
		}
	}
	return line
}
