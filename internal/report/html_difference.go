package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/chart"
	"github.com/acp-bench/acp-bench/internal/report/page"
)

// differences sets p against each profile that differs from it in the strategy
// or in the codec. One under the same codec goes by its strategy, as a baseline does.
func (r *report) differences(p timedProfile, alike []timedProfile) page.Choice {
	var sameCodec, others []page.View
	for _, base := range alike {
		if base.who == p.who || !base.hasFlame() || min(base.ns, p.ns) <= 0 {
			continue
		}
		view := func(name string) page.View { return page.View{Value: name, Parts: difference(p, base)} }
		switch {
		case base.who == matrix.Contender(r.Baseline):
			others = append(others, view(r.Baseline.String()))
		case base.who.Codec == p.who.Codec:
			sameCodec = append(sameCodec, view(base.who.Strategy))
		case base.who.Strategy == p.who.Strategy || base.who.Outside() || p.who.Outside():
			others = append(others, view(base.who.String()))
		}
	}
	return page.Choice{Axis: baselinePicker.Axis, Views: toFront(append(sameCodec, others...), func(v page.View) bool { return v.Value == r.Baseline.String() })}
}

// A use is a function within one stage.
type use struct{ stage, function string }

// functionTimes returns the time a reply in each function itself, and in each
// use with its callees.
func (p timedProfile) functionTimes() (own map[string]float64, total map[use]float64) {
	own, total = map[string]float64{}, map[use]float64{}
	var visit func(f *record.Frame, stage string, callers []use)
	visit = func(f *record.Frame, stage string, callers []use) {
		u, each, rest := use{cmp.Or(f.Stage, stage), f.Name}, p.ns/float64(p.Flame.Samples), f.Samples
		if !slices.Contains(callers, u) { // once, however it recurses
			total[u] += each * float64(f.Samples)
		}
		for _, child := range f.Children {
			if child != nil {
				visit(child, u.stage, append(callers, u))
				rest -= child.Samples
			}
		}
		if rest > 0 {
			own[f.Name] += each * float64(rest)
		}
	}
	visit(p.Flame, "other", nil)
	return own, total
}

// shades are the shares of the slower reply at which a difference's colour
// deepens. The first is about the noise of a profile.
var shades = []float64{0.05, 0.15, 0.30}

// difference compares by stage and function, not by stack, since two strategies reach
// the same encoder through different callers.
func difference(p, base timedProfile) []page.Part {
	own, total := p.functionTimes()
	baseOwn, baseTotal := base.functionTimes()
	title := fmt.Sprintf("Flame graph of %s, against %s", p.who, base.who)
	flame := chart.Flame(title, p.Flame, func(f *record.Frame, stage string) (class, note string) {
		u := use{stage, f.Name}
		more := total[u] - baseTotal[u]
		shade, _ := slices.BinarySearch(shades, math.Abs(more)/max(p.ns, base.ns))
		if more < 0 {
			shade = -shade
		}
		return fmt.Sprint("change", shade), fmt.Sprintf("%s a reply in %s, against %s", render.Duration(total[u]), stage, render.Duration(baseTotal[u]))
	})

	more := maps.Clone(own)
	for name, ns := range baseOwn {
		more[name] -= ns
	}
	widest := slices.SortedFunc(maps.Keys(more), func(a, b string) int {
		return cmp.Or(cmp.Compare(math.Abs(more[b]), math.Abs(more[a])), cmp.Compare(a, b))
	})
	t := render.Table{
		Title: "Functions that differ most", Keys: 1, Head: []string{"function", p.who.String(), base.who.String(), "difference"},
		Note: "Time a reply in the function itself. From one profile of each, so this is no test.",
	}
	for _, name := range widest[:min(len(widest), listedFunctions)] {
		t.Add(name, render.Duration(own[name]), render.Duration(baseOwn[name]), render.Signed(render.Duration(more[name])))
	}
	return []page.Part{
		page.Text{render.Heading(title), faint("A frame's colour compares its function's time within the stage. What only %s does is not drawn, but counts in the table.", base.who)},
		page.Key{{Class: "change3", Name: "more time"}, {Class: "change0", Name: "within " + smallPercent(shades[0]) + " of a reply"}, {Class: "change-3", Name: "less time"}},
		page.Flame{Chart: page.Chart{Drawing: flame}}, flameHint, page.Text{t},
	}
}
