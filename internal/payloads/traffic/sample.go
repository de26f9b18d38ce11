package traffic

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Limits on a sample. A cell of results costs a run far more than one of calls,
// since every contender is timed in it, on every path.
const (
	maxResultCells = 12
)

// overhead is roughly what a message costs to frame, in bytes of body.
const overhead = 64

// Sampled is a few cells that stand for all of some traffic. No two have the same
// Shape and Size.
type Sampled struct {
	Payloads []Recorded // results; Traffic.Mix has their weights, in the same order
	Calls    []Recorded // notifications and requests, as in Traffic.Calls
	Traffic  record.Traffic
	Warnings []string
}

// Recorded is the messages to time in one cell: all distinct, of one kind and
// method, and within a factor of two in size.
type Recorded struct {
	Shape    matrix.Shape // safe in a benchmark name and in a file name
	Size     matrix.Size  // their mean
	Payloads []payloads.Payload
	Payload  payloads.Payload // the first
}

// Sample reads files as [Summarize] does, with "-" for standard input, and picks
// the messages to time. Equal messages and seeds give equal samples.
func Sample(ctx context.Context, files []string, seed uint64) (*Sampled, error) {
	return Recording{Files: files}.Sample(ctx, seed)
}

// Sample reads the recording, and picks the messages to time. Equal messages and
// seeds give equal samples.
func (r Recording) Sample(ctx context.Context, seed uint64) (*Sampled, error) {
	kept := newReservoir(seed)
	sum, err := r.read(ctx, os.Stdin, kept)
	if err != nil {
		return nil, err
	}
	s := kept.sample(sum.traffic())
	if s.Payloads == nil && s.Calls == nil {
		return nil, fmt.Errorf("%s: nothing to time: each message is an error, is over %s, or would not survive decoding", r.names(), matrix.MaxSize)
	}
	s.Warnings = slices.Concat(sum.Warnings, s.Warnings)
	return s, nil
}

func (r *reservoir) sample(t record.Traffic) *Sampled {
	s := &Sampled{Traffic: t}
	if r.oversize > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("left %s over %s out of the sample", render.Plural(r.oversize, "message"), matrix.MaxSize))
	}
	h := holder{}
	bins := r.sorted()
	s.Payloads, s.Traffic.Mix = h.cells(lists.Filter(bins, func(b *bin) bool { return b.kind == result }), maxResultCells)
	s.Warnings = append(s.Warnings, h.warnings()...)
	return s
}

// A holder makes payloads of examples, and counts how that went for each method.
type holder map[string]*outcomes

type outcomes struct{ tried, untyped, altered int }

// cells chooses among bins, and weighs each choice by the bins that it stands for.
func (h holder) cells(bins []*bin, limit int) (cells []Recorded, weights []record.Weight) {
	held := make(map[*bin][]payloads.Payload)
	chosen := choose(bins, limit, func(b *bin) bool {
		held[b] = h.payloads(b)
		return held[b] != nil
	})
	weights, total := []record.Weight{}, 0.0
	for _, c := range chosen {
		var count, bytes, length float64
		for _, b := range lists.Filter(bins, func(b *bin) bool { return standIn(b, chosen) == c }) {
			count, bytes = count+float64(b.count), bytes+float64(b.bytes)
		}
		for _, p := range held[c] {
			length += float64(len(p.JSON))
		}
		mean := length / float64(len(held[c]))
		usable := length / float64(c.held) // a cell does not stand for the like of what it passed over
		w := record.Weight{
			Shape: c.shape(), Size: matrix.Size(math.Round(mean)), Method: c.method,
			Messages: usable * (bytes + overhead*count) / (mean + overhead),
			Bytes:    int64(math.Round(usable * bytes)),
			Distinct: len(held[c]),
		}
		cells, weights = append(cells, Recorded{w.Shape, w.Size, held[c], held[c][0]}), append(weights, w)
		total += w.Messages
	}
	for i := range weights {
		weights[i].Share = weights[i].Messages / total
	}
	return cells, weights
}

// payloads holds each of a bin's examples in its method's type or, if that would
// change it, untyped.
func (h holder) payloads(b *bin) (held []payloads.Payload) {
	what := fmt.Sprintf("%ss of %s", b.kind, b.method)
	if h[what] == nil {
		h[what] = new(outcomes)
	}
	for _, e := range b.examples {
		h[what].tried++
		untyped := payloads.Payload{JSON: e.body}
		typed := untyped
		typed.Method = b.method
		switch {
		case typed.Typed() && typed.Survives():
			held = append(held, typed)
		case !untyped.Survives():
			h[what].altered++
		case typed.Typed():
			h[what].untyped++
			fallthrough
		default:
			held = append(held, untyped)
		}
	}
	return held
}

// warnings give no reason for a change, which would quote content.
func (h holder) warnings() (all []string) {
	for _, what := range slices.Sorted(maps.Keys(h)) {
		o := h[what]
		if o.untyped > 0 {
			all = append(all, fmt.Sprintf("timing %d of %d sampled %s untyped: ACP's type would drop or alter members", o.untyped, o.tried, what))
		}
		if o.altered > 0 {
			all = append(all, fmt.Sprintf("passed over %d of %d sampled %s: decoding would alter them", o.altered, o.tried, what))
		}
	}
	return all
}

func (k binKey) shape() matrix.Shape {
	name := strings.ReplaceAll(strings.Trim(k.method, "()"), "/", ".")
	if k.kind != result {
		name = k.kind.String() + "-" + name
	}
	return matrix.Shape("recorded-" + name)
}
