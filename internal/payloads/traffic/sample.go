package traffic

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// Sampled is a few results that stand for all those in some traffic.
type Sampled struct {
	Payloads []Recorded     // no two have the same Shape and Size
	Traffic  record.Traffic // Mix[i] is the weight of Payloads[i]
	Warnings []string
}

// Recorded is a result to time, and the name of its cell.
type Recorded struct {
	Shape   matrix.Shape // safe in a benchmark name and in a file name
	Size    matrix.Size
	Payload payloads.Payload
}

// Sample reads files as [Summarize] does, with "-" for standard input, and picks
// at most a dozen of their results. The shares sum to 1, and sizes weighted by
// them come to the traffic's mean. Equal files and seeds give equal samples.
func Sample(ctx context.Context, files []string, seed uint64) (*Sampled, error) {
	defer limitMemory()()
	kept := newReservoir(seed)
	sum, err := read(ctx, files, os.Stdin, kept)
	if err != nil {
		return nil, err
	}
	s, err := kept.sample()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", render.Text(strings.Join(files, ", ")), err)
	}
	s.Traffic.Digest, s.Warnings = sum.Digest, slices.Concat(sum.Warnings, s.Warnings)
	return s, nil
}

func (r *reservoir) sample() (*Sampled, error) {
	s := new(Sampled)
	if r.oversize > 0 {
		s.warnf("left %s over %s out of the sample", render.Plural(r.oversize, "result"), matrix.MaxSize)
	}

	bins := r.sorted()
	timed := make(map[*bin]payloads.Payload)
	chosen := choose(bins, func(b *bin) (ok bool) {
		timed[b], ok = s.payload(b)
		return ok
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no result to time: each reply is an error, is over %s, or would not survive decoding", matrix.MaxSize)
	}
	slices.SortFunc(chosen, func(a, b *bin) int {
		return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.class, b.class))
	})

	shapes := make(shapeNames)
	for i, share := range shares(bins, chosen) {
		b := chosen[i]
		p := Recorded{shapes.of(b.method), matrix.Size(len(b.example)), timed[b]}
		s.Payloads = append(s.Payloads, p)
		s.Traffic.Mix = append(s.Traffic.Mix, record.Weight{Shape: p.Shape, Size: p.Size, Method: b.method, Share: share})
	}
	return s, nil
}

func (s *Sampled) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// payload returns a bin's example as its method's type or, if that would
// change it, untyped. The reason for a change would quote content, so is not given.
func (s *Sampled) payload(b *bin) (payloads.Payload, bool) {
	typed, untyped := payloads.Payload{Method: b.method, JSON: b.example}, payloads.Payload{JSON: b.example}
	hasType := acp.NewResult(b.method) != nil
	if hasType && survives(typed) {
		return typed, true
	}
	what := fmt.Sprintf("a %d-byte result of %s", len(b.example), render.Text(b.method))
	if !survives(untyped) {
		s.warnf("passed over %s: decoding would alter it", what)
		return payloads.Payload{}, false
	}
	if hasType {
		s.warnf("timing %s untyped: ACP's type for it would drop or alter members", what)
	}
	return untyped, true
}

// survives reports whether p is still itself once it is decoded and encoded.
func survives(p payloads.Payload) bool {
	value, err := p.Value()
	if err != nil {
		return false
	}
	reply, err := codec.Std().Append([]byte(`{"jsonrpc":"2.0","id":1,"result":`), value)
	// With a method, Verify would excuse the members that its type drops.
	return err == nil && payloads.Payload{JSON: p.JSON}.Verify(append(reply, '}')) == nil
}

// shapeNames gives each method a shape of its own, even where case is ignored.
type shapeNames map[matrix.Shape]string

var unsafeInName = regexp.MustCompile(`[^a-z0-9_/]+`)

func (n shapeNames) of(method string) matrix.Shape {
	const longest = 48
	name := unsafeInName.ReplaceAllString(strings.ToLower(method), "-")
	name = strings.ReplaceAll(name[:min(len(name), longest)], "/", ".")
	name = "recorded-" + cmp.Or(strings.Trim(name, "-."), "method")

	shape := matrix.Shape(name)
	for i := 2; n[shape] != "" && n[shape] != method; i++ {
		shape = matrix.Shape(fmt.Sprintf("%s.%d", name, i))
	}
	n[shape] = method
	return shape
}
