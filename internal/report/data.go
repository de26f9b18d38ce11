package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func (r *report) json() ([]byte, error) {
	a, words := *r.Advice, r.answer(r.Brief)
	a.Outside, a.Rows, a.Overheads = notNull(a.Outside), notNull(a.Rows), notNull(a.Overheads)
	a.Fits, a.Crossings, a.Seals = notNull(a.Fits), notNull(a.Crossings), notNull(a.Seals)
	out, err := json.MarshalIndent(struct {
		Warnings    []string     `json:"warnings"`
		Headline    headline     `json:"headline"`
		Traffic     []string     `json:"traffic,omitempty"`
		Conclusions []conclusion `json:"conclusions"`
		advice.Advice
		Profiles []record.Profile `json:"profiles"`
		Run      *record.Run      `json:"run"`
	}{r.noticeTexts(), words.Headline, words.Traffic, r.conclusions(), a, notNull(r.run.Profiles), r.run}, "", "  ")
	return append(escapeControls(out), '\n'), err
}

// escapeControls spells out the ones that JSON allows bare and a terminal obeys.
// They can only be inside strings, whose values stay the same.
func escapeControls(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// notNull spares a reader of the JSON from testing each list before looping over it.
func notNull[T any](list []T) []T { return append([]T{}, list...) }

var csvHead = []string{
	"run", "path", "shape", "size", "codec", "strategy", "reference", "concurrency", "unit", "rounds", "median", "low", "high",
	"baseline", "delta", "delta_low", "delta_high", "p", "verdict",
}

// A figureLine is a line of the CSV: one figure of one contender.
type figureLine struct {
	cell        matrix.Cell
	who         matrix.Contender
	reference   bool
	concurrency int

	unit     record.Unit
	rounds   int
	value    *stats.Estimate
	baseline matrix.Contender
	change   *advice.Difference
}

func (r *report) figureLines() []figureLine {
	var lines []figureLine
	add := func(l figureLine, unit record.Unit, value *stats.Estimate, change *advice.Difference) {
		if l.unit, l.value, l.change = unit, value, change; value != nil {
			lines = append(lines, l)
		}
	}
	addSamples := func(l figureLine, unit record.Unit, samples []float64) {
		l.rounds = len(samples)
		add(l, unit, stats.Summarize(samples), nil)
	}
	for _, row := range r.Rows {
		var v advice.Comparison
		if row.Versus != nil {
			v = *row.Versus
		}
		l := figureLine{cell: row.Cell, who: row.Contender, reference: row.Reference, rounds: row.Rounds, baseline: v.Baseline}
		add(l, record.NsPerOp, &row.Ns, v.Time)
		add(l, record.CPUNsPerOp, row.CPUNs, v.CPU)
		add(l, record.BytesPerOp, row.Bytes, nil)
		add(l, record.AllocsPerOp, row.Allocs, nil)
	}
	isReference := func(c matrix.Contender) bool {
		return slices.ContainsFunc(r.Rows, func(row advice.Row) bool { return row.Reference && row.Contender == c })
	}
	for _, c := range r.run.Cold {
		addSamples(figureLine{cell: c.Cell, who: c.Contender, reference: isReference(c.Contender)}, "cold-ns", c.Ns)
	}
	for _, s := range r.run.Seals {
		addSamples(figureLine{cell: s.Cell, who: s.Contender}, "seal-ns", s.Ns)
	}
	for _, load := range r.run.Loads {
		l := figureLine{cell: load.Cell, who: load.Contender, reference: load.Reference, concurrency: load.Concurrency}
		addSamples(l, "replies/s", load.PerSecond)
		addSamples(l, "p50-ns", load.P50Ns)
		addSamples(l, "p99-ns", load.P99Ns)
		addSamples(l, "behind-p50-ns", load.BehindP50Ns)
		addSamples(l, "behind-p99-ns", load.BehindP99Ns)
		addSamples(l, "peak-B", load.PeakBytes)
	}
	return lines
}

func (r *report) csv() ([]byte, error) {
	records := [][]string{csvHead}
	provisional := r.provisional() != nil
	if provisional {
		records[0] = slices.Concat(csvHead, []string{"known_failures"})
	}
	for _, l := range r.figureLines() {
		concurrency, comparison := "", make([]string, 6)
		if l.concurrency > 0 {
			concurrency = strconv.Itoa(l.concurrency)
		}
		if d := l.change; d != nil {
			comparison = []string{inert(l.baseline.String()), number(d.Delta), number(d.Low), number(d.High), number(d.Chance()), d.Finding()}
		}
		if provisional {
			comparison = append(comparison, inert(strings.Join(r.run.Subject(l.who.String()).Known, " ")))
		}
		records = append(records, append([]string{
			inert(r.run.ID), inert(string(l.cell.Path)), inert(string(l.cell.Shape)), strconv.Itoa(int(l.cell.Size)),
			inert(l.who.Codec), inert(l.who.Strategy), strconv.FormatBool(l.reference), concurrency,
			string(l.unit), strconv.Itoa(l.rounds), number(l.value.Value), number(l.value.Low), number(l.value.High),
		}, comparison...))
	}
	var b bytes.Buffer
	err := csv.NewWriter(&b).WriteAll(records)
	return b.Bytes(), err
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
func inert(s string) string { return formula.ReplaceAllString(render.Text(s), "$1'$2") }
