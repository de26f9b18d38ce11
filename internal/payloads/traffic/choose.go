package traffic

import "slices"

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

// choose picks up to limit bins to stand for all, each time the one that adds
// most. A bin weighs its share of the messages plus its share of the bytes, so
// that neither the many small ones nor the few large ones are passed over. Every
// bin chosen has been accepted.
func choose(bins []*bin, limit int, accept func(*bin) bool) []*bin {
	var count, bytes float64
	for _, b := range bins {
		count, bytes = count+float64(b.Messages), bytes+float64(b.Bytes)
	}
	served := make([]float64, len(bins)) // each bin's kinship with the best of those chosen
	gain := func(c *bin) (sum float64) {
		for i, b := range bins {
			sum += (float64(b.Messages)/count + float64(b.Bytes)/bytes) * max(0, kinship(b, c)-served[i])
		}
		return sum
	}

	var chosen []*bin
	for left := slices.Clone(bins); len(left) > 0 && len(chosen) < limit; {
		best, most := 0, 0.0
		for i, c := range left {
			if g := gain(c); g > most {
				best, most = i, g
			}
		}
		c := left[best]
		if left = slices.Delete(left, best, best+1); accept(c) {
			chosen = append(chosen, c)
			for i, b := range bins {
				served[i] = max(served[i], kinship(b, c))
			}
		}
	}
	slices.SortFunc(chosen, byKey)
	return chosen
}

// standIn returns the one of chosen that best stands for b, or nil if none does.
func standIn(b *bin, chosen []*bin) (best *bin) {
	most := 0.0
	for _, c := range chosen {
		if l := kinship(b, c); l > most {
			best, most = c, l
		}
	}
	return best
}
