package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

// A FlamePair is two profiles of one program, before and after a change. The
// samples of both are in one unit, and for the same amount of work.
type FlamePair struct {
	Name       string
	Base, Head *record.Frame
	Format     func(samples float64) string
}

// DifferencePage returns an HTML file with a verdict, and then the flame graph of
// each pair's head, coloured by how it differs from its base.
func DifferencePage(title string, verdict render.Doc, pairs []FlamePair) ([]byte, error) {
	graphs := choice{Axis: "profile"}
	for _, p := range pairs {
		if hasSamples(p.Head) {
			content := difference(side{"the head", p.Head, 1}, side{"the base", cmp.Or(p.Base, new(record.Frame)), 1}, byStack, p.Format)
			graphs.Views = append(graphs.Views, view{Value: p.Name, Title: p.Name, Parts: content})
		}
	}
	return []byte(page{Title: title, Sections: []section{
		{ID: "verdict", Title: "Verdict", Parts: parts{verdict}},
		{ID: "profiles", Title: "Profiles", Search: true, Pickers: []string{graphs.Axis}, Parts: parts{graphs}},
	}}.html()), nil
}

// A side is one of two profiles to compare.
type side struct {
	name   string
	root   *record.Frame
	sample float64 // what one is worth
}

func (s side) total(f *record.Frame) float64 { return s.sample * float64(f.Samples) }

// self returns the cost of a frame without its callees.
func (s side) self(f *record.Frame) float64 {
	samples := f.Samples
	for _, child := range f.Callees() {
		samples -= child.Samples
	}
	return s.sample * float64(samples)
}

// own returns what each function takes in itself.
func (s side) own() map[string]float64 {
	costs := map[string]float64{}
	for queue := []*record.Frame{s.root}; len(queue) > 0; {
		f := queue[0]
		costs[f.Name] += s.self(f)
		queue = append(queue[1:], f.Callees()...)
	}
	return costs
}

// excesses are what each frame of a profile takes beyond its like in another.
type excesses map[*record.Frame]float64

// byStack matches frames that have the same callers, which suits two versions of one program.
func byStack(head, base side) excesses {
	more := excesses{}
	var visit func(f, like *record.Frame)
	visit = func(f, like *record.Frame) {
		more[f] = head.total(f) - base.total(like)
		for _, child := range f.Callees() {
			match := new(record.Frame)
			for _, other := range like.Callees() {
				if other.Name == child.Name {
					match = other
				}
			}
			visit(child, match)
		}
	}
	visit(head.root, base.root)
	return more
}

// byOwnTime suits two designs, which reach the same encoder through different
// callers. What a function gains or loses in itself is shared among its frames,
// and each frame has the sum of those below it.
func byOwnTime(head, base side) excesses {
	ours, theirs, more := head.own(), base.own(), excesses{}
	var visit func(f *record.Frame)
	visit = func(f *record.Frame) {
		if self := head.self(f); self > 0 {
			more[f] = self * (1 - theirs[f.Name]/ours[f.Name])
		}
		for _, child := range f.Callees() {
			visit(child)
			more[f] += more[child]
		}
	}
	visit(head.root)
	more[head.root] = head.total(head.root) - base.total(base.root) // with what only the base does
	return more
}

// shades are the shares of the costlier side at which a difference's colour
// deepens. The first is about the noise of a profile.
var shades = []float64{0.05, 0.15, 0.30}

// difference draws the head's flame graph, coloured by what match finds.
func difference(head, base side, match func(head, base side) excesses, format func(float64) string) parts {
	more, whole := match(head, base), max(head.total(head.root), base.total(base.root))
	title := fmt.Sprintf("Flame graph of %s, against %s", head.name, base.name)
	graph := chart.Flame(title, head.root, func(f *record.Frame, _ string) (class, note string) {
		shade, _ := slices.BinarySearch(shades, math.Abs(more[f])/whole)
		if more[f] < 0 {
			shade = -shade
		}
		note = fmt.Sprintf("%s, %s against %s", format(head.total(f)), render.Signed(format(more[f])), base.name)
		return fmt.Sprint("change", shade), note
	})

	key := parts{swatch{"change3", "costs more"}, swatch{"change0", "within 5% of the whole"}, swatch{"change-3", "costs less"}}
	return parts{
		render.Heading(title), faint("What only", base.name, "does is not drawn, but counts in the top frame and in the table."),
		box{"key", key}, flame{graph}, differenceTable(head, base, format),
	}
}

func differenceTable(head, base side, format func(float64) string) render.Table {
	ours, theirs, gains := head.own(), base.own(), head.own()
	for name, cost := range theirs {
		gains[name] -= cost
	}
	widest := slices.SortedFunc(maps.Keys(gains), func(a, b string) int {
		return cmp.Or(cmp.Compare(math.Abs(gains[b]), math.Abs(gains[a])), cmp.Compare(a, b))
	})
	t := render.Table{
		Title: "Functions that differ most", Keys: 1, Head: []string{"function", head.name, base.name, "difference"},
		Note: "In the function itself. From one profile of each, so this is no test.",
	}
	for _, name := range widest[:min(len(widest), listedFunctions)] {
		if gains[name] != 0 {
			t.Add(name, format(ours[name]), format(theirs[name]), render.Signed(format(gains[name])))
		}
	}
	return t
}
