package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

var cellKeys = []string{"path", "shape", "size"}

func cellKey(c matrix.Cell) []string {
	return []string{string(c.Path), string(c.Shape), sizeName(c.Size)}
}

// codecs returns at least one name.
func (r *report) codecs() []string {
	if codecs := r.Results.Codecs(); codecs != nil {
		return codecs
	}
	return []string{matrix.OwnCodec}
}

// under returns the rows of one codec, with the floor and the outside subjects.
func (r *report) under(codec string) []advice.Row { return r.Results.Under(codec, r.Baseline, r.Rows) }

// underCodec ends a title. Outside subjects have no codec that is known.
func underCodec(codec string) string {
	if codec == matrix.OwnCodec {
		return ""
	}
	return " under " + codec
}

func columnName(row advice.Row) string {
	if row.Reference && row.Outside() {
		return row.Strategy + " (reference)"
	}
	return row.Strategy
}

func timeField(row advice.Row) render.Field {
	f := render.Field{Text: timeAndSpread(row.Ns)}
	return compared(f, row, func(c *advice.Comparison) *advice.Difference { return c.Time })
}

func cpuField(row advice.Row) render.Field {
	f := render.Field{Text: timeAndSpread(*row.CPUNs)}
	return compared(f, row, func(c *advice.Comparison) *advice.Difference { return c.CPU })
}

func compared(f render.Field, row advice.Row, pick func(*advice.Comparison) *advice.Difference) render.Field {
	if row.Versus != nil && pick(row.Versus) != nil {
		if f.Aside = judged(pick(row.Versus)); !row.Reference {
			f.Tone = toneOf(pick(row.Versus))
		}
	}
	return f
}

func allocationField(row advice.Row) render.Field {
	f := render.Field{Text: render.Bytes(row.Bytes.Value)}
	if row.Allocs != nil {
		f.Aside = render.Plural(int(row.Allocs.Value+0.5), "allocation")
	}
	return f
}

func (r *report) timeNote() string {
	return fmt.Sprintf("Medians, and the paired change against %s, each with its 95%% interval. "+
		"A median's includes the machine's drift between rounds, which pairing cancels.", r.Baseline)
}

