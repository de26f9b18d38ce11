package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/chart"
)

var (
	//go:embed page/page.html
	pageSource string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageScript string
)

// Parsed on first use, since every subject is this program too.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"svg":     func(d chart.Drawing) template.HTML { return template.HTML(d.Inline()) },
		"percent": render.Percent,
	}).Parse(pageSource))
})

// A page is what the template lays out.
type page struct {
	Style      template.CSS
	Script     template.JS
	ScriptHash string

	ID, Date, Commit, Machine, Command, Method string
	Ranked                                     bool // some card has a ranking
	Warnings, Remarks                          []string
	Cards                                      []card

	Designs []design
	Codecs  []catalog.Codec

	Panels    []panel
	Baselines []string // the report's own first

	Costs, Loads       []render.Table
	Notes              []render.Paragraph
	Guarantees, Upkeep render.Table
	Cases, Mix         render.Table
	Profiles           []profileView
	Stages             []string
	Facts, Modules     render.Table
}

type design struct {
	catalog.Strategy
	Class string
}

// A card is a conclusion with the ranking behind it.
type card struct {
	conclusion
	Classes []string // of the winners
	Stake   string   // moved up from Details
	Chart   *chart.Drawing
	Table   render.Table
}

// A panel is what the picker shows for one path, shape and codec.
type panel struct {
	Path, Shape, Codec string
	Open               bool
	Time               *chart.Drawing
	Ratios             []*chart.Drawing // one a baseline, nil where it was not timed
	Tables             []render.Table
}

type profileView struct {
	record.Profile
	Title string
	Flame *chart.Drawing
	Top   render.Table
}

func (r *report) html() ([]byte, error) {
	// The hash has to be of the script as it ends up in the page.
	script := render.Lines(pageScript)
	hash := sha256.Sum256([]byte(script))
	p := page{
		Style: template.CSS(chart.CSS + pageCSS), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),

		ID: r.run.ID, Date: r.run.Started.UTC().Format("2 January 2006"), Commit: r.run.Commit.Short(), Machine: r.machine(),
		Command: render.Command(r.run.Command...), Method: method, Warnings: r.noticeTexts(), Remarks: r.remarks(),

		Designs: lists.Map(catalog.Builtin.Strategies, func(s catalog.Strategy) design { return design{s, r.class(s.Name)} }),
		Codecs:  catalog.Builtin.Codecs,
		Cards:   lists.Map(r.conclusions(), r.card),
		Costs:   withRows(r.overheadTable(), r.fitTable(r.leadingCodec()), r.crossingTable(), r.sealTable(), r.coldTable()),
		Loads:   r.loadTables(),
		Notes:   r.suiteNotes(), Guarantees: r.guaranteeTable(), Upkeep: r.sourceTable(), Cases: r.requiredTable(), Mix: r.mixTable(),

		Profiles: lists.Map(r.run.Profiles, viewProfile), Stages: record.Stages,
		Facts: r.facts(), Modules: pairs("Module versions", r.run.Modules),
	}
	p.Ranked = slices.ContainsFunc(p.Cards, func(c card) bool { return c.Chart != nil })
	baselines := r.baselines()
	p.Baselines, p.Panels = lists.Map(baselines, advice.Baseline.String), r.panels(baselines)

	var b strings.Builder
	err := pageTemplate().Execute(&b, p)
	return []byte(render.Lines(b.String())), err
}

func (r *report) card(c conclusion) card {
	if c.ranking == nil {
		return card{conclusion: c}
	}
	return card{
		conclusion: c,
		Classes:    lists.Keys(c.ranking.Winners(), func(w matrix.Contender) string { return r.class(w.Strategy) }),
		Chart:      new(r.rankingChart(c.ranking, 420)),
		Table:      r.rankingTable("The ranking in figures", c.ranking),
	}
}

