package traffic

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
)

const (
	binsPerDoubling = 8
	// Examples over smallExample share a budget. The rest are always kept, and
	// come to about 50 KB a method.
	smallExample  = 4 << 10
	exampleBudget = 40 << 20
)

// A reservoir sorts results into bins by method and size, and keeps a random
// example of each bin.
type reservoir struct {
	seed     uint64
	bins     map[binKey]*bin
	large    []*bin // those with an example over smallExample
	oversize int    // results too large to time
}

type binKey struct {
	method string
	class  int
}

type bin struct {
	binKey
	count, bytes float64
	example      []byte // nil if there was no room
	// Each bin draws its own numbers, so that the order of files has no effect
	// on which of its results it keeps.
	random *rand.Rand
}

func newReservoir(seed uint64) *reservoir {
	return &reservoir{seed: seed, bins: make(map[binKey]*bin)}
}

func (r *reservoir) offer(method string, body []byte) {
	if len(body) > int(matrix.MaxSize) {
		r.oversize++
		return
	}
	key := binKey{method, int(math.Log2(float64(len(body))) * binsPerDoubling)}
	b := r.bins[key]
	if b == nil {
		b = &bin{binKey: key, random: rand.New(rand.NewPCG(r.seed, uint64(key.class)))}
		r.bins[key] = b
	}
	b.count++
	b.bytes += float64(len(body))
	if b.example != nil && b.random.Float64()*b.count >= 1 {
		return
	}
	if b.example == nil && len(body) > smallExample {
		if !r.makeRoom(b, len(body)) {
			return
		}
		r.large = append(r.large, b)
	}
	b.example = bytes.Clone(body)
}

// makeRoom gives up the examples of rarer bins, if that makes room for b's.
func (r *reservoir) makeRoom(b *bin, size int) bool {
	slices.SortStableFunc(r.large, func(x, y *bin) int { return cmp.Compare(y.count, x.count) })
	keep := len(r.large)
	for i, other := range r.large {
		if size += len(other.example); size > exampleBudget {
			keep = i
			break
		}
	}
	if keep < len(r.large) && r.large[keep].count >= b.count {
		return false
	}
	for _, other := range r.large[keep:] {
		other.example = nil
	}
	r.large = r.large[:keep]
	return true
}

// sorted returns the bins by method, then size.
func (r *reservoir) sorted() []*bin {
	return slices.SortedFunc(maps.Values(r.bins), func(a, b *bin) int {
		return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.class, b.class))
	})
}
