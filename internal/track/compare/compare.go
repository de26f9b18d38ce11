package compare

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// Files compares two run folders or files of Go benchmark output, or one of
// each. The path "-" stands for stdin.
func Files(oldPath, newPath string, stdin io.Reader, threshold stats.Threshold) (*Outcome, error) {
	if oldPath == "-" && newPath == "-" {
		return nil, errors.New(`only one of OLD and NEW can be "-"; save the other to a file`)
	}
	before, err := load(oldPath, stdin)
	if err != nil {
		return nil, err
	}
	after, err := load(newPath, stdin)
	if err != nil {
		return nil, err
	}

	c := comparer{&Outcome{Old: before.name, New: after.name, Threshold: threshold}, before, after}
	c.Warnings = slices.Concat(before.Warnings, after.Warnings)
	for _, in := range []*input{before, after} {
		for _, what := range in.Failures {
			c.Fail("%s failed in %s", what, in.name)
		}
		c.Provisional = append(c.Provisional, in.caveats...)
	}
	c.addComparisons()
	if len(c.Comparisons) == 0 && len(c.Failures) == 0 {
		return nil, fmt.Errorf("no benchmark in %s matches just one in %s: the first has %s, the second %s",
			c.Old, c.New, render.First(c.OnlyOld), render.First(c.OnlyNew))
	}
	c.judge()
	if before.run != nil && after.run != nil {
		c.doubtOtherMethods()
		c.noteReferences()
	}
	return c.Outcome, nil
}

type comparer struct {
	*Outcome
	before, after *input
}

func (c comparer) addComparisons() {
	sections := c.sectionKeys()
	olds, news := entries(c.before.Benchmarks, sections), entries(c.after.Benchmarks, sections)
	match(olds, news)
	label(olds, news)
	c.OnlyOld, c.OnlyNew = unpartnered(olds), unpartnered(news)

	units := Units{c.before.Units, c.after.Units}
	for _, a := range olds {
		b := a.partner
		if b == nil {
			continue
		}
		c.warnOfDifferences(a, b)
		for _, unit := range a.judgedUnits() {
			if b.Samples[unit] == nil {
				continue
			}
			test := units.Test(unit, a.Samples[unit], b.Samples[unit])
			if unit == "sec/op" && a.Package == record.Package {
				test.OldMeans, test.NewMeans = a.Samples[meanUnit], b.Samples[meanUnit]
			}
			c.Comparisons = append(c.Comparisons, Comparison{Name: b.label, Package: cmp.Or(b.Package, a.Package), Unit: unit, Test: test})
		}
	}
}

// unpartnered names the entries, and the units of entries, that the other side lacks.
func unpartnered(list []*entry) (names []string) {
	for _, e := range list {
		if e.partner == nil {
			names = append(names, e.label)
			continue
		}
		for _, unit := range e.judgedUnits() {
			if e.partner.Samples[unit] == nil {
				names = append(names, e.label+" in "+unit)
			}
		}
	}
	return names
}

// meanUnit is [record.MeanNsPerOp] in base units.
const meanUnit = "mean-sec/op"

// judgedUnits leaves out a run's mean time, which is the second reading of its time.
func (e *entry) judgedUnits() []string {
	return slices.DeleteFunc(slices.Clone(e.Units), func(unit string) bool { return unit == meanUnit && e.Package == record.Package })
}

// warnOfDifferences warns of whatever besides the code may set two partners apart.
func (c comparer) warnOfDifferences(a, b *entry) {
	check := func(what, before, after string) {
		if before != after && before != "" && after != "" {
			c.Warn("the %s differs: %s in %s, %s in %s", what, before, c.Old, after, c.New)
		}
	}
	check("CPU", a.CPU, b.CPU)
	check("OS", a.OS, b.OS)
	check("architecture", a.Arch, b.Arch)
	check("package", a.Package, b.Package)
	procs := func(e *entry) string { return cmp.Or(strings.TrimPrefix(e.Name[len(b.name()):], "-"), "1") }
	check("GOMAXPROCS", procs(a), procs(b))
	for _, k := range slices.Sorted(maps.Keys(c.before.Config)) {
		check(k, cmp.Or(a.Labels[k], c.before.Config[k]), cmp.Or(b.Labels[k], c.after.Config[k]))
	}
}

// judge makes each unit a family. One family of all would count time twice, as
// sec/op and B/s, and the rank test has too little power to pay for that.
func (c comparer) judge() {
	families := map[string][]*Comparison{}
	for i := range c.Comparisons {
		row := &c.Comparisons[i]
		families[row.Unit] = append(families[row.Unit], row)
	}
	need, most := 0, 0
	for _, rows := range families {
		var tests []stats.Test
		for _, row := range rows {
			tests = append(tests, row.Test)
		}
		for i, j := range stats.JudgeWithMeans(tests, c.Threshold.Rule()) {
			if rows[i].Judgement = j; j.Need > 0 {
				need, most = max(need, j.Need), max(most, len(rows))
			}
		}
	}
	flag := "go test -count"
	if c.after.run != nil {
		flag = "acp-bench run --rounds"
	}
	if need > 0 { // at the bare minimum, one stray sample hides any change
		c.Note(`Too few samples: for %s, a change cannot be shown with fewer than %d samples on each side. Use "%s %d" or more.`,
			render.Plural(most, "benchmark"), need, flag, max(10, need+3))
	}
}
