package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A grid is a table with a figure for each contender in each cell.
type grid struct {
	render.Table
	// bySize lays out one shape on one path, with a row for each contender.
	// Otherwise each cell has a row.
	bySize bool
}

func newGrid(title, note string, bySize bool) *grid {
	head := []string{"path", "shape", "size"}
	if bySize {
		head = []string{""}
	}
	return &grid{render.Table{Title: title, Note: note, Head: head, Keys: len(head)}, bySize}
}

func (g *grid) put(c matrix.Cell, who string, f render.Field) {
	if g.bySize {
		g.Put([]string{who}, sizeName(c.Size), f)
	} else {
		g.Put([]string{string(c.Path), string(c.Shape), sizeName(c.Size)}, who, f)
	}
}

// underCodec ends a title. Outside subjects have no codec that is known.
func underCodec(codec string) string {
	if codec == matrix.OwnCodec {
		return ""
	}
	return " under " + codec
}

// rowTables lays out rows of one codec that are set against b. A table by size
// has room for each median beside its change.
func (r *report) rowTables(rows []advice.Row, b advice.Baseline, bySize bool) (typical, mean, cpu render.Table) {
	against := " against " + b.String()
	typicals := newGrid("Time a reply"+against, "The median and the paired change, with 95% intervals. "+doubtsNote, bySize)
	means := newGrid("Plain mean"+against, "Stalls included.", bySize)
	cpus := newGrid("CPU time"+against, "Garbage collection included.", bySize)
	for _, row := range rows {
		put := func(g *grid, e *stats.Estimate, d *advice.Difference) {
			f := judged(d)
			switch {
			case e == nil:
				return
			case d == nil:
				f.Text = estimate(e, render.Duration)
			case bySize:
				f.Text, f.Aside = render.Duration(e.Value), f.Text
			}
			g.put(row.Cell, r.labels[row.Contender], f)
		}
		put(typicals, row.Ns, row.Versus.Time)
		put(means, row.MeanNs, row.Versus.Mean)
		put(cpus, row.CPUNs, row.Versus.CPU)
	}
	return typicals.Table, means.Table, cpus.Table
}

func (r *report) allocationTable(rows []advice.Row) render.Table {
	g := newGrid("Bytes and allocations a reply", "", true)
	for _, row := range rows {
		if row.Bytes != nil && row.Allocs != nil {
			g.put(row.Cell, r.labels[row.Contender],
				render.Field{Text: render.Bytes(row.Bytes.Value), Aside: render.Count(row.Allocs.Value)})
		}
	}
	return g.Table
}

func (r *report) benchstatTable(codec string) render.Table {
	g := newGrid("As benchstat gives it", "The change in the median, and p from an unpaired U-test: only a cross-check.", false)
	for _, row := range r.Rows {
		if v := row.Versus; v.Time != nil && (row.Codec == codec || v.Baseline.Codec == codec && !advice.SharesCodec(row.Contender)) {
			g.put(row.Cell, r.labels[row.Contender], render.Field{Text: change(v.MedianDelta), Aside: fmt.Sprintf("p=%.3f", v.UnpairedP)})
		}
	}
	return g.Table
}

func overheadTable(overheads []advice.Overhead, bySize bool) render.Table {
	g := newGrid("What gate costs over unchecked", "The time added to a reply, and the paired change. "+doubtsNote, bySize)
	for _, o := range overheads {
		g.put(o.Cell, o.Codec, render.Field{Text: signedDuration(o.Ns), Aside: margin(o.Change)})
	}
	return g.Table
}

func fitTable(fits []advice.Fit, codec string) render.Table {
	t := render.Table{
		Title: "Fixed and per-byte cost", Keys: 2, Head: []string{"path", "shape"},
		Note: "A straight line through the measured sizes. One marked * misses some size by over 25%.",
	}
	for _, f := range fits {
		if f.Codec == codec {
			text := fmt.Sprintf("%s + %s/B", render.Duration(f.FixedNs), render.Duration(f.PerByteNs))
			if f.Misfit > 0.25 {
				text += "*"
			}
			t.Put([]string{string(f.Path), string(f.Shape)}, f.Strategy, render.Field{Text: text})
		}
	}
	return t
}

func (r *report) crossingTable() render.Table {
	t := render.Table{
		Title: "Where two strategies cross", Keys: 5,
		Note: "Interpolated between two measured sizes, at each of which the paired test shows a difference.",
		Head: []string{"path", "shape", "codec", "faster below", "faster above", "crossing"},
	}
	for _, c := range r.Crossings {
		t.Add(string(c.Path), string(c.Shape), c.Codec, c.Below, c.Above,
			fmt.Sprintf("about %s (%s to %s)", render.Terse(render.Bytes(float64(c.Size))), sizeName(c.From), sizeName(c.To)))
	}
	return t
}

