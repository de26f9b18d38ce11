package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// Coverage says how much of some recorded traffic a run speaks for.
type Coverage struct {
	Bytes      int64 `json:"bytes"`
	TimedBytes int64 `json:"timed_bytes"` // those that a timed cell stands for
	ReplyBytes int64 `json:"reply_bytes"`
	// RepeatedBytes are the timed bytes whose cells had too few distinct payloads.
	RepeatedBytes int64 `json:"-"`
}

// Timed returns the share of all the bytes that a timed cell stands for.
func (c *Coverage) Timed() float64 { return float64(c.TimedBytes) / float64(c.Bytes) }

// coverage returns nil if the run has no traffic, or did not count it.
func (r *Timings) coverage() *Coverage {
	t := r.run.Traffic
	if t == nil || t.Total().Bytes <= 0 {
		return nil
	}
	c := &Coverage{Bytes: t.Total().Bytes, ReplyBytes: t.Replies.Bytes}
	for _, w := range slices.Concat(t.Mix, t.Calls) {
		if slices.ContainsFunc(r.Cells, w.Describes) {
			c.TimedBytes += w.Bytes
			if slices.ContainsFunc(r.run.Method.Repeated, w.Describes) {
				c.RepeatedBytes += w.Bytes
			}
		}
	}
	c.TimedBytes = min(c.TimedBytes, c.Bytes) // each weight was rounded
	return c
}

// A Whole is what the choices are worth over all of some recorded traffic, on the
// path encode and under one codec. Its times are those of encoding the recording once.
type Whole struct {
	// Strategies are those that were ranked, simplest first. There are none if no
	// reply was timed.
	Strategies []matrix.Contender `json:"strategies,omitempty"`
	// Strategy sets the fastest of them against the slowest, if there are two.
	Strategy *Gap `json:"strategy,omitempty"`
	// HardlyMatters says that no strategy saves more than is [Negligible].
	HardlyMatters bool `json:"hardly_matters"`
	// Codecs sets the fastest strategy under each other codec against the fastest
	// under this one. The fastest is first.
	Codecs []Gap `json:"codecs,omitempty"`
}

// whole returns nil unless every cell of the traffic was timed on encode.
func (a *Advice) whole(codec string) *Whole {
	if a.Coverage == nil || codec == matrix.OwnCodec {
		return nil
	}
	traffic := a.run.Traffic
	all := Basis{Unit: record.NsPerOp} // its shares are numbers of messages
	for i, w := range slices.Concat(traffic.Mix, traffic.Calls) {
		all.Shares = append(all.Shares, Share{matrix.Cell{Path: matrix.Encode, Shape: w.Shape, Size: w.Size}, w.Messages, i >= len(traffic.Mix)})
	}
	replies := all
	replies.Shares = all.Shares[:len(traffic.Mix)]
	rankedUnder := func(codec string) []matrix.Contender {
		contenders := []matrix.Contender{unchecked(codec)}
		if len(replies.Shares) > 0 {
			contenders = a.rankable(replies.Cells(), []string{codec})
		}
		contenders = slices.DeleteFunc(contenders, func(c matrix.Contender) bool { return a.score(all, c) == nil })
		a.order(all, contenders)
		return contenders
	}
	contenders := rankedUnder(codec)
	if len(contenders) == 0 {
		return nil
	}

	w := new(Whole)
	tests := family{Timings: a.Timings}
	for _, other := range a.Codecs {
		if theirs := rankedUnder(other); other != codec && len(theirs) > 0 {
			w.Codecs = append(w.Codecs, *tests.gap(all, theirs[0], contenders[0]))
		}
	}
	tests.judge()
	slices.SortStableFunc(w.Codecs, byChange)

	slight := len(replies.Shares) == 0
	if len(contenders) > 1 {
		// A saving must be negligible, and known to within the width of a tie. However
		// noisy, it is at most the replies' own time.
		g := a.gap(all, contenders[0], contenders[len(contenders)-1])
		most := min(-g.Change.Low, geometricMean(a.score(replies, g.Against))/g.AgainstNs)
		w.Strategy, slight = g, -g.Change.Delta < Negligible && most < rule.Within
	}
	if len(replies.Shares) > 0 {
		slices.SortStableFunc(contenders, func(x, y matrix.Contender) int { return cmp.Compare(a.lines(x), a.lines(y)) })
		w.Strategies = contenders
	}
	// What no cell stands for could hide any saving.
	w.HardlyMatters = a.Coverage.ReplyBytes == 0 || a.Coverage.Timed() >= 1-Negligible && slight
	return w
}
