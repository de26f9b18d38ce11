package traffic

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxPayloads bounds a sample, since each payload is a cell to time.
	maxPayloads = 12
	// maxCandidates bounds the search to the bins that weigh most.
	maxCandidates = 512
	// otherMethod is how unlike two methods' results are, in doublings of size.
	otherMethod = 3
	// minGain is the least that a payload must add to be worth its time.
	minGain = 0.02
)

// unlike is how badly the example of one bin stands for the results in another.
func unlike(a, b *bin) float64 {
	d := math.Abs(float64(a.class-b.class)) / binsPerDoubling
	if a.method != b.method {
		d += otherMethod
	}
	return d
}

// choose picks the bins whose examples best stand for all, by adding whichever
// most reduces the distance from each result to its nearest (greedy k-medoids).
// A bin weighs its share of the results plus its share of the bytes, so that
// neither the many small replies nor the few large ones are passed over. Every
// bin chosen has been accepted.
func choose(bins []*bin, accept func(*bin) bool) []*bin {
	count, bytes := totals(bins)
	weight := func(b *bin) float64 { return b.count/count + b.bytes/bytes }

	candidates := slices.DeleteFunc(slices.Clone(bins), func(b *bin) bool { return b.example == nil })
	slices.SortStableFunc(candidates, func(a, b *bin) int { return cmp.Compare(weight(b), weight(a)) })
	candidates = candidates[:min(len(candidates), maxCandidates)]

	const far = 100 // more than any two bins are unlike
	nearest := slices.Repeat([]float64{far}, len(bins))
	var chosen []*bin
	for len(chosen) < maxPayloads {
		best, most := -1, minGain
		for i, c := range candidates {
			gain := 0.0
			for j, b := range bins {
				gain += weight(b) * max(0, nearest[j]-unlike(b, c))
			}
			if gain > most {
				best, most = i, gain
			}
		}
		if best < 0 {
			break
		}
		c := candidates[best]
		if candidates = slices.Delete(candidates, best, best+1); accept(c) {
			chosen = append(chosen, c)
			for j, b := range bins {
				nearest[j] = min(nearest[j], unlike(b, c))
			}
		}
	}
	return chosen
}

func totals(bins []*bin) (count, bytes float64) {
	for _, b := range bins {
		count, bytes = count+b.count, bytes+b.bytes
	}
	return count, bytes
}

// shares returns the part of all results that each chosen bin stands for. Each
// result goes to its nearest example; then the shares are tilted, as little as
// will do, until the examples' mean size is the traffic's.
func shares(bins, chosen []*bin) []float64 {
	counts := make([]float64, len(chosen))
	for _, b := range bins {
		near := slices.MinFunc(chosen, func(x, y *bin) int { return cmp.Compare(unlike(b, x), unlike(b, y)) })
		counts[slices.Index(chosen, near)] += b.count
	}
	largest := 0.0
	for _, c := range chosen {
		largest = max(largest, float64(len(c.example)))
	}

	tilted := make([]float64, len(chosen))
	meanSize := func(tilt float64) (mean float64) {
		sum := 0.0
		for i, c := range chosen {
			tilted[i] = counts[i] * math.Exp(tilt*float64(len(c.example))/largest)
			sum += tilted[i]
		}
		for i, c := range chosen {
			tilted[i] /= sum
			mean += tilted[i] * float64(len(c.example))
		}
		return mean
	}
	count, bytes := totals(bins)
	// The bounds keep the counts honest where no tilt could reach the mean.
	for low, high := -1.0, 1.0; high-low > 1e-12; {
		if tilt := (low + high) / 2; meanSize(tilt) < bytes/count {
			low = tilt
		} else {
			high = tilt
		}
	}
	return tilted
}
