package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// text ends with the conclusion, since the end is what a terminal shows.
func (r *report) text(color bool) []byte {
	t := &terminal{color: color}
	t.paragraph("", fmt.Sprintf("acp-bench run %s, commit %s, %s", r.run.ID, r.commit(), plural(r.run.Rounds, "round")), bold)
	t.paragraph("", r.machine()+", "+r.run.Go, "")
	r.textWarnings(t)

	if notes := r.suiteNotes(); notes != nil {
		t.heading("Correctness suite")
		for _, n := range notes {
			t.paragraph(n.Label+"  ", n.Text, n.Tone)
			if n.Detail != "" {
				t.paragraph("      ", n.Detail, "")
			}
		}
	}
	t.table(r.guaranteeTable(false))

	if comparisons := r.benchstatTables(); comparisons != nil {
		t.heading("Time a reply, against " + r.Baseline.String())
		t.paragraph("", "As benchstat gives them: the median, its 95% interval, its change, and p from an unpaired U-test. "+
			"That p is only a cross-check. The verdict is the paired test's: ~ is a tie, and ? marks a change that it cannot confirm.", faint)
		for _, tb := range comparisons {
			t.table(tb)
		}
	}
	for _, tb := range slices.Concat(
		[]table{r.overheadTable(), r.coldTable()}, r.loadTables(),
		[]table{r.stageTable(), r.fitTable(r.leadingCodec()), r.crossingTable(), r.sealTable()},
	) {
		t.table(tb)
	}

	t.heading("Conclusion")
	t.paragraph("", method, faint)
	for _, remark := range r.remarks() {
		t.paragraph("", remark, "")
	}
	r.textWarnings(t)
	for _, c := range r.conclusions() {
		t.heading(c.Situation + ": " + c.Choice)
		for _, line := range slices.Concat(c.Margins, []string{c.Limits}, c.Cautions, c.Details) {
			if line != "" {
				t.paragraph("  - ", line, "")
			}
		}
		if c.Command != "" {
			t.paragraph("    ", c.Command, "")
		}
	}
	return []byte(t.String())
}

func (r *report) textWarnings(t *terminal) {
	for _, warning := range r.run.Warnings {
		t.paragraph("WARNING  ", warning, bad)
	}
}

// benchstatTables gives a table for each codec, and one for outside subjects.
func (r *report) benchstatTables() []table {
	rows := only(r.Rows, func(row advice.Row) bool {
		return !row.Reference || row.Codec == matrix.OwnCodec || row.Strategy == r.Baseline.Strategy
	})
	slices.SortStableFunc(rows, func(a, b advice.Row) int { return advice.CompareContenders(a.Contender, b.Contender) })
	var tables []table
	for _, rows := range groups(rows, func(row advice.Row) string { return row.Codec }) {
		t := table{Title: "codec " + rows[0].Codec, Keys: 1, Head: []string{""}}
		if rows[0].Codec == matrix.OwnCodec {
			t.Title = "outside subjects"
			if i := slices.IndexFunc(rows, func(row advice.Row) bool { return row.Versus != nil }); i >= 0 {
				t.Title += ", against " + rows[i].Versus.Baseline.String()
			}
		}
		cells := only(r.Results.Cells, func(c matrix.Cell) bool {
			return slices.ContainsFunc(rows, func(row advice.Row) bool { return row.Cell == c })
		})
		legend, body := fields(""), each(cells, func(c matrix.Cell) []field { return fields("  " + sizeName(c.Size)) })
		for _, column := range groups(rows, func(row advice.Row) string { return row.Strategy }) {
			name := columnName(column[0])
			if column[0].Codec == matrix.OwnCodec && !column[0].Reference {
				name = r.entrant(column[0].Contender)
			}
			label, figures := benchstatColumn(cells, column)
			t.Head, legend = append(t.Head, name), append(legend, label)
			for i, f := range figures {
				body[i] = append(body[i], f)
			}
		}
		t.Rows = append(t.Rows, legend)
		for i, c := range cells {
			if i == 0 || c.Path != cells[i-1].Path || c.Shape != cells[i-1].Shape {
				t.Rows = append(t.Rows, fields(fmt.Sprintf("%s on %s", c.Shape, c.Path)))
			}
			t.Rows = append(t.Rows, body[i])
		}
		tables = append(tables, t)
	}
	return tables
}

// benchstatColumn gives one contender's field for each cell, and a label for
// their parts, all aligned.
func benchstatColumn(cells []matrix.Cell, rows []advice.Row) (label field, figures []field) {
	lines := make([]field, 1+len(cells))
	parts := slices.Repeat([][4]string{{"-"}}, len(lines))
	parts[0][0] = "median"
	for _, row := range rows {
		i := 1 + slices.Index(cells, row.Cell)
		parts[i] = [4]string{duration(row.Ns.Value), spread(row.Ns)}
		if v := row.Versus; v != nil {
			parts[0][2], parts[0][3] = "delta", "p"
			// A leading zero would cost the default run its last column.
			parts[i][2], parts[i][3] = "~", strings.TrimPrefix(fmt.Sprintf("%.3f", v.UnpairedP), "0")[:4]
			switch {
			case v.Time.Verdict.Decided() && v.MedianDelta*v.Time.Delta > 0:
				parts[i][2], lines[i].Tone = change(v.MedianDelta), toneOf(v.Time)
			case v.Time.Verdict != advice.Tie:
				parts[i][2] = signed(count(float64(int(math.Round(100*v.MedianDelta))))) + "%?" // an int has no -0
			}
		}
	}
	for j := range parts[0] {
		width := slices.Max(each(parts, func(p [4]string) int { return columns(p[j]) }))
		for i := 0; width > 0 && i < len(lines); i++ {
			lines[i].Text += fmt.Sprintf("%*s", width+min(j, 1), parts[i][j])
		}
	}
	lines[0].Tone = faint
	return lines[0], lines[1:]
}
