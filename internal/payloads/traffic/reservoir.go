package traffic

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

const (
	// A bin keeps examples up to either limit, and two however large. That is
	// enough to keep a processor from learning them.
	maxExamples     = 256
	maxExampleBytes = int(matrix.MB)
	// budget bounds the examples of all bins together.
	budget = 64 << 20
)

// A reservoir sorts messages into bins by kind, method and size, and keeps a
// random sample of each bin.
type reservoir struct {
	seed     uint64
	bins     map[binKey]*bin
	held     int // bytes, in all bins
	oversize int // messages too large to time
}

type binKey struct {
	kind   kind
	method string // ACP's, Unknown or Other: any other name is the log's own text
	class  int    // sizes up to 1<<class, and over half of that
}

type bin struct {
	binKey
	record.Volume

	// The examples are the distinct bodies of lowest rank, in that order. A rank is
	// a hash, so a body has the same chance in whichever file and place it stands.
	examples []example
	held     int
	cutoff   uint64 // the lowest rank that was given up

	sets    []set   // if it has been chosen to be timed
	standIn *bin    // the one of those that best stands for it, if any does
	kinship float64 // with that one
}

type example struct {
	rank  uint64
	body  []byte
	times int // that it was sent
}

func newReservoir(seed uint64) *reservoir {
	return &reservoir{seed: seed, bins: make(map[binKey]*bin)}
}

func (r *reservoir) offer(m *message) {
	body, method := m.body, m.method
	if m.kind == failure {
		return
	}
	if len(body) > int(matrix.MaxSize) {
		r.oversize++
		return
	}
	if acp.NewParams(method) == nil && method != Unknown {
		method = Other
	}
	key := binKey{m.kind, method, bits.Len(uint(len(body) - 1))}
	b := r.bins[key]
	if b == nil {
		b = &bin{binKey: key}
		r.bins[key] = b
	}
	b.Add(1, int64(len(body)))

	if len(b.examples) == 0 {
		b.cutoff = math.MaxUint64
	}
	rank := rand.NewPCG(binary.BigEndian.Uint64(m.hash[:])^r.seed, binary.BigEndian.Uint64(m.hash[8:])).Uint64()
	i, seen := slices.BinarySearchFunc(b.examples, rank, func(e example, rank uint64) int { return cmp.Compare(e.rank, rank) })
	if seen {
		b.examples[i].times++
	}
	if seen || rank >= b.cutoff {
		return
	}
	b.examples = slices.Insert(b.examples, i, example{rank, bytes.Clone(body), 1})
	b.held += len(body)
	r.held += len(body)
	for len(b.examples) > maxExamples || len(b.examples) > 2 && b.held > maxExampleBytes {
		r.giveUp(b)
	}
	for r.held > budget {
		r.giveUp(slices.MaxFunc(r.sorted(), byWaste))
	}
}

// giveUp drops a bin's last example.
func (r *reservoir) giveUp(b *bin) {
	n := len(b.examples) - 1
	last := b.examples[n]
	b.examples, b.cutoff = slices.Delete(b.examples, n, n+1), last.rank
	b.held -= len(last.body)
	r.held -= len(last.body)
}

// byWaste orders bins by how well they can spare memory: first by what they hold
// past their share, and then by how rare their messages are for their size.
func byWaste(a, b *bin) int {
	spare := func(b *bin) int {
		if len(b.examples) < 2 || b.held <= maxExampleBytes/4 {
			return 0
		}
		return b.held
	}
	rarity := func(b *bin) float64 { return float64(b.held) / float64(b.Messages) }
	return cmp.Or(cmp.Compare(spare(a), spare(b)), cmp.Compare(rarity(a), rarity(b)))
}

func (r *reservoir) sorted() []*bin {
	return slices.SortedFunc(maps.Values(r.bins), func(a, b *bin) int {
		return cmp.Or(int(a.kind-b.kind), cmp.Compare(a.method, b.method), a.class-b.class)
	})
}
