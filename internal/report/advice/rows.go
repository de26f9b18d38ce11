package advice

import (
	"cmp"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// A Row is one contender in one cell. Its figures are medians over rounds, and
// are nil for a unit that was not measured.
type Row struct {
	matrix.Cell
	matrix.Contender
	Reference bool            `json:"reference"`
	Rounds    int             `json:"rounds"`
	Ns        *stats.Estimate `json:"ns"`
	CPUNs     *stats.Estimate `json:"cpu_ns,omitempty"`
	MeanNs    *stats.Estimate `json:"mean_ns,omitempty"`
	P50Ns     *stats.Estimate `json:"p50_ns,omitempty"`
	P95Ns     *stats.Estimate `json:"p95_ns,omitempty"`
	P99Ns     *stats.Estimate `json:"p99_ns,omitempty"`
	Bytes     *stats.Estimate `json:"bytes,omitempty"`
	Allocs    *stats.Estimate `json:"allocs,omitempty"`
	// Versus is zero for the baseline itself, and where the baseline was not timed.
	Versus Comparison `json:"versus,omitzero"`
}

// A Comparison sets a row against its baseline.
type Comparison struct {
	Baseline matrix.Contender `json:"baseline"`
	Time     *Difference      `json:"time"`
	CPU      *Difference      `json:"cpu,omitempty"`
	Mean     *Difference      `json:"mean,omitempty"`
	// The cross-check, as benchstat prints it: the change in the median, and
	// the p-value of an unpaired test, uncorrected. Only [Advice.Rows] have it.
	MedianDelta float64 `json:"median_delta"`
	UnpairedP   float64 `json:"unpaired_p"`
}

// add indexes a series, and makes its row.
func (r *Timings) add(s record.Series) {
	key := entry{s.Cell, s.Contender}
	time := func(unit record.Unit) *stats.Estimate {
		times := positive(s.Values(unit))
		r.clocks[clock{key, unit}] = times
		return stats.Summarize(times)
	}
	r.rows = append(r.rows, Row{
		Cell: s.Cell, Contender: s.Contender, Reference: s.Reference, Rounds: len(s.Samples),
		Ns: time(record.NsPerOp), CPUNs: time(record.CPUNsPerOp), MeanNs: time(record.MeanNsPerOp),
		P50Ns: time(record.P50Ns), P95Ns: time(record.P95Ns), P99Ns: time(record.P99Ns),
		Bytes: stats.Summarize(s.Values(record.BytesPerOp)), Allocs: stats.Summarize(s.Values(record.AllocsPerOp)),
	})
	r.ranked[key] = !s.Reference
	r.Cells, r.Contenders = addOnce(r.Cells, s.Cell), addOnce(r.Contenders, s.Contender)
}

// judgeCells judges the rivals in every cell before any option is looked at, so
// that their verdicts depend on the run alone. For each clock, the tests against
// the default baseline are one family and the rest another.
func (r *Timings) judgeCells() {
	for _, unit := range []record.Unit{record.NsPerOp, record.CPUNsPerOp, record.MeanNsPerOp} {
		tests := family{Timings: r}
		for i, b := range r.Baselines {
			for _, row := range r.rows {
				tests.change(row.Cell, unit, row.Contender, r.BaselineUnder(b, row.Codec))
			}
			if i == 0 {
				tests.judge()
			}
		}
		tests.judge()
	}
}

// Against returns every row, compared with b. Given a codec, it returns only
// that codec's rows and those that share none, all against one contender.
func (r *Timings) Against(b Baseline, codec string) []Row {
	rows := []Row{}
	tests := family{Timings: r}
	defer tests.judge()
	for _, row := range r.rows {
		under := cmp.Or(codec, row.Codec)
		if row.Codec != under && SharesCodec(row.Contender) {
			continue
		}
		base := r.BaselineUnder(b, under)
		change := func(unit record.Unit) *Difference { return tests.change(row.Cell, unit, row.Contender, base) }
		if d := change(record.NsPerOp); d != nil {
			row.Versus = Comparison{Baseline: base, Time: d, CPU: change(record.CPUNsPerOp), Mean: change(record.MeanNsPerOp)}
		}
		rows = append(rows, row)
	}
	return rows
}

// crossChecked adds benchstat's figures to rows.
func (r *Timings) crossChecked(rows []Row) []Row {
	for i, row := range rows {
		if row.Versus.Time != nil {
			check := stats.Unpaired(r.wall(row.Cell, row.Versus.Baseline), r.wall(row.Cell, row.Contender), stats.Confidence)
			rows[i].Versus.MedianDelta, rows[i].Versus.UnpairedP = check.Delta, check.P
		}
	}
	return rows
}

// Added is the time that a strategy adds to a reply in one cell.
type Added struct {
	matrix.Cell
	Strategy string      `json:"strategy"`
	Ns       float64     `json:"added_ns"`
	Unit     record.Unit `json:"unit"`

	Over   matrix.Contender `json:"-"`
	OverNs float64          `json:"-"`
	Change *Difference      `json:"-"` // nil for the baseline over itself
}

// added scales the median time of over by c's paired change, so that the three
// figures agree wherever they are shown together. A median of differences would
// not, on a machine whose speed changed during the run.
func (r *Timings) added(cell matrix.Cell, unit record.Unit, c, over matrix.Contender) Added {
	a := Added{cell, c.Strategy, 0, unit, over, stats.Median(r.times(cell, over, unit)), r.change(cell, unit, c, over)}
	if a.Change != nil {
		a.Ns = a.Change.Delta * a.OverNs
	}
	return a
}

// bySize is over no check, or over the baseline where that was not timed. A path
// that is ranked by plain means is given in them, lest a stall read as a saving.
func (a *Advice) bySize() []Added {
	units := map[matrix.Path]record.Unit{}
	for _, p := range a.Picks {
		units[p.Path] = p.Unit
	}
	all := []Added{}
	for _, row := range a.rows {
		if row.Codec != a.Codec || row.Reference {
			continue
		}
		over := unchecked(a.Codec)
		if a.wall(row.Cell, over) == nil {
			over = a.Base()
		}
		added := a.added(row.Cell, cmp.Or(units[row.Path], record.NsPerOp), row.Contender, over)
		if added.Change != nil || row.Contender == over {
			all = append(all, added)
		}
	}
	return all
}

// An Overhead is what gate adds to a reply that is not checked at all.
type Overhead struct {
	matrix.Cell
	Codec  string         `json:"codec"`
	Ns     float64        `json:"ns"`
	Added  stats.Estimate `json:"added_ns"` // Ns with its interval
	Change *Difference    `json:"change"`
}

func (r *Timings) overheads() []Overhead {
	all := []Overhead{}
	for _, row := range r.rows {
		if row.Strategy != "gate" {
			continue
		}
		if a := r.added(row.Cell, record.NsPerOp, row.Contender, unchecked(row.Codec)); a.Change != nil {
			interval := stats.Estimate{Value: a.Ns, Low: a.Change.Low * a.OverNs, High: a.Change.High * a.OverNs}
			all = append(all, Overhead{row.Cell, row.Codec, a.Ns, interval, a.Change})
		}
	}
	return all
}
