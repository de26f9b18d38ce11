package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/record/benchlog"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// sectionKeys returns the configuration keys that keep results of one name apart,
// as "store: memory" and "store: disk" do, and warns of those that it ignores.
func (c comparer) sectionKeys() (keys []string) {
	namesakes := func(in *input) [][]*benchlog.Benchmark {
		return lists.Group(in.Benchmarks, func(b *benchlog.Benchmark) key { return key{name: b.Name, Place: b.Place} })
	}
	divided := map[string][][]*benchlog.Benchmark{} // by key, the namesakes that it takes several values among
	for _, group := range slices.Concat(namesakes(c.before), namesakes(c.after)) {
		present := map[string]string{}
		for _, b := range group {
			maps.Copy(present, b.Labels)
		}
		for k := range present {
			if parts := pool(group, []string{k}); len(parts) > 1 {
				divided[k] = append(divided[k], parts)
			}
		}
	}
	for _, k := range slices.Sorted(maps.Keys(divided)) {
		repeats := !slices.ContainsFunc(divided[k], func(parts []*benchlog.Benchmark) bool { return !numbersSamples(parts) })
		if !repeats && (c.shareValue(k) || slices.ContainsFunc(divided[k], c.unlike)) {
			keys = append(keys, k)
		} else {
			c.warn(fmt.Sprintf("results under different %q lines are pooled, since those seem only to mark repeats, as a date or a seed does", k+":"))
		}
	}
	return keys
}

// numbersSamples reports whether each of many parts is a lone sample, as a loop
// round go test leaves them. Kept apart, none could show a change.
func numbersSamples(parts []*benchlog.Benchmark) bool {
	const many = 4 // the fewest samples that can
	return len(parts) >= many && !slices.ContainsFunc(parts, func(b *benchlog.Benchmark) bool { return len(b.Samples[b.Units[0]]) > 1 })
}

// shareValue reports whether the two sides have a value of a key in common.
func (c comparer) shareValue(k string) bool {
	values := lists.Keys(c.before.Benchmarks, func(b *benchlog.Benchmark) string { return b.Labels[k] })
	return slices.ContainsFunc(c.after.Benchmarks, func(b *benchlog.Benchmark) bool {
		return b.Labels[k] != "" && slices.Contains(values, b.Labels[k])
	})
}

// unlike reports whether some part's samples differ from the first's beyond doubt.
func (c comparer) unlike(parts []*benchlog.Benchmark) bool {
	unit := parts[0].Units[0]
	tests := lists.Map(parts[1:], func(b *benchlog.Benchmark) stats.Test {
		return stats.Test{Old: parts[0].Samples[unit], New: b.Samples[unit]}
	})
	return slices.ContainsFunc(stats.Judge(tests, c.Threshold.Rule()), func(r stats.Judgement) bool { return r.Verdict.Decided() })
}

// sectionOf spells out a benchmark's values of some keys.
func sectionOf(b *benchlog.Benchmark, keys []string) string {
	set := lists.Filter(keys, func(k string) bool { return b.Labels[k] != "" })
	return strings.Join(lists.Map(set, func(k string) string { return k + ": " + b.Labels[k] }), ", ")
}

// pool joins the benchmarks that only labels other than keys tell apart.
func pool(benchmarks []*benchlog.Benchmark, keys []string) []*benchlog.Benchmark {
	alike := lists.Group(benchmarks, func(b *benchlog.Benchmark) key { return key{b.Name, sectionOf(b, keys), b.Place} })
	return lists.Map(alike, func(parts []*benchlog.Benchmark) *benchlog.Benchmark {
		whole := &benchlog.Benchmark{Name: parts[0].Name, Place: parts[0].Place, Labels: parts[0].Labels}
		for _, b := range parts {
			for _, unit := range b.Units {
				for _, value := range b.Samples[unit] {
					whole.Add(unit, value)
				}
			}
		}
		return whole
	})
}