func (r *report) sealTable() render.Table {
	t := render.Table{
		Title: "When sealing repays", Keys: 4,
		Note: "Reuses of one sealed result after which the time saved has paid for sealing it.",
		Head: []string{"path", "size", "contender", "against", "to seal", "saved a reply", "reuses"},
	}
	for _, p := range r.Seals {
		against, saved, reuses := p.Against.Strategy, render.Duration(p.SavedNs), render.Count(float64(p.Reuses))
		if p.Against == p.Contender {
			against = "unsealed"
		}
		if p.Reuses == 0 {
			saved, reuses = "none shown", "-"
		}
		t.Add(string(p.Path), sizeName(p.Size), p.Contender.String(), against, render.Duration(p.SealNs), saved, reuses)
	}
	return t
}

func median(samples []float64, format func(float64) string) string {
	if len(samples) == 0 {
		return "-"
	}
	return format(stats.Median(samples))
}

func (r *report) coldTable() render.Table {
	t := render.Table{
		Title: "Cold first reply", Keys: 2, Head: []string{"cell", "strategy"},
		Note: "The median first reply of a fresh process, before anything is compiled or pooled.",
	}
	for _, c := range r.run.Cold {
		t.Put([]string{cellName(c.Cell), c.Strategy}, c.Codec, render.Field{Text: median(c.Ns, render.Duration)})
	}
	return t
}

func (r *report) loadTables() (tables []render.Table) {
	title := func(l record.Load) string {
		return fmt.Sprintf("Under load: %s, %d in flight", cellName(l.Cell), l.Concurrency)
	}
	for _, loads := range groupBy(r.run.Loads, title) {
		t := render.Table{
			Title: title(loads[0]), Keys: 1,
			Note: "Medians over rounds. Latency is at the scheduled rate; behind is a 1KB reply's among 1MB ones.",
			Head: []string{"contender", "replies/s", "scheduled", "p50", "p99", "behind p50", "behind p99", "peak memory"},
		}
		for _, l := range loads {
			t.Add(l.String(), estimate(stats.Summarize(l.PerSecond), render.Count), render.Count(l.Rate)+"/s",
				median(l.P50Ns, render.Duration), median(l.P99Ns, render.Duration),
				median(l.BehindP50Ns, render.Duration), median(l.BehindP99Ns, render.Duration), median(l.PeakBytes, render.Bytes))
		}
		tables = append(tables, t)
	}
	return tables
}

func (r *report) stageTable() render.Table {
	t := render.Table{Title: "CPU time by stage", Keys: 1, Head: []string{"profile"}}
	for _, p := range r.run.Profiles {
		for _, stage := range record.Stages {
			t.Put([]string{profileOf(p, nil).String()}, stage, render.Field{Text: render.Percent(p.Stages[stage])})
		}
	}
	return t
}

func (r *report) sourceTable() render.Table {
	t := render.Table{
		Title: "What each strategy costs to maintain", Keys: 1, Head: []string{"strategy", "lines of code", "check sites"},
		Note: "Counted from the source when the program was built, without comments or tests.",
	}
	for _, s := range r.run.Sources {
		if !r.ofSubjects() {
			t.Add(s.Strategy, strconv.Itoa(s.Lines), strconv.Itoa(s.Sites))
		}
	}
	return t
}

// factTable has what is needed to repeat a run, beyond its origin and its command.
func (r *report) factTable() render.Table {
	run, t := r.run, render.Table{Title: "Settings and versions", Head: []string{"what", "value"}, Keys: 2}
	t.Add("Started", fmt.Sprintf("%s, for %s s", run.Started.UTC().Format("2006-01-02 15:04 UTC"), render.Count(run.Seconds)))
	t.Add("Plan", fmt.Sprintf("preset %q, seed %d, pinned to one CPU: %t", run.Preset, run.Seed, run.Machine.Pinned))
	if run.Traffic != nil {
		t.Add("Recorded traffic", run.Traffic.Digest)
	}
	for _, s := range run.Subjects {
		if len(s.Command) > 0 {
			t.Add(s.String(), fmt.Sprintf("%s %s: %s", s.Name, s.Version, render.Command(s.Command...)))
		}
	}
	for _, m := range []map[string]string{run.Settings, run.Modules} {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			t.Add(key, m[key])
		}
	}
	return t
}