// baselines returns those that the picker offers.
func (r *report) baselines() []advice.Baseline {
	offered := lists.Map(lists.Filter(r.Results.Contenders, advice.SharesCodec), func(c matrix.Contender) advice.Baseline { return advice.Baseline{Strategy: c.Strategy} })
	return lists.Unique(append([]advice.Baseline{r.Baseline}, offered...), advice.Baseline.String)
}

func (r *report) panels(baselines []advice.Baseline) []panel {
	against := map[string][][]advice.Row{} // by codec, and then by baseline
	for _, b := range baselines {
		rows := r.Results.Against(b)
		for _, codec := range r.codecs() {
			against[codec] = append(against[codec], r.Results.Under(codec, b, rows))
		}
	}
	var panels []panel
	for _, s := range lists.Keys(r.Rows, sweepOf) {
		inSweep := func(row advice.Row) bool { return sweepOf(row) == s }
		for _, codec := range r.codecs() {
			rows := lists.Filter(against[codec][0], inSweep)
			if rows == nil {
				continue
			}
			p := panel{
				Path: string(s.path), Shape: string(s.shape), Codec: codec,
				Time: r.timeChart("Time a reply", rows), Tables: r.panelTables(codec, rows),
			}
			for j, b := range baselines {
				p.Ratios = append(p.Ratios, r.ratioChart(b, lists.Filter(against[codec][j], inSweep)))
			}
			panels = append(panels, p)
		}
	}
	if codec := r.leadingCodec(); panels != nil {
		panels[max(0, slices.IndexFunc(panels, func(p panel) bool { return p.Codec == codec }))].Open = true
	}
	return panels
}

func (r *report) panelTables(codec string, rows []advice.Row) []render.Table {
	bySize := func(title, note string, has func(advice.Row) bool, show func(advice.Row) render.Field) render.Table {
		return pivot(title, note, []string{"contender"}, lists.Filter(rows, has), func(row advice.Row) (spot, render.Field) {
			return spot{[]string{columnName(row)}, sizeName(row.Size)}, show(row)
		})
	}
	fits := lists.Filter(r.Fits, func(f advice.Fit) bool {
		return sweep{f.Path, f.Shape} == sweepOf(rows[0]) && (f.Codec == codec || !advice.SharesCodec(f.Contender))
	})
	return withRows(
		bySize("Wall time", r.timeNote(), func(advice.Row) bool { return true }, timeField),
		bySize("CPU time", "Garbage collection included.", func(row advice.Row) bool { return row.CPUNs != nil }, cpuField),
		bySize("Allocations a reply", "", func(row advice.Row) bool { return row.Bytes != nil }, allocationField),
		pivot("Fixed and per-byte cost", fitNote, []string{"contender"}, fits, func(f advice.Fit) (spot, render.Field) {
			return spot{[]string{f.Strategy}, "time a reply"}, fitField(f)
		}),
	)
}

func viewProfile(p record.Profile) profileView {
	v := profileView{Profile: p, Title: profileName(p), Flame: flameChart(p)}
	v.Top = render.Table{Title: "Top functions", Keys: 1, Head: []string{"function", "in itself", "with callees"}}
	for _, f := range p.Top[:min(len(p.Top), 10)] {
		v.Top.Rows = append(v.Top.Rows, render.Fields(f.Name, render.Percent(f.Flat), render.Percent(f.Cum)))
	}
	v.Top.Note = fmt.Sprintf("Shares of %s.", render.Plural(p.Samples, "CPU sample"))
	if files := lists.Filter(slices.Sorted(maps.Values(p.Files)), func(f string) bool { return strings.HasSuffix(f, ".pprof") }); files != nil {
		v.Top.Note += " For go tool pprof: " + strings.Join(files, ", ")
	}
	return v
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

func withRows(tables ...render.Table) []render.Table {
	return lists.Filter(tables, func(t render.Table) bool { return len(t.Rows) > 0 })
}
