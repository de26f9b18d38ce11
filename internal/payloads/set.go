package payloads

import (
	"bytes"
	"hash/maphash"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
)

// A processor learns the branches of a payload that it meets again and again, and
// then runs some encoders twice as fast. A set of this weight is too much to learn,
// and a heavier one would only take longer to load.
const (
	setWeight = 2 << 20
	setLimit  = 1024 // payloads
)

// weight is roughly how much a payload gives a processor to learn, in bytes of text.
// An AMD EPYC was seen to learn some of 1 MB of text, but not 300 KB of small objects.
func (p Payload) weight() int {
	const member = 100
	return len(p.JSON) + member*bytes.Count(p.JSON, []byte(`":`))
}

// Set returns distinct payloads to be encoded in turn. The first is that of Generate.
// A sealed result is sent many times by its nature, so it stands alone.
func (s Shape) Set(size matrix.Size, seed uint64) (set []Payload, err error) {
	for total := 0; total < setWeight && len(set) < setLimit; {
		// Seeds that differ only in their upper half keep the sets of runs apart.
		p, err := s.Generate(size, seed+uint64(len(set))<<32)
		if err != nil || s.form == contract.Sealed {
			return []Payload{p}, err
		}
		set, total = append(set, p), total+p.weight()
	}
	return set, nil
}

// Learnable reports whether a set has so few distinct payloads that a processor could learn them.
func Learnable(set []Payload) bool {
	seed, total := maphash.MakeSeed(), 0
	seen := map[uint64]bool{}
	for _, p := range set {
		if hash := maphash.Bytes(seed, p.JSON); !seen[hash] {
			seen[hash], total = true, total+p.weight()
		}
		if len(seen) >= setLimit/4 || total >= setWeight/4 {
			return false
		}
	}
	return set[0].Form != contract.Sealed
}
