package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/stats"
)

// These mirror the JSON, as a user's script would read it.
type (
	jsonChange struct {
		Delta, Low, High, P float64
		Verdict             string
	}
	jsonGap struct {
		matrix.Contender
		Against matrix.Contender
		Change  *jsonChange
	}
	jsonReport struct {
		Headline struct{ Text string }
		Brief    struct {
			Picks []struct {
				Situation advice.Situation
				Use       matrix.Contender
				Worth     jsonGap
				Standings []jsonGap
				Stakes    []struct {
					matrix.Cell
					Change jsonChange
				}
				Upsets []struct {
					Cell   matrix.Cell
					Rival  matrix.Contender
					Change jsonChange
				}
			}
		}
		BySize []struct {
			matrix.Cell
			Strategy string
			Ns       float64 `json:"added_ns"`
		} `json:"by_size"`
		Results []struct {
			matrix.Cell
			matrix.Contender
			Ns     stats.Estimate
			Versus *struct {
				Baseline matrix.Contender
				Time     jsonChange
			}
		}
		Overheads []struct {
			matrix.Cell
			Codec  string
			Ns     float64
			Change jsonChange
		} `json:"gate_overheads"`
	}
)

var verdicts = map[string]stats.Verdict{"faster": stats.Better, "slower": stats.Worse, "tie": stats.Same, "unsure": stats.Unsure}

func (c jsonChange) String() string {
	return margin(&advice.Difference{Change: stats.Change{Delta: c.Delta, Low: c.Low, High: c.High, N: 2}, Verdict: verdicts[c.Verdict]})
}

var markup = regexp.MustCompile(`<[^>]*>|\*\*|[|()]`)

// words reduces any format to what a reader sees, so that a table's row is its fields in order.
func words(text string) string {
	text = markup.ReplaceAllString(strings.ReplaceAll(text, `\`, ""), " ")
	return " " + strings.Join(strings.Fields(html.UnescapeString(text)), " ") + " "
}

// The run is a real one, since only noise puts verdicts on the border.
func TestEveryFormatHasTheSameFiguresAndVerdicts(t *testing.T) {
	t.Parallel()
	run := storedRun(t, "quick")
	var data jsonReport
	require.NoError(t, json.Unmarshal([]byte(rendered(t, "json", run, Options{})), &data))
	lines, err := csv.NewReader(strings.NewReader(rendered(t, "csv", run, Options{}))).ReadAll()
	require.NoError(t, err)
	_, files := saved(t, run)
	text, markdown, page := words(detailed(t, run)), words(files[MarkdownFile]), words(unpacked(t, files[HTMLFile]))
	short := words(rendered(t, "text", run, Options{}))
	shows := func(want string, formats ...string) {
		t.Helper()
		for i, format := range formats {
			assert.True(t, strings.Contains(format, words(want)), "format %d lacks %q", i, want)
		}
	}

	type entry struct {
		matrix.Cell
		matrix.Contender
	}
	inCSV := map[entry][]string{}
	for _, l := range lines[1:] {
		if size, _ := strconv.Atoi(l[3]); l[8] == "ns/op" {
			inCSV[entry{matrix.Cell{Path: matrix.Path(l[1]), Shape: matrix.Shape(l[2]), Size: matrix.Size(size)}, matrix.Contender{Codec: l[4], Strategy: l[5]}}] = l
		}
	}
	require.Len(t, inCSV, len(data.Results))
	changes := map[entry]jsonChange{}
	for _, row := range data.Results {
		l := inCSV[entry{row.Cell, row.Contender}]
		assert.Equal(t, number(row.Ns.Value), l[10])
		if row.Versus == nil {
			continue
		}
		d := row.Versus.Time
		changes[entry{row.Cell, row.Contender}] = d
		assert.Equal(t, []string{row.Versus.Baseline.String(), number(d.Delta), number(d.Low), number(d.High), number(d.P), d.Verdict}, l[13:19])
		shows(render.Duration(row.Ns.Value)+" "+d.String(), page)
		shows(d.String(), text, markdown)
	}

	opposite := map[string]string{"faster": "slower", "slower": "faster", "tie": "tie", "unsure": "unsure"}
	require.NotEmpty(t, data.Overheads)
	gateAdds := map[matrix.Cell]float64{}
	for _, o := range data.Overheads {
		d := changes[entry{o.Cell, matrix.Contender{Strategy: matrix.Unchecked, Codec: o.Codec}}]
		assert.Equal(t, []any{opposite[d.Verdict], d.P}, []any{o.Change.Verdict, o.Change.P}, o.Cell)
		assert.InDelta(t, 1, (1+d.Delta)*(1+o.Change.Delta), 1e-9)
		shows(o.Change.String(), text, markdown, page)
		if o.Codec == "std" {
			gateAdds[o.Cell] = o.Ns
		}
	}

	require.NotEmpty(t, data.BySize)
	for _, a := range data.BySize {
		shows(signedDuration(a.Ns), text, markdown)
		if a.Path == matrix.Encode && a.Shape == matrix.File {
			shows(signedDuration(a.Ns), short, page)
		}
		if a.Strategy == "gate" {
			assert.Equal(t, gateAdds[a.Cell], a.Ns)
		}
	}

	shows(data.Headline.Text, short, text, markdown)
	require.Len(t, data.Brief.Picks, 3)
	for _, p := range data.Brief.Picks {
		shows(fmt.Sprint(p.Use.Strategy, " ", p.Worth.Against.Strategy, " ", p.Worth.Change), short, text, markdown)
		for _, s := range p.Standings {
			if s.Contender == p.Use && s.Change != nil {
				assert.Equal(t, p.Worth.Change, s.Change)
			}
			if s.Change != nil {
				shows(s.Change.String(), text, markdown, page)
			}
		}
		for _, s := range p.Stakes {
			if p.Worth.Against.Strategy == "gate" {
				assert.Equal(t, changes[entry{s.Cell, p.Use}], s.Change)
			}
		}
		for _, u := range p.Upsets {
			shows(fmt.Sprint(u.Rival.Strategy, " beats ", p.Use.Strategy, " by"), text, markdown, page)
		}
	}
}

func TestVerdictInACellDoesNotDependOnTheBaseline(t *testing.T) {
	t.Parallel()
	run := storedRun(t, "quick")
	type pair struct {
		cell matrix.Cell
		a, b matrix.Contender
	}
	chances := map[pair]float64{}
	for _, baseline := range []string{"gate", "single", matrix.Unchecked} {
		for _, row := range reportOf(t, run, Options{Baseline: baseline}).Rows {
			if v := row.Versus; v.Time != nil {
				chances[pair{row.Cell, row.Contender, v.Baseline}] = v.Time.Chance()
				if p, ok := chances[pair{row.Cell, v.Baseline, row.Contender}]; ok {
					assert.Equal(t, p, v.Time.Chance(), row.Cell)
				}
			}
		}
	}
}
