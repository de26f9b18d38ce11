package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

const listedFunctions = 10

// A profile is one of a run's, with its name taken apart.
type profile struct {
	record.Profile
	who  matrix.Contender
	work string // profiles of the same work can be compared
}

// profileOf takes a reply's CPU time from the run, whose rounds are paired, where
// that timed the same work.
func profileOf(p record.Profile, rows []advice.Row) profile {
	cell, who, _ := matrix.ParseName(p.Name) // we wrote the name
	if p.Files["mutex"] != "" {
		return profile{p, who, cellName(cell) + ", under load"}
	}
	for _, row := range rows {
		if row.Cell == cell && row.Contender == who && row.CPUNs != nil {
			p.CPUNs = row.CPUNs.Value
		}
	}
	return profile{p, who, cellName(cell)}
}

func (p profile) String() string { return p.who.String() + ", " + p.work }

func hasSamples(root *record.Frame) bool { return root != nil && root.Samples > 0 }

// FlameSVG returns a profile's flame graph as an SVG file, or nil if the
// profile has no samples.
func FlameSVG(p record.Profile) []byte {
	if !hasSamples(p.Flame) {
		return nil
	}
	name := profileOf(p, nil).String()
	caption := fmt.Sprintf("Callers above callees; width is the share of %s.", render.Plural(p.Flame.Samples, "CPU sample"))
	return []byte(chart.File(name, caption, 1, chart.StageKey(), chart.Flame(name, p.Flame, chart.ByStage)))
}

func (r *report) profileSection() section {
	var all []profile
	for _, p := range r.run.Profiles {
		all = append(all, profileOf(p, r.Rows))
	}
	works := choice{Axis: "reply"}
	for _, alike := range groupBy(all, func(p profile) string { return p.work }) {
		slices.SortStableFunc(alike, func(a, b profile) int { return advice.CompareContenders(a.who, b.who) })
		profiles := choice{Axis: "profile"}
		for _, p := range alike {
			profiles.Views = append(profiles.Views, view{p.who.String(), p.String(), works.Views != nil, r.profileParts(p, alike)})
		}
		works.add(alike[0].work, stageBars(alike), profiles)
	}
	return section{
		ID: "profiles", Title: "Profiles", Search: true, Pickers: []string{"reply", "graph", "baseline"}, Parts: parts{works},
		Note: "Where the CPU time of a reply goes. A bar's length is its time; choose one for its flame graph.",
	}
}

// stageBars draws shares alone if some time is not known, lest a length mislead.
func stageBars(alike []profile) box {
	byTime := func(a, b profile) int { return cmp.Compare(a.CPUNs, b.CPUNs) }
	title, toScale := "CPU time a reply: ", slices.MinFunc(alike, byTime).CPUNs > 0
	if !toScale {
		title = "Shares of CPU time, not to scale: "
	}
	bars := parts{render.Heading(title + alike[0].work)}
	for _, p := range alike {
		bar, label := stack{Value: p.who.String(), Length: 1}, render.Percent
		if toScale {
			bar.Total, bar.Length = render.Duration(p.CPUNs), p.CPUNs/slices.MaxFunc(alike, byTime).CPUNs
			label = func(share float64) string { return render.Duration(share * p.CPUNs) }
		}
		for _, stage := range record.Stages {
			if share := p.Stages[stage]; share > 0 {
				bar.Slices = append(bar.Slices, slice{stage, label(share), share})
			}
		}
		bars = append(bars, bar)
	}
	return box{"stacks", bars}
}

func (r *report) profileParts(p profile, alike []profile) parts {
	files := strings.Join(slices.Sorted(maps.Values(p.Files)), ", ")
	top := render.Table{
		Title: "Top functions", Keys: 1, Head: []string{"function", "in itself", "with callees"},
		Note: fmt.Sprintf("Shares of %s. Files: %s", render.Plural(p.Samples, "CPU sample"), files),
	}
	for _, f := range p.Top[:min(len(p.Top), listedFunctions)] {
		top.Add(f.Name, render.Percent(f.Flat), render.Percent(f.Cum))
	}
	if !hasSamples(p.Flame) {
		return parts{top}
	}
	title, graphs := "Flame graph of "+p.who.String(), choice{Axis: "graph"}
	graphs.pack("stages", render.Heading(title), flame{chart.Flame(title, p.Flame, chart.ByStage)}, top)

	// A profile is set against those that differ from it in the strategy or in the
	// codec. One under the same codec goes by its strategy, as a baseline does.
	baselines := choice{Axis: "baseline"}
	for _, base := range alike {
		related := base.who.Codec == p.who.Codec || base.who.Strategy == p.who.Strategy || base.who.Outside() || p.who.Outside()
		if base.who == p.who || !related || !hasSamples(base.Flame) || min(base.CPUNs, p.CPUNs) <= 0 {
			continue
		}
		v := view{Value: beside(p.who, base.who), Parts: difference(p.side(), base.side(), byOwnTime, render.Duration)}
		if base.who == r.BaselineUnder(r.Baseline, p.who.Codec) {
			v.Value = r.Baseline.String()
			baselines.Views = slices.Insert(baselines.Views, 0, v)
		} else {
			baselines.Views = append(baselines.Views, v)
		}
	}
	if baselines.Views != nil {
		graphs.pack("difference", baselines)
	}
	return parts{graphs}
}

func (p profile) side() side {
	return side{p.who.String(), p.Flame, p.CPUNs / float64(p.Flame.Samples)}
}
