package traffic

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Limits on a sample. A cell of results costs a run far more than one of calls,
// since every contender is timed in it, on every path.
const (
	maxResultCells = 12
	maxCallCells   = 36
)

// overhead is roughly what a message costs to frame, in bytes of body.
const overhead = 64

// Sampled is a few cells that stand for all of some traffic. No two have the same
// Shape and Size.
type Sampled struct {
	Results  []Recorded // Traffic.Mix has their weights, in the same order
	Calls    []Recorded // notifications and requests, as in Traffic.Calls
	Traffic  record.Traffic
	Warnings []string
}

// Recorded is the messages to time in one cell: all distinct, of one kind and
// method, held in one way, and within a factor of two in size.
type Recorded struct {
	Shape    matrix.Shape // safe in a benchmark name and in a file name
	Size     matrix.Size  // their mean
	Payloads []payloads.Payload
}

// Sample reads the recording, and picks the messages to time. Equal messages and
// seeds give equal samples.
func (r Recording) Sample(ctx context.Context, seed uint64) (*Sampled, error) {
	kept := newReservoir(seed)
	sum, err := r.read(ctx, os.Stdin, kept.offer)
	if err != nil {
		return nil, err
	}
	s := kept.sample(sum.traffic)
	if s.Results == nil && s.Calls == nil {
		return nil, fmt.Errorf("%s: nothing to time: each message is an error, is shortened, is over %s, or would not survive decoding", r.names(), matrix.MaxSize)
	}
	s.Warnings = slices.Concat(sum.Warnings, s.Warnings)
	return s, nil
}

func (r *reservoir) sample(t record.Traffic) *Sampled {
	s := &Sampled{Traffic: t}
	if r.oversize > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("left %s over %s out of the sample", render.Plural(r.oversize, "message"), matrix.MaxSize))
	}
	bins := r.sorted() // results come last
	calls := slices.DeleteFunc(slices.Clone(bins), func(b *bin) bool { return b.kind == result })
	s.Results, s.Traffic.Mix = s.cells(bins[len(calls):], maxResultCells)
	s.Calls, s.Traffic.Calls = s.cells(calls, maxCallCells)
	return s
}

// cells chooses among bins, and weighs each choice by the bins that it stands for.
func (s *Sampled) cells(bins []*bin, limit int) (cells []Recorded, weights []record.Weight) {
	s.choose(bins, limit)
	weights, total := []record.Weight{}, 0.0
	for _, c := range bins {
		for _, set := range c.sets {
			w := c.weigh(set, bins)
			cells, weights = append(cells, Recorded{w.Shape, w.Size, set.payloads}), append(weights, w)
			total += w.Messages
		}
	}
	for i := range weights {
		weights[i].Share = weights[i].Messages / total
	}
	return cells, weights
}

var forms = map[kind]contract.Form{result: contract.Plain, notification: contract.Notification, request: contract.Request}

// A set is those of a bin's examples that are held in one way.
type set struct {
	payloads []payloads.Payload
	length   int     // of them all
	part     float64 // of the bin's bytes
}

// sets holds each of a bin's examples in its method's type or, if that would change
// it, untyped. It returns a set for each way that was used. Its warnings give no
// reason for a change, which would quote content.
func (s *Sampled) sets(b *bin) []set {
	warn := func(format string) {
		if w := fmt.Sprintf(format, b.kind, b.method); !slices.Contains(s.Warnings, w) {
			s.Warnings = append(s.Warnings, w)
		}
	}
	sent := 0
	for _, e := range b.examples {
		sent += e.times * len(e.body)
	}
	var typed, untyped set
	for _, e := range b.examples {
		p, into := payloads.Payload{Form: forms[b.kind], Method: b.method, JSON: e.body}, &typed
		if hasType := p.Typed(); !hasType || !p.Survives() {
			if p.Method, into = "", &untyped; !p.Survives() {
				warn("passed over some %ss of %s: decoding would alter them")
				continue
			}
			if hasType {
				warn("timing some %ss of %s untyped: ACP's type would drop or alter members")
			}
		}
		into.payloads = append(into.payloads, p)
		into.length += len(e.body)
		into.part += float64(e.times*len(e.body)) / float64(sent)
	}
	return slices.DeleteFunc([]set{typed, untyped}, func(s set) bool { return s.payloads == nil })
}

// ShapePrefix begins the name of every recorded shape.
const ShapePrefix = "recorded-"

// weigh gives one of a bin's sets its part of the messages that the bin stands for.
func (b *bin) weigh(s set, bins []*bin) record.Weight {
	var v record.Volume
	for _, other := range bins {
		if other.standIn == b {
			v.Add(other.Messages, other.Bytes)
		}
	}
	name, untyped := strings.ReplaceAll(strings.Trim(b.method, "()"), "/", "."), s.payloads[0].Method == ""
	if b.kind != result {
		name = b.kind.String() + "-" + name
	}
	if untyped && len(b.sets) > 1 {
		name += "-untyped"
	}
	mean := float64(s.length) / float64(len(s.payloads))
	return record.Weight{
		Shape: matrix.Shape(ShapePrefix + name), Size: matrix.Size(math.Round(mean)), Method: b.method,
		Untyped: untyped, Distinct: len(s.payloads),
		Bytes:    int64(math.Round(s.part * float64(v.Bytes))),
		Messages: s.part * (float64(v.Bytes) + overhead*float64(v.Messages)) / (mean + overhead),
	}
}
