package advice

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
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
func (r *Results) coverage() *Coverage {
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

// A Whole is what the choices are worth over all of some recorded traffic, under
// one codec. Its times are those of encoding the recording once.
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

// A recording is the cells of some traffic on the path encode. Each share is a
// number of messages.
type recording struct {
	*Results
	replies, calls []Share
}

// whole returns nil unless every cell of the traffic was timed on encode.
func (r *Results) whole(codec string, c *Coverage) *Whole {
	if c == nil {
		return nil
	}
	onEncode := func(w record.Weight) Share {
		return Share{matrix.Cell{Path: matrix.Encode, Shape: w.Shape, Size: w.Size}, w.Messages}
	}
	rec := recording{r, lists.Map(r.run.Traffic.Mix, onEncode), lists.Map(r.run.Traffic.Calls, onEncode)}
	field := rec.field(codec)
	if field == nil {
		return nil
	}
	fastest, slowest := field[0], field[len(field)-1]

	w := new(Whole)
	var tests family
	if len(field) > 1 {
		w.Strategy = rec.gap(&tests, fastest, slowest)
	}
	for _, other := range r.Codecs() {
		if theirs := rec.field(other); other != codec && theirs != nil {
			w.Codecs = append(w.Codecs, *rec.gap(&tests, theirs[0], fastest))
		}
	}
	tests.settle()
	slices.SortStableFunc(w.Codecs, func(a, b Gap) int { return cmp.Compare(a.Ns, b.Ns) })
	if len(rec.replies) > 0 {
		w.Strategies = slices.SortedStableFunc(slices.Values(field), func(a, b matrix.Contender) int { return cmp.Compare(r.lines(a), r.lines(b)) })
	}

	// What no cell stands for could hide any saving.
	w.HardlyMatters = c.ReplyBytes == 0 || c.Timed() >= 1-Negligible && (len(rec.replies) == 0 || rec.slight(w.Strategy))
	return w
}

// slight reports whether a saving is negligible, and is known to within the
// width that makes a tie. However noisy, it is at most the replies' own time.
func (r recording) slight(g *Gap) bool {
	if g == nil {
		return false
	}
	replies := stats.Typical(r.blend(g.Against, r.replies, record.NsPerOp)).Value / g.AgainstNs
	return -g.Change.Delta < Negligible && min(-g.Change.Low, replies) < rule.Within
}

// field returns the contenders under a codec that have a time for the whole
// recording, fastest first. With no replies, that is the reference alone.
func (r recording) field(codec string) []matrix.Contender {
	field := lists.Filter(r.Contenders, func(c matrix.Contender) bool {
		takesPart := c.Strategy == matrix.Unchecked
		if len(r.replies) > 0 {
			takesPart = r.ranked(r.replies[0].Cell, c)
		}
		return c.Codec == codec && SharesCodec(c) && takesPart && r.rounds(c) != nil
	})
	slices.SortStableFunc(field, func(a, b matrix.Contender) int {
		return cmp.Compare(stats.Typical(r.rounds(a)).Value, stats.Typical(r.rounds(b)).Value)
	})
	return field
}

// rounds returns c's time for the whole recording, one figure a round, or nil. No
// strategy touches a call, so all under one codec share the reference's times there.
func (r recording) rounds(c matrix.Contender) []float64 {
	replies := r.blend(c, r.replies, record.NsPerOp)
	calls := r.blend(matrix.Contender{Strategy: matrix.Unchecked, Codec: c.Codec}, r.calls, record.NsPerOp)
	switch {
	case len(r.calls) == 0:
		return positive(replies)
	case len(r.replies) == 0:
		return positive(calls)
	}
	var sums []float64
	for i := range min(len(replies), len(calls)) {
		sums = append(sums, replies[i]+calls[i])
	}
	return positive(sums)
}

func (r recording) gap(tests *family, c, against matrix.Contender) *Gap {
	return tests.gap(c, r.rounds(c), against, r.rounds(against))
}
