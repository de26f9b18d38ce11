// Package cause finds, in the profiles of a base and a head, the functions that account
// for a rise in time or in allocations.
//
// Each sample is charged to the deepest function on its stack that the change touches or,
// if there is none, to the deepest that is the user's own. So the work of the runtime and of
// libraries, and more calls to a function that is itself as it was, fall on whoever asked.
package cause

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/acp-bench/acp-bench/internal/track/compare"
)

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
)

// Time returns the causes of a rise in seconds, from CPU profiles. Like the others here,
// it gives the likeliest first, and an empty list if the profiles do not explain the rise.
func Time(base, head Side) []compare.Cause {
	var accounts [2]*account
	var busy [2]float64 // the share of the elapsed time that was spent working
	for i, s := range [2]Side{base, head} {
		a := charge(s, [2]Side{head, base}[i].Code, "cpu", func(sample *pprof.Sample) bool { return calls(sample, "runtime.mallocgc") })
		// The collector's own goroutines work for whoever allocates.
		a.spread(a.collector)
		a.scale(1e-9)
		a.sampled = float64(s.Profile.Period) * 1e-9 / s.Ops
		accounts[i], busy[i] = a, 1
		if s.Elapsed > 0 {
			busy[i] = min(1, a.total*s.Ops/s.Elapsed.Seconds())
		}
	}
	// The machine's speed drifts between two profiles by more than many a regression. So
	// unless the head waits more, the totals are taken from the paired samples.
	share := 1.0 // of a second in the comparison, that the accounts hold
	if busy[1] > 0.93*busy[0] {
		share = min(busy[0], busy[1])
		for i, s := range [2]Side{base, head} {
			if a := accounts[i]; a.total > 0 {
				a.scale(s.Figure * share / a.total)
			}
		}
	}
	// On a crowded machine only part of any time is work. A base that hardly works at all
	// is waiting of its own accord.
	const leastBusy = 0.2
	causes := explain(accounts[0], accounts[1], base.Code, (head.Figure-base.Figure)*max(busy[0], leastBusy))
	for i := range causes {
		causes[i].Delta /= share
	}
	return within(head.Figure-base.Figure, causes)
}

// CPUTime is [Time] for figures that leave out waiting.
func CPUTime(base, head Side) []compare.Cause {
	base.Elapsed, head.Elapsed = 0, 0
	return Time(base, head)
}

// Rate is [Time] for figures that fall as time rises, such as bytes a second.
func Rate(base, head Side) []compare.Cause {
	fall := head.Figure - base.Figure
	each := base.Elapsed.Seconds() / base.Ops
	base.Figure, head.Figure = each, each*base.Figure/head.Figure
	causes := Time(base, head)
	for i := range causes {
		causes[i].Delta *= fall / (head.Figure - base.Figure)
	}
	return causes
}

// Bytes returns the causes of a rise in bytes allocated, from profiles of every allocation.
func Bytes(base, head Side) []compare.Cause {
	none := func(*pprof.Sample) bool { return false }
	rise := head.Figure - base.Figure
	return within(rise, explain(charge(base, head.Code, "alloc_space", none), charge(head, base.Code, "alloc_space", none), base.Code, rise))
}

// Allocs returns the causes of a rise in the number of allocations.
func Allocs(base, head Side) []compare.Cause {
	count := func(s, other Side) *account {
		// The runtime packs tiny objects into blocks of 16 bytes, and profiles only the blocks.
		a := charge(s, other.Code, "alloc_objects", func(sample *pprof.Sample) bool { return slices.Contains(sample.NumLabel["bytes"], 16) })
		a.spread(max(0, s.Figure-a.total))
		return a
	}
	rise := head.Figure - base.Figure
	return within(rise, explain(count(base, head), count(head, base), base.Code, rise))
}

// within scales causes down so that together they are no more than the rise. A function
// that work was moved into gains all of that work, though the total does not.
func within(rise float64, causes []compare.Cause) []compare.Cause {
	var sum float64
	for _, c := range causes {
		sum += c.Delta
	}
	for i := range causes {
		// Three digits are more than a profile can vouch for.
		causes[i].Delta, _ = strconv.ParseFloat(strconv.FormatFloat(causes[i].Delta*min(1, rise/sum), 'g', 3, 64), 64)
	}
	return causes
}

