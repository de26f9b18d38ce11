package compare

import (
	"maps"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record/benchlog"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// sectionKeys returns the configuration keys that keep results of one name apart,
// as "store: memory" and "store: disk" do, and warns of those that it ignores.
func (c comparer) sectionKeys() (keys []string) {
	labels := map[string]string{}
	for _, b := range slices.Concat(c.before.Benchmarks, c.after.Benchmarks) {
		maps.Copy(labels, b.Labels)
	}
	for _, k := range slices.Sorted(maps.Keys(labels)) {
		divided := slices.Concat(dividedBy(k, c.before.Benchmarks), dividedBy(k, c.after.Benchmarks))
		if len(divided) == 0 {
			continue
		}
		if slices.ContainsFunc(divided, couldShowAChange) && (c.shareValue(k) || slices.ContainsFunc(divided, c.unlike)) {
			keys = append(keys, k)
		} else {
			c.Warn("results under different %q lines are pooled, since those seem only to mark repeats, as a date or a seed does", k+":")
		}
	}
	return keys
}

// dividedBy returns the parts of each benchmark that ran under several values of a key.
func dividedBy(k string, benchmarks []*benchlog.Benchmark) [][]*entry {
	parts := unmatched(pool(benchmarks, []string{k}), false, []int{section})
	return slices.DeleteFunc(slices.Collect(maps.Values(parts)), func(p []*entry) bool { return len(p) < 2 })
}

// couldShowAChange is false for many parts that are each a lone sample, as a loop round
// go test leaves them.
func couldShowAChange(parts []*entry) bool {
	const many = 4 // the fewest samples that can
	return len(parts) < many || slices.ContainsFunc(parts, func(e *entry) bool { return len(e.Samples[e.Units[0]]) > 1 })
}

// shareValue reports whether the two sides have a value of a key in common.
func (c comparer) shareValue(k string) bool {
	old := map[string]bool{}
	for _, b := range c.before.Benchmarks {
		old[b.Labels[k]] = b.Labels[k] != ""
	}
	return slices.ContainsFunc(c.after.Benchmarks, func(b *benchlog.Benchmark) bool { return old[b.Labels[k]] })
}

// unlike reports whether some part's samples differ from the first's beyond doubt.
func (c comparer) unlike(parts []*entry) bool {
	unit := parts[0].Units[0]
	var tests []stats.Test
	for _, b := range parts[1:] {
		tests = append(tests, stats.Test{Old: parts[0].Samples[unit], New: b.Samples[unit]})
	}
	return slices.ContainsFunc(stats.Judge(tests, c.Threshold.Rule()), func(j stats.Judgement) bool { return j.Changed })
}
