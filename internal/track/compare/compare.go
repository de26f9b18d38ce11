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
	c.addFailures()
	c.addMeasures()
	if len(c.Comparisons) == 0 && len(c.Failures) == 0 {
		return nil, fmt.Errorf("no benchmark in %s matches just one in %s: the first has %s, the second %s",
			c.Old, c.New, render.First(c.OnlyOld), render.First(c.OnlyNew))
	}
	c.judge()
	c.Provisional = slices.Concat(before.caveats(), after.caveats())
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

func (c comparer) addFailures() {
	for _, in := range []*input{c.before, c.after} {
		for _, what := range in.Failures {
			failure := fmt.Sprintf("%s failed in %s", what, in.name)
			if in == c.before && in.run != nil {
				c.warn(failure) // the run is whole, and the new one may be the fix
			} else {
				c.Failures = append(c.Failures, failure)
			}
		}
	}
}

func (c comparer) addMeasures() {
	sections := c.sectionKeys()
	olds, news := entries(c.before.Benchmarks, sections), entries(c.after.Benchmarks, sections)
	match(olds, news)
	alone := func(e *entry) bool { return e.partner == nil }
	paired := slices.DeleteFunc(slices.Clone(news), alone)
	names, all := labels(paired, paired), slices.Concat(olds, news)
	loneNames := labels(slices.DeleteFunc(slices.Clone(all), func(e *entry) bool { return !alone(e) }), all)

	for _, a := range olds {
		b := a.partner
		if b == nil {
			c.OnlyOld = append(c.OnlyOld, loneNames[a])
			continue
		}
		c.warnIfDiffers("CPU", a.CPU, b.CPU)
		c.warnIfDiffers("OS", a.OS, b.OS)
		c.warnIfDiffers("architecture", a.Arch, b.Arch)
		c.warnIfDiffers("package", a.Package, b.Package)
		procs := func(e *entry) string { return cmp.Or(strings.TrimPrefix(e.Name[len(b.name()):], "-"), "1") }
		c.warnIfDiffers("GOMAXPROCS", procs(a), procs(b))
		for _, k := range slices.Sorted(maps.Keys(c.before.Config)) {
			c.warnIfDiffers(k, cmp.Or(a.Labels[k], c.before.Config[k]), cmp.Or(b.Labels[k], c.after.Config[k]))
		}

		for _, unit := range a.judgedUnits() {
			if b.Samples[unit] == nil {
				c.OnlyOld = append(c.OnlyOld, names[b]+" in "+unit)
				continue
			}
			test := newTest(unit, c.declared(unit), a.Samples[unit], b.Samples[unit])
			if unit == "sec/op" && a.Package == record.Package {
				test.OldMeans, test.NewMeans = a.Samples[meanUnit], b.Samples[meanUnit]
			}
			m := Measure{Name: names[b], Package: cmp.Or(b.Package, a.Package), Unit: unit, Test: test}
			c.Comparisons = append(c.Comparisons, Comparison{Measure: m})
		}
	}
	for _, b := range news {
		if b.partner == nil {
			c.OnlyNew = append(c.OnlyNew, loneNames[b])
			continue
		}
		for _, unit := range b.judgedUnits() {
			if b.partner.Samples[unit] == nil {
				c.OnlyNew = append(c.OnlyNew, names[b]+" in "+unit)
			}
		}
	}
}

// meanUnit is [record.MeanNsPerOp] in base units.
const meanUnit = "mean-sec/op"

// judgedUnits leaves out a run's mean time, which is the second reading of its time.
func (e *entry) judgedUnits() []string {
	return slices.DeleteFunc(slices.Clone(e.Units), func(unit string) bool { return unit == meanUnit && e.Package == record.Package })
}

// declared returns what either side's "Unit" lines say of a unit.
func (c comparer) declared(unit string) map[string]string {
	declared := map[string]string{}
	maps.Copy(declared, c.before.Units[unit])
	maps.Copy(declared, c.after.Units[unit])
	return declared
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
		tests := make([]stats.Test, len(rows))
		for i, row := range rows {
			tests[i] = row.Test
		}
		for i, j := range stats.JudgeWithMeans(tests, c.Threshold.Rule()) {
			if rows[i].Judgement = j; j.Need > need || j.Need == need && len(rows) > most {
				need, most = j.Need, len(rows)
			}
		}
	}
	if need > 0 {
		flag, benchmarks := "go test -count", fmt.Sprintf("%d benchmarks", most)
		if c.after.run != nil {
			flag = "acp-bench run --rounds"
		}
		if most == 1 {
			benchmarks = "one benchmark"
		}
		// At the bare minimum, one stray sample hides any change.
		c.Notes = append(c.Notes, fmt.Sprintf("Too few samples: for %s, a change cannot be shown with fewer than "+
			`%d samples on each side. Use "%s %d" or more.`, benchmarks, need, flag, max(10, need+3)))
	}
}

func (c comparer) warnIfDiffers(what, before, after string) {
	if before != after && before != "" && after != "" {
		c.warn(fmt.Sprintf("the %s differs: %s in %s, %s in %s", what, before, c.Old, after, c.New))
	}
}

func (c comparer) warn(warning string) {
	if !slices.Contains(c.Warnings, warning) {
		c.Warnings = append(c.Warnings, warning)
	}
}
