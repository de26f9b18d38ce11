package gate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
	"golang.org/x/perf/benchfmt"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// Evidence is the profiles that a gate took, to be kept with its samples.
type Evidence struct {
	benchmarks []benchmarkID // a profile's file is numbered by its place here
	profiles   map[string]*pprof.Profile
	flames     []report.FlamePair
}

var (
	sideFiles  = [2]string{"base", "head"}
	notInAName = regexp.MustCompile(`[^\w.=-]+`)
)

// add keeps the profiles behind a comparison, scaled to equal work. A nil Evidence keeps nothing.
func (ev *Evidence) add(c *compare.Comparison, e explainer, work [2]cause.Work, copies *checkout.Set) {
	if ev == nil {
		return
	}
	if ev.profiles == nil {
		ev.profiles = map[string]*pprof.Profile{}
	}
	id := benchmarkID{c.Name, c.Package}
	if !slices.Contains(ev.benchmarks, id) {
		ev.benchmarks = append(ev.benchmarks, id)
	}
	ops := work[head].Ops
	var scaled [2]*pprof.Profile
	for side, w := range work {
		scaled[side] = w.Profile.Copy()
		scaled[side].Scale(ops / w.Ops)
		for _, f := range scaled[side].Function {
			// The copy will be gone, and pprof finds such a name from the repository's root.
			f.Filename = mask.Text(strings.TrimPrefix(f.Filename, filepath.ToSlash(copies.Trees[side].Root)+"/"))
		}
		name := fmt.Sprintf("%d-%.100s.%s.%s.pprof", 1+slices.Index(ev.benchmarks, id), notInAName.ReplaceAllString(c.Name, "_"), e.kind, sideFiles[side])
		ev.profiles[name] = scaled[side]
	}

	flame := report.FlamePair{Base: profile.Flame(scaled[base], e.valueType), Head: profile.Flame(scaled[head], e.valueType)}
	switch e.valueType {
	case "cpu":
		flame.Name, flame.Format = c.Name+", CPU time", func(ns float64) string { return render.Duration(ns/ops) + "/op" }
	case "alloc_space":
		flame.Name, flame.Format = c.Name+", bytes", func(n float64) string { return render.Bytes(n/ops) + "/op" }
	default:
		flame.Name, flame.Format = c.Name+", allocations", func(n float64) string { return render.Digits(n/ops) + "/op" }
	}
	if !slices.ContainsFunc(ev.flames, func(f report.FlamePair) bool { return f.Name == flame.Name }) {
		ev.flames = append(ev.flames, flame)
	}
}

// Save writes to dir each side's samples, the profiles, and a page with the outcome and
// the flame graphs. One file that cannot be written does not cost the others.
func (ev *Evidence) Save(dir string, outcome *compare.Outcome) error {
	errs := []error{os.MkdirAll(dir, 0o777)}
	write := func(name string, data []byte, err error) {
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	for side, name := range sideFiles {
		text, err := samplesText(outcome, side)
		write(name+".txt", text, err)
	}
	for name, p := range ev.profiles {
		var b bytes.Buffer
		err := p.Write(&b)
		write(name, b.Bytes(), err)
	}
	page, err := report.DifferencePage("acp-bench gate", outcome.Doc(), ev.flames)
	write("gate.html", page, err)
	return errors.Join(errs...)
}

// samplesText returns one side's samples in Go's benchmark format, a line for each round.
func samplesText(outcome *compare.Outcome, side int) ([]byte, error) {
	var results []*benchfmt.Result
	lines := map[benchmarkID][]*benchfmt.Result{}
	add := func(c compare.Comparison, unit string, samples []float64) {
		id := benchmarkID{c.Name, c.Package}
		for round, value := range samples {
			if round == len(lines[id]) {
				name, _, _ := strings.Cut(c.Name, " ") // a package may follow, to tell namesakes apart
				r := &benchfmt.Result{Name: benchfmt.Name(name), Iters: 1}
				r.SetConfig("pkg", c.Package)
				for i := range r.Config {
					r.Config[i].File = true
				}
				results, lines[id] = append(results, r), append(lines[id], r)
			}
			lines[id][round].Values = append(lines[id][round].Values, benchfmt.Value{Value: value, Unit: unit})
		}
	}
	for _, c := range outcome.Comparisons {
		add(c, c.Unit, [2][]float64{c.Test.Old, c.Test.New}[side])
		add(c, "mean-"+c.Unit, [2][]float64{c.Test.OldMeans, c.Test.NewMeans}[side])
	}
	var b bytes.Buffer
	w := benchfmt.NewWriter(&b)
	for _, r := range results {
		if err := w.Write(r); err != nil {
			return nil, err
		}
	}
	return b.Bytes(), nil
}
