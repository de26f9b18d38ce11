package traffic

import (
	"cmp"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record"
)

// A bin can stand for another of its kind and method if their sizes are at most
// reach doublings apart.
const reach = 1

// kinship is how well the examples of one bin stand for the messages in
// another: 1 for itself, and 0 for one out of reach.
func kinship(a, b *bin) float64 {
	apart := max(a.class-b.class, b.class-a.class)
	if a.kind != b.kind || a.method != b.method || apart > reach {
		return 0
	}
	return 1 - float64(apart)/10
}

// choose picks bins to stand for all, each time the one that adds most, until their
// sets fill the room. A bin weighs its share of the messages plus its share of the
// bytes, so that neither the many small ones nor the few large ones are passed over.
func (s *Sampled) choose(bins []*bin, room int) {
	var all record.Volume
	for _, b := range bins {
		all.Add(b.Messages, b.Bytes)
	}
	gain := func(c *bin) (sum float64) {
		for _, b := range bins {
			weight := float64(b.Messages)/float64(all.Messages) + float64(b.Bytes)/float64(all.Bytes)
			sum += weight * max(0, kinship(b, c)-b.kinship)
		}
		return sum
	}
	for left := slices.Clone(bins); len(left) > 0 && room > 0; {
		best := slices.MaxFunc(left, func(a, b *bin) int { return cmp.Compare(gain(a), gain(b)) })
		left = slices.DeleteFunc(left, func(b *bin) bool { return b == best })
		sets := s.sets(best)
		if len(sets) == 0 || len(sets) > room {
			continue
		}
		best.sets, room = sets, room-len(sets)
		for _, b := range bins {
			if k := kinship(b, best); k > b.kinship {
				b.standIn, b.kinship = best, k
			}
		}
	}
}
