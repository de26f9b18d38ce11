package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
		repeats := !slices.ContainsFunc(divided, func(parts []*benchlog.Benchmark) bool { return !numbersSamples(parts) })
		if !repeats && (c.shareValue(k) || slices.ContainsFunc(divided, c.unlike)) {
			keys = append(keys, k)
		} else {
			c.warn(fmt.Sprintf("results under different %q lines are pooled, since those seem only to mark repeats, as a date or a seed does", k+":"))
		}
	}
	return keys
}

// dividedBy returns the parts of each benchmark that ran under several values of a key.
func dividedBy(k string, benchmarks []*benchlog.Benchmark) [][]*benchlog.Benchmark {
	parts := map[key][]*benchlog.Benchmark{}
	for _, b := range pool(benchmarks, []string{k}) {
		whole := key{name: b.Name, Place: b.Place}
		parts[whole] = append(parts[whole], b)
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(parts)), func(p []*benchlog.Benchmark) bool { return len(p) < 2 })
}

// numbersSamples reports whether each of many parts is a lone sample, as a loop
// round go test leaves them. Kept apart, none could show a change.
func numbersSamples(parts []*benchlog.Benchmark) bool {
	const many = 4 // the fewest samples that can
	return len(parts) >= many && !slices.ContainsFunc(parts, func(b *benchlog.Benchmark) bool { return len(b.Samples[b.Units[0]]) > 1 })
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
func (c comparer) unlike(parts []*benchlog.Benchmark) bool {
	unit := parts[0].Units[0]
	var tests []stats.Test
	for _, b := range parts[1:] {
		tests = append(tests, stats.Test{Old: parts[0].Samples[unit], New: b.Samples[unit]})
	}
	return slices.ContainsFunc(stats.Judge(tests, c.Threshold.Rule()), func(j stats.Judgement) bool { return j.Changed })
}

// sectionOf spells out a benchmark's values of some keys.
func sectionOf(b *benchlog.Benchmark, keys []string) string {
	var lines []string
	for _, k := range keys {
		if b.Labels[k] != "" {
			lines = append(lines, k+": "+b.Labels[k])
		}
	}
	return strings.Join(lines, ", ")
}

// pool joins the benchmarks that only labels other than keys tell apart.
func pool(benchmarks []*benchlog.Benchmark, keys []string) (pooled []*benchlog.Benchmark) {
	index := map[key]*benchlog.Benchmark{}
	for _, b := range benchmarks {
		k := key{b.Name, sectionOf(b, keys), b.Place}
		if index[k] == nil {
			index[k] = &benchlog.Benchmark{Name: b.Name, Place: b.Place, Labels: b.Labels}
			pooled = append(pooled, index[k])
		}
		for _, unit := range b.Units {
			for _, value := range b.Samples[unit] {
				index[k].Add(unit, value)
			}
		}
	}
	return pooled
}
