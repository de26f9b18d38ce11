package advice

import (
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
	t := r.traffic
	if t.Total().Bytes <= 0 {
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

// A Whole is what the choices are worth over all of some recorded traffic, for a reader
// who writes the frame, under one codec. Its times are those of encoding the recording once.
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

// whole returns nil unless every cell of the traffic was timed on that reader's path.
func (a *Advice) whole(codec string) *Whole {
	if a.Coverage == nil || codec == matrix.OwnCodec {
		return nil
	}
	all := Basis{Unit: record.NsPerOp} // its shares are numbers of messages
	for i, w := range slices.Concat(a.traffic.Mix, a.traffic.Calls) {
		cell := matrix.Cell{Path: WritesFrame.Path(), Shape: w.Shape, Size: w.Size}
		all.Shares = append(all.Shares, Share{cell, w.Messages, i >= len(a.traffic.Mix)})
	}
	replies := all
	replies.Shares = all.Shares[:len(a.traffic.Mix)]
	callsOnly := len(replies.Shares) == 0

	var contenders, elsewhere []matrix.Contender
	for _, under := range a.Codecs {
		ranked := a.rankable(replies.Cells(), under)
		if callsOnly {
			ranked = append(ranked, unchecked(under))
		}
		ranked = slices.DeleteFunc(ranked, func(c matrix.Contender) bool { return a.score(all, c) == nil })
		a.order(all, ranked)
		if under == codec {
			contenders = ranked
		} else if len(ranked) > 0 {
			elsewhere = append(elsewhere, ranked[0])
		}
	}
	if len(contenders) == 0 {
		return nil
	}
	w := &Whole{Codecs: a.gaps(all, elsewhere, contenders[0])}
	slices.SortStableFunc(w.Codecs, byChange)

	slight := callsOnly
	if len(contenders) > 1 {
		// A saving must be negligible, and known to within the width of a tie. However
		// noisy, it is at most the replies' own time.
		g := a.gap(all, contenders[0], contenders[len(contenders)-1])
		most := min(-g.Change.Low, geometricMean(a.score(replies, g.Against))/g.AgainstNs)
		w.Strategy, slight = g, -g.Change.Delta < Negligible && most < rule.Within
	}
	if !callsOnly {
		slices.SortStableFunc(contenders, a.bySimplicity)
		w.Strategies = contenders
	}
	// What no cell stands for could hide any saving.
	w.HardlyMatters = a.Coverage.ReplyBytes == 0 || a.Coverage.Timed() >= 1-Negligible && slight
	return w
}