// An account is one side's cost for each operation, by the function that it is charged to.
type account struct {
	charges   map[id]*charged
	total     float64 // with what is charged to nobody
	collector float64 // the part of that which is the garbage collector's
	sampled   float64 // what one sample stands for, or 0 if every event was counted
}

type charged struct {
	*function
	changed bool
	cost    float64
	marked  float64         // the part of cost that decides its share in a spread
	byLine  map[int]float64 // in the profile's own unit
}

// charge makes the account of one kind of value in a side's profile. other is the other
// side's code, and mark picks the samples that [account.spread] goes by.
func charge(s Side, other *Code, kind string, mark func(*pprof.Sample) bool) *account {
	a := &account{charges: map[id]*charged{}}
	column := slices.IndexFunc(s.Profile.SampleType, func(t *pprof.ValueType) bool { return t.Type == kind })
	changed := map[*function]bool{}
	isChanged := func(f *function) bool {
		if _, ok := changed[f]; !ok {
			changed[f] = other.lacks(f)
		}
		return changed[f]
	}
	for _, sample := range s.Profile.Sample {
		cost := float64(sample.Value[column]) / s.Ops
		a.total += cost
		f, line := culprit(sample, s.Code, isChanged)
		if f == nil {
			if calls(sample, "runtime.gcBgMarkWorker") || calls(sample, "runtime.bgsweep") {
				a.collector += cost
			}
			continue
		}
		c := a.charges[f.id]
		if c == nil {
			c = &charged{function: f, changed: isChanged(f), byLine: map[int]float64{}}
			a.charges[f.id] = c
		}
		c.cost += cost
		if c.function == f { // and not a namesake, as one init is of another
			c.byLine[line] += cost
		}
		if mark(sample) {
			c.marked += cost
		}
	}
	return a
}

// culprit returns the function that a sample is charged to, if any, and the line in it.
func culprit(sample *pprof.Sample, code *Code, changed func(*function) bool) (deepest *function, line int) {
	for _, location := range sample.Location {
		for _, frame := range location.Line {
			switch f := code.at(frame.Function.Filename, int(frame.Line)); {
			case f == nil:
			case changed(f):
				return f, int(frame.Line)
			case deepest == nil:
				deepest, line = f, int(frame.Line)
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

func (a *account) scale(by float64) {
	a.total *= by
	a.sampled *= by
	for _, c := range a.charges {
		c.cost *= by
	}
}

// variance is that of a cost which was estimated by sampling.
func (a *account) variance(cost float64) float64 {
	if cost <= 0 || cost >= a.total {
		return 0
	}
	return a.sampled * cost * (1 - cost/a.total)
}

func explain(base, head *account, baseCode *Code, rise float64) []compare.Cause {
	causes, explained := []compare.Cause{}, 0.0
	for name, now := range head.charges {
		before := cmp.Or(base.charges[name], &charged{})
		gain := now.cost - before.cost
		// More is asked of a function that was not touched: there are many, and chance favours one.
		doubt := math.Sqrt(base.variance(before.cost) + head.variance(now.cost))
		if !now.changed && head.sampled > 0 {
			doubt = max(3*doubt, layout*before.cost)
		}
		if gain > max(doubt, leastShare*rise) {
			explained += gain
			causes = append(causes, compare.Cause{
				Function: name.name, File: now.file, Line: now.blame(before, baseCode), Delta: gain, Changed: now.changed,
			})
		}
	}
	if explained < leastExplained*rise {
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
	return causes
}

// blame returns the line to look at: the costliest that the change wrote or, if it wrote
// none, the one that gained most. Lines are matched by their text, since their numbers shift.
func (c *charged) blame(before *charged, baseCode *Code) int {
	gains := map[string]float64{}
	for n, cost := range c.byLine {
		gains[c.line(n)] += cost
	}
	for n, cost := range before.byLine {
		gains[before.line(n)] -= cost
	}
	old := map[string]int{}
	for _, f := range baseCode.namesakes(c.function) {
		for _, text := range f.lines {
			old[text]++
		}
	}
	var all, written []int
	for i, text := range c.lines {
		if text == "" {
			continue
		}
		all = append(all, c.first+i)
		if old[text]--; old[text] < 0 {
			written = append(written, c.first+i)
		}
	}
	if written == nil {
		written = all
	}
	return slices.MaxFunc(written, func(a, b int) int { return cmp.Compare(gains[c.line(a)], gains[c.line(b)]) })
}
