package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func (r *report) writeJSON(w io.Writer) error {
	warnings := []string{}
	for _, n := range r.notices(math.MaxInt) {
		warnings = append(warnings, n.Text)
	}
	return render.JSON(w, struct {
		Warnings []string `json:"warnings"`
		Headline headline `json:"headline"`
		Traffic  []string `json:"traffic,omitempty"`
		*advice.Advice
		Profiles []record.Profile `json:"profiles"`
		Run      *record.Run      `json:"run"`
	}{warnings, r.headline(r.Picks...), r.traffic(), r.Advice, append([]record.Profile{}, r.run.Profiles...), r.run})
}

const csvHead = "run,path,shape,size,codec,strategy,reference,concurrency,unit,rounds,median,low,high,baseline,delta,delta_low,delta_high,p,verdict"

// writeCSV writes a line for each figure of each contender.
func (r *report) writeCSV(w io.Writer) error {
	lines, provisional := [][]string{strings.Split(csvHead, ",")}, r.provisional() != nil
	if provisional {
		lines[0] = append(lines[0], "known_failures")
	}
	var row advice.Row
	var concurrency string
	add := func(unit record.Unit, e *stats.Estimate, d *advice.Difference) {
		if e == nil {
			return
		}
		comparison := make([]string, 6)
		if d != nil {
			comparison = []string{inert(row.Versus.Baseline), number(d.Delta), number(d.Low), number(d.High), number(d.Chance()), d.Finding()}
		}
		if provisional {
			comparison = append(comparison, inert(strings.Join(r.run.Subject(row.Contender.String()).Known, " ")))
		}
		lines = append(lines, slices.Concat([]string{
			inert(r.run.ID), inert(row.Path), inert(row.Shape), strconv.Itoa(int(row.Size)),
			inert(row.Codec), inert(row.Strategy), strconv.FormatBool(row.Reference), concurrency,
			string(unit), strconv.Itoa(row.Rounds), number(e.Value), number(e.Low), number(e.High),
		}, comparison))
	}
	for _, row = range r.Rows {
		add(record.NsPerOp, row.Ns, row.Versus.Time)
		add(record.CPUNsPerOp, row.CPUNs, row.Versus.CPU)
		add(record.BytesPerOp, row.Bytes, nil)
		add(record.AllocsPerOp, row.Allocs, nil)
		add(record.MeanNsPerOp, row.MeanNs, row.Versus.Mean)
		add(record.P50Ns, row.P50Ns, nil)
		add(record.P95Ns, row.P95Ns, nil)
		add(record.P99Ns, row.P99Ns, nil)
	}
	addSamples := func(unit record.Unit, samples []float64) {
		row.Rounds = len(samples)
		add(unit, stats.Summarize(samples), nil)
	}
	for _, c := range r.run.Cold {
		row = advice.Row{Cell: c.Cell, Contender: c.Contender, Reference: r.isReference(c.Contender)}
		addSamples("cold-ns", c.Ns)
	}
	for _, s := range r.run.Seals {
		row = advice.Row{Cell: s.Cell, Contender: s.Contender}
		addSamples("seal-ns", s.Ns)
	}
	for _, l := range r.run.Loads {
		row, concurrency = advice.Row{Cell: l.Cell, Contender: l.Contender, Reference: l.Reference}, fmt.Sprint(l.Concurrency)
		addSamples("replies/s", l.PerSecond)
		addSamples(record.P50Ns, l.P50Ns)
		addSamples(record.P99Ns, l.P99Ns)
		addSamples("behind-p50-ns", l.BehindP50Ns)
		addSamples("behind-p99-ns", l.BehindP99Ns)
		addSamples("peak-B", l.PeakBytes)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// number leaves an unbounded figure blank: a spreadsheet takes -Inf for a formula.
func number(v float64) string {
	if stats.Finite(v) == nil {
		return ""
	}
	return strconv.FormatFloat(v, 'g', 9, 64)
}

// In many countries a spreadsheet starts a new field at a semicolon too.
var formula = regexp.MustCompile(`(^|;)([ "]*[-+=@－＋＝＠])`)

// inert puts an apostrophe before whatever a spreadsheet would calculate.
func inert(name any) string { return formula.ReplaceAllString(render.Text(fmt.Sprint(name)), "$1'$2") }
