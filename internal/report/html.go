package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/page"
)

// The pickers that sections share. A pick in one holds for all.
var (
	codecPicker    = page.Picker{Axis: "codec", Label: "Codec"}
	baselinePicker = page.Picker{Axis: "baseline", Label: "Baseline"}
)

func (r *report) html() ([]byte, error) {
	made, err := json.Marshal(recipe{r.run.ID, r.opts})
	if err != nil {
		return nil, err
	}
	against := lists.Map(r.baselines(), r.against)
	sections := []page.Section{
		r.answerSection(), r.rankingSection(against), r.sizeSection(against), r.costSection(),
		r.loadSection(), r.suiteSection(), r.profileSection(), r.methodSection(),
	}
	return page.Page{
		Title:    "acp-bench report " + r.run.ID,
		Byline:   fmt.Sprintf("acp-bench run %s · %s · %s", r.run.ID, r.run.Started.UTC().Format("2 January 2006"), r.machine()),
		Question: "How should an ACP peer encode its responses?",
		Recipe:   string(made),
		Alerts:   r.notices(),
		Sections: lists.Filter(sections, func(s page.Section) bool { return len(s.Parts) > 0 }),
	}.HTML()
}

// baselines returns those that the picker offers, the report's own first.
func (r *report) baselines() []advice.Baseline {
	offered := lists.Filter(r.Results.Contenders, func(c matrix.Contender) bool { return c.Strategy != matrix.Floor })
	all := lists.Map(offered, func(c matrix.Contender) advice.Baseline { return advice.Baseline{Strategy: c.Strategy} })
	return lists.Unique(append([]advice.Baseline{r.Baseline}, all...), advice.Baseline.String)
}

// against returns the report with its rows set against another baseline.
func (r *report) against(b advice.Baseline) *report {
	if b == r.Baseline {
		return r
	}
	other, judged := *r, *r.Advice
	other.Advice, judged.Baseline, judged.Rows = &judged, b, r.Results.Against(b)
	return &other
}

// pickers returns a section's own, and then the shared ones that the run has a use for.
func (r *report) pickers(own ...page.Picker) []page.Picker {
	if r.Brief.Codec != matrix.OwnCodec {
		own = append(own, codecPicker)
	}
	return append(own, baselinePicker)
}

func (r *report) costSection() page.Section {
	return page.Section{ID: "costs", Title: "Costs",
		Parts: tableParts(r.overheadTable(), r.fitTable(r.Brief.Codec), r.crossingTable(), r.sealTable(), r.coldTable())}
}

func (r *report) loadSection() page.Section {
	return page.Section{ID: "load", Title: "Load", Parts: tableParts(r.loadTables()...)}
}

func (r *report) suiteSection() page.Section {
	notes := render.Blocks(r.suiteNotes())
	if len(notes) == 0 {
		notes = render.Doc{render.Say("This run holds no results of the suite.")}
	}
	return page.Section{
		ID: "suite", Title: "Correctness",
		Note:  "Every request must get exactly one valid reply, with its id unchanged, and the next request must still be answered.",
		Parts: append([]page.Part{page.Text(notes)}, tableParts(r.requiredTable(), r.guaranteeTable(), r.sourceTable())...),
	}
}

func (r *report) methodSection() page.Section {
	text := page.Text{
		render.Say("Each contender is a process of its own. A cell is one shape of reply, at one size, on one path. " +
			"Within a cell the contenders take turns in short bursts, in random order, " +
			"so that they all meet the same noise. A round is a fresh set of processes and gives one sample each. " +
			"Wall time is a round's median burst, which leaves out garbage collection; CPU time includes it."),
		render.Paragraph{Text: r.sampling()},
		render.Say("%s Intervals are for one comparison alone, so a tie's may exclude zero.", method),
		render.Heading("To cite and repeat"), render.Paragraph{Text: r.origin()}, render.Code(render.Command(r.run.Command...)),
	}
	return page.Section{ID: "method", Title: "Method",
		Parts: append([]page.Part{text}, tableParts(r.facts(), pairs("Module versions", r.run.Modules))...)}
}

// tableParts leaves out the empty tables, and folds the long ones.
func tableParts(tables ...render.Table) (parts []page.Part) {
	const mostRows = 20
	for _, t := range tables {
		if len(t.Rows) > mostRows {
			parts = append(parts, page.Text{t.Folded()})
		} else if len(t.Rows) > 0 {
			parts = append(parts, page.Text{t})
		}
	}
	return parts
}

func faint(format string, args ...any) render.Paragraph {
	return render.Paragraph{Text: fmt.Sprintf(format, args...), Tone: render.Faint}
}

// toFront moves the first element that matches to the front, which is where a
// page's choice has its default.
func toFront[T any](all []T, match func(T) bool) []T {
	i := slices.IndexFunc(all, match)
	if i < 0 {
		return all
	}
	return slices.Concat(all[i:i+1], all[:i], all[i+1:])
}

func (r *report) facts() render.Table {
	run := r.run
	t := pairs("Machine and settings", run.Settings)
	t.Add("Machine", r.machine())
	t.Add("Started", fmt.Sprintf("%s, for %s s", run.Started.UTC().Format("2006-01-02 15:04 UTC"), render.Count(run.Seconds)))
	t.Add("Plan", fmt.Sprintf("preset %s, %s, seed %d", cmp.Or(run.Preset, "none"), render.Plural(run.Rounds, "round"), run.Seed))
	t.Add("Pinned to one CPU", fmt.Sprint(run.Machine.Pinned))
	t.Add("Go", run.Go)
	if run.Shard != nil {
		t.Add("Shard", run.Shard.String())
	}
	if run.Traffic != nil {
		t.Add("Recorded traffic", run.Traffic.Digest)
	}
	for _, s := range lists.Filter(run.Subjects, func(s record.Subject) bool { return len(s.Command) > 0 }) {
		t.Add(s.String(), fmt.Sprintf("%s %s: %s", s.Name, s.Version, render.Command(s.Command...)))
	}
	return t
}

func pairs(title string, m map[string]string) render.Table {
	t := render.Table{Title: title, Head: []string{"what", "value"}, Keys: 2}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		t.Add(key, m[key])
	}
	return t
}