func (r *report) rankingTable(title string, ranking *advice.Ranking) render.Table {
	t := render.Table{
		Title: title, Keys: 1, Head: []string{"contender", "mean time a reply", "CPU", "the leader against it"},
		Note: fmt.Sprintf("On the %s path, over the mix.", ranking.Path),
	}
	for _, s := range ranking.Standings {
		row := render.Fields(r.entrant(s.Contender), timeAndSpread(s.Ns), "-", "-")
		if s.CPUNs != nil {
			row[2].Text = render.Duration(s.CPUNs.Value)
		}
		if s.Lead != nil {
			row[3].Text = judged(s.Lead)
		}
		if s.Wins() {
			row[0].Tone = render.Bold
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (r *report) mixTable() render.Table {
	var shares []advice.Share
	for _, a := range r.Answers {
		if a.Ranking != nil && !slices.Contains(shares, a.Ranking.Shares[0]) {
			shares = append(shares, a.Ranking.Shares...)
		}
	}
	return pivot("Share of replies in each cell", "", cellKeys, shares, func(s advice.Share) (spot, render.Field) {
		return spot{cellKey(s.Cell), "share"}, render.Field{Text: smallPercent(s.Share)}
	})
}

func (r *report) overheadTable() render.Table {
	return pivot("What gate costs over unchecked",
		"The time added to each reply, with its 95% interval, and the paired change. ~ is a tie, and ? is too noisy to tell.",
		cellKeys, r.Overheads, func(o advice.Overhead) (spot, render.Field) {
			f := render.Field{Text: render.Signed(render.Duration(o.Ns)), Aside: margin(o.Change) + doubt(o.Change)}
			if o.Added.Bounded() {
				f.Text += " ±" + render.Duration(max(o.Added.High-o.Ns, o.Ns-o.Added.Low))
			}
			if !o.Change.Verdict.Decided() {
				f.Tone = render.Faint
			}
			return spot{cellKey(o.Cell), o.Codec}, f
		})
}

// roughFit is the error beyond which a straight line describes a cost badly.
const roughFit = 0.25

const fitNote = "A straight line through the measured sizes. One marked * misses some size by over 25%."

func fitField(f advice.Fit) render.Field {
	text := fmt.Sprintf("%s + %s/B", render.Duration(f.FixedNs), render.Duration(f.PerByteNs))
	if f.Misfit > roughFit {
		text += "*"
	}
	return render.Field{Text: text}
}

// fitTable leaves out the paths whose fixed cost is mostly the transport's,
// unless an answer rests on one.
func (r *report) fitTable(codec string) render.Table {
	fits := lists.Filter(r.Fits, func(f advice.Fit) bool {
		return f.Codec == codec && slices.ContainsFunc(r.Answers, func(a advice.Answer) bool { return a.Ranking != nil && a.Ranking.Path == f.Path })
	})
	return pivot("Fixed and per-byte cost"+underCodec(codec), fitNote, cellKeys[:2], fits, func(f advice.Fit) (spot, render.Field) {
		return spot{[]string{string(f.Path), string(f.Shape)}, f.Strategy}, fitField(f)
	})
}

func (r *report) crossingTable() render.Table {
	t := render.Table{
		Title: "Where two strategies cross", Keys: 5,
		Note: "Interpolated between two measured sizes, at each of which the paired test shows a difference.",
		Head: []string{"path", "shape", "codec", "faster below", "faster above", "crossing"},
	}
	for _, c := range r.Crossings {
		t.Rows = append(t.Rows, append(render.Fields(string(c.Path), string(c.Shape), c.Codec, c.Below, c.Above),
			render.Field{Text: "about " + render.Terse(render.Bytes(float64(c.Size))), Aside: sizeName(c.From) + " to " + sizeName(c.To)}))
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
		t.Rows = append(t.Rows, render.Fields(string(p.Path), sizeName(p.Size), p.Contender.String(), against, render.Duration(p.SealNs), saved, reuses))
	}
	return t
}

func median(samples []float64, format func(float64) string) string {
	if e := stats.Summarize(samples); e != nil {
		return format(e.Value)
	}
	return "-"
}

func (r *report) coldTable() render.Table {
	cold := slices.SortedStableFunc(slices.Values(r.run.Cold), func(a, b record.Cold) int {
		return advice.CompareContenders(a.Contender, b.Contender)
	})
	return pivot("Cold first reply", "The median first reply of a fresh process, before anything is compiled or pooled.",
		[]string{"cell", "strategy"}, cold, func(c record.Cold) (spot, render.Field) {
			return spot{[]string{cellName(c.Cell), c.Strategy}, c.Codec}, render.Field{Text: median(c.Ns, render.Duration)}
		})
}

func (r *report) loadTables() []render.Table {
	type setting struct {
		cell        matrix.Cell
		concurrency int
	}
	return lists.Map(lists.Group(r.run.Loads, func(l record.Load) setting { return setting{l.Cell, l.Concurrency} }), func(loads []record.Load) render.Table {
		t := render.Table{
			Title: fmt.Sprintf("Under load: %s, %d in flight", cellName(loads[0].Cell), loads[0].Concurrency), Keys: 1,
			Note: "Medians over rounds. Latency is at the scheduled rate; behind is a 1KB reply's among 1MB ones.",
			Head: []string{"contender", "replies/s", "scheduled", "p50", "p99", "behind p50", "behind p99", "peak memory"},
		}
		slices.SortStableFunc(loads, func(a, b record.Load) int { return advice.CompareContenders(a.Contender, b.Contender) })
		for _, l := range loads {
			name, perSecond := r.entrant(l.Contender), "-"
			if l.Reference {
				name = l.String() + " (reference)"
			}
			if e := stats.Summarize(l.PerSecond); e != nil {
				perSecond = render.Count(e.Value) + " " + spread(*e)
			}
			t.Rows = append(t.Rows, render.Fields(name, perSecond, render.Count(l.Rate)+"/s", median(l.P50Ns, render.Duration), median(l.P99Ns, render.Duration),
				median(l.BehindP50Ns, render.Duration), median(l.BehindP99Ns, render.Duration), median(l.PeakBytes, render.Bytes)))
		}
		return t
	})
}

func profileName(p record.Profile) string {
	if cell, c, err := matrix.ParseName(p.Name); err == nil {
		return fmt.Sprintf("%s, %s", c, cellName(cell))
	}
	return p.Name
}

func (r *report) stageTable() render.Table {
	t := render.Table{Title: "CPU time by stage", Keys: 1, Head: slices.Concat([]string{"profile"}, record.Stages)}
	for _, p := range r.run.Profiles {
		shares := lists.Map(record.Stages, func(stage string) string { return render.Percent(p.Stages[stage]) })
		t.Rows = append(t.Rows, render.Fields(slices.Concat([]string{profileName(p)}, shares)...))
	}
	return t
}

func (r *report) sourceTable() render.Table {
	t := render.Table{
		Title: "What each strategy costs to maintain", Keys: 1, Head: []string{"strategy", "lines of code", "check sites"},
		Note: "Counted from the source when the program was built, without comments or tests.",
	}
	if r.Results.OnlySubjects {
		return t
	}
	for _, s := range r.run.Sources {
		t.Rows = append(t.Rows, render.Fields(s.Strategy, strconv.Itoa(s.Lines), strconv.Itoa(s.Sites)))
	}
	return t
}

func (r *report) machine() string {
	m := r.run.Machine
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(m.CPU, "unknown CPU"), render.Plural(m.Cores, "core"), m.OS, m.Arch)
}
