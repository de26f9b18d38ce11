package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/page"
)

const listedFunctions = 10

// A timedProfile is a profile with the CPU time of a reply, which turns its
// shares into times.
type timedProfile struct {
	record.Profile
	who   matrix.Contender
	where string  // profiles with the same can be compared
	ns    float64 // 0 if not known
}

// timed takes the time from the run, whose rounds are paired, where that timed
// the same work. A profile has a time of its own, unless it is an old one.
func (r *report) timed(p record.Profile) timedProfile {
	cell, who, err := matrix.ParseName(p.Name)
	if err != nil {
		return timedProfile{p, matrix.Contender{Strategy: p.Name, Codec: matrix.OwnCodec}, "unknown work", p.CPUNs}
	}
	t := timedProfile{p, who, cellName(cell), p.CPUNs}
	if p.Files["mutex"] != "" {
		t.where += ", under load"
	} else if i := slices.IndexFunc(r.Rows, func(row advice.Row) bool { return row.Cell == cell && row.Contender == who && row.CPUNs != nil }); i >= 0 {
		t.ns = r.Rows[i].CPUNs.Value
	}
	return t
}

func (p timedProfile) hasFlame() bool { return p.Flame != nil && p.Flame.Samples > 0 }

func (r *report) profileSection() page.Section {
	if len(r.run.Profiles) == 0 {
		return page.Section{}
	}
	cells := page.Choice{Axis: "cell"}
	for _, alike := range lists.Group(lists.Map(r.run.Profiles, r.timed), func(p timedProfile) string { return p.where }) {
		slices.SortStableFunc(alike, func(a, b timedProfile) int { return advice.CompareContenders(a.who, b.who) })
		profiles := page.Choice{Axis: "profile", Views: lists.Map(alike, func(p timedProfile) page.View { return r.profileView(p, alike) })}
		for i := range profiles.Views {
			profiles.Views[i].Packed = cells.Views != nil
		}
		cells.Views = append(cells.Views, page.View{Value: alike[0].where, Parts: []page.Part{stageBars(alike, profiles.Axis), profiles}})
	}
	return page.Section{
		ID: "profiles", Title: "Profiles", Search: true,
		Note:    "Where the CPU time of a reply goes. A bar's length is its time; choose one for its flame graph.",
		Pickers: []page.Picker{{Axis: cells.Axis, Label: "Reply"}, {Axis: "flame", Label: "Flame graph"}, baselinePicker},
		Parts:   []page.Part{page.Key(lists.Map(record.Stages, func(s string) page.Swatch { return page.Swatch{Class: "stage-" + s, Name: s} })), cells},
	}
}

// stageBars draws shares alone if some time is not known, lest a length mislead.
func stageBars(alike []timedProfile, axis string) page.Stacks {
	times := lists.Map(alike, func(p timedProfile) float64 { return p.ns })
	bars, toScale := page.Stacks{Axis: axis, Title: "CPU time a reply: " + alike[0].where}, slices.Min(times) > 0
	if !toScale {
		bars.Title = "Shares of CPU time, not to scale: " + alike[0].where
	}
	for _, p := range alike {
		bar, label := page.Stack{Value: p.who.String(), Length: 1}, render.Percent
		if toScale {
			bar.Total, bar.Length = render.Duration(p.ns), p.ns/slices.Max(times)
			label = func(share float64) string { return render.Duration(share * p.ns) }
		}
		for _, stage := range record.Stages {
			if share := p.Stages[stage]; share > 0 {
				bar.Slices = append(bar.Slices, page.Slice{Class: "stage-" + stage, Label: stage + " " + label(share), Share: share})
			}
		}
		bars.Stacks = append(bars.Stacks, bar)
	}
	return bars
}

var flameHint = page.In("hint", page.Text{faint(
	"Choose a frame to zoom in, and the top one to zoom out. Keys: arrows move, Enter zooms in, Escape zooms out, / searches, n goes to the next match.")})

func (r *report) profileView(p timedProfile, alike []timedProfile) page.View {
	view := page.View{Value: p.who.String(), Title: profileName(p.Profile)}
	if !p.hasFlame() {
		view.Parts = tableParts(topTable(p.Profile))
		return view
	}
	heading := render.Heading(fmt.Sprintf("Flame graph of %s", p.who))
	flames := page.Choice{Axis: "flame", Views: []page.View{{Value: "stages", Label: "by stage", Parts: []page.Part{
		page.Text{heading, faint("Callers are above callees, and width is time.")},
		page.Flame{Chart: page.Chart{Drawing: *flameChart(p.Profile)}}, flameHint, page.Text{topTable(p.Profile)},
	}}}}
	if baselines := r.differences(p, alike); baselines.Views != nil {
		flames.Views = append(flames.Views, page.View{Value: "difference", Label: "difference from a baseline", Packed: true, Parts: []page.Part{baselines}})
	}
	view.Parts = []page.Part{flames}
	return view
}

func topTable(p record.Profile) render.Table {
	t := render.Table{Title: "Top functions", Keys: 1, Head: []string{"function", "in itself", "with callees"}}
	for _, f := range p.Top[:min(len(p.Top), listedFunctions)] {
		t.Add(f.Name, render.Percent(f.Flat), render.Percent(f.Cum))
	}
	t.Note = fmt.Sprintf("Shares of %s.", render.Plural(p.Samples, "CPU sample"))
	if files := lists.Filter(slices.Sorted(maps.Values(p.Files)), func(f string) bool { return strings.HasSuffix(f, ".pprof") }); files != nil {
		t.Note += " For go tool pprof: " + strings.Join(files, ", ")
	}
	return t
}
