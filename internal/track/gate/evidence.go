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

	"github.com/acp-bench/acp-bench/internal/mask"
	"github.com/acp-bench/acp-bench/internal/measure/profile"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// evidence is what [Gate.Save] keeps besides the outcome.
type evidence struct {
	samples    [2]bytes.Buffer // in Go's benchmark format
	benchmarks int             // whose samples are there, by which their profiles are numbered
	profiles   map[string]*pprof.Profile
	flames     []report.FlamePair
}

var (
	sideFiles  = [2]string{"base", "head"}
	notInAName = regexp.MustCompile(`[^\w.=-]+`)
)

// addSamples keeps one benchmark's samples, a line for each round.
func (ev *evidence) addSamples(rows []compare.Comparison) {
	if rows == nil {
		return
	}
	ev.benchmarks++
	name, _, _ := strings.Cut(rows[0].Name, " ") // a package may follow, to tell namesakes apart
	for side := range ev.samples {
		w := &ev.samples[side]
		fmt.Fprintln(w, "pkg:", rows[0].Package)
		for round := range rows[0].Test.Old {
			write := func(unit string, samples ...[]float64) {
				if round < len(samples[side]) {
					fmt.Fprintf(w, " %v %s", samples[side][round], unit)
				}
			}
			fmt.Fprintf(w, "Benchmark%s 1", name)
			for _, c := range rows {
				write(c.Unit, c.Test.Old, c.Test.New)
				write("mean-"+c.Unit, c.Test.OldMeans, c.Test.NewMeans)
			}
			fmt.Fprintln(w)
		}
	}
}

// addProfiles keeps the profiles of the benchmark that was last added, scaled to equal work.
func (ev *evidence) addProfiles(name string, e explainer, sides [2]cause.Side) {
	if ev.profiles == nil {
		ev.profiles = map[string]*pprof.Profile{}
	}
	ops := sides[head].Ops
	var frames [2]*record.Frame
	for i, side := range sides {
		p := side.Profile.Copy()
		p.Scale(ops / side.Ops)
		for _, f := range p.Function {
			// The copy will be gone, and pprof finds such a name from the repository's root.
			f.Filename = mask.Home(strings.TrimPrefix(f.Filename, filepath.ToSlash(side.Code.Root)+"/"))
		}
		file := fmt.Sprintf("%d-%.100s.%s.%s.pprof", ev.benchmarks, notInAName.ReplaceAllString(name, "_"), e.kind, sideFiles[i])
		ev.profiles[file], frames[i] = p, profile.Flame(p, e.valueType)
	}
	flame := report.FlamePair{
		Name: name + ", " + e.title, Base: frames[base], Head: frames[head],
		Format: func(total float64) string { return e.format(total/ops) + "/op" },
	}
	if !slices.ContainsFunc(ev.flames, func(f report.FlamePair) bool { return f.Name == flame.Name }) {
		ev.flames = append(ev.flames, flame)
	}
}

// Save writes to the folder dir each side's samples, the profiles, and a page with the outcome
// and the flame graphs. One file that cannot be written does not cost the others.
func (g *Gate) Save(dir string) error {
	page, err := report.DifferencePage("acp-bench gate", g.Doc(), g.evidence.flames)
	errs := []error{err, os.MkdirAll(dir, 0o777)}
	write := func(name string, data []byte) {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	write("gate.html", page)
	for side, name := range sideFiles {
		write(name+".txt", g.evidence.samples[side].Bytes())
	}
	for name, p := range g.evidence.profiles {
		var b bytes.Buffer
		_ = p.Write(&b) // which cannot fail
		write(name, b.Bytes())
	}
	return errors.Join(errs...)
}
