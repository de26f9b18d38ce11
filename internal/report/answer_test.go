package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/runtest"
)

// short returns the text on one line, having checked that it fits the screen.
func short(t *testing.T, run *record.Run, opts Options) string {
	t.Helper()
	text := rendered(t, "text", run, opts)
	assert.LessOrEqual(t, strings.Count(text, "\n"), screen, text)
	return strings.Join(strings.Fields(text), " ")
}

func headlineIn(t *testing.T, run *record.Run, opts Options) headline {
	t.Helper()
	var out struct{ Headline headline }
	require.NoError(t, json.Unmarshal([]byte(rendered(t, "json", run, opts)), &out))
	return out.Headline
}

func TestDefaultRunAnswersOnOneScreen(t *testing.T) {
	run := defaultRun()
	run.Machine.Steal = 0.25
	text, h := short(t, run, Options{}), headlineIn(t, run, Options{})
	assert.Equal(t, runtest.Under("std", "single"), h.Winners)
	assert.Equal(t, "With encoding/json, use single if your transport takes bytes (50% less time than gate), "+
		"typed if it encodes internally (28% less) and typed if it hands on values (65% less).", h.Text)
	assert.True(t, strings.HasSuffix(text, h.Text), "the answer is last")
	for _, want := range []string{
		"^WARNING Steal was high: the host took 25%", "add --details", `file \(source text`, `wrap \(marshalling`, "persite checks by",
		`types that encode themselves single \(-50% ±\S+ gate \(tie\) gate \(tie\) `, "plain structs single", "untyped values single", "raw JSON single",
		`round trip over stdio with gate, single saves 5\.\d% ±\S+ for file at 1KB \(2\.\d+µs of 3\d\.\dµs\) and 44% `,
		"depends on your mix: if it hands on values, persite beats typed",
		`faster codec cuts single's time by 77% \S+ \(acp-bench's own[^)]*\), 74% \S+ \(bytedance/sonic\) or 49% `,
	} {
		assert.Regexp(t, want, text)
	}
	assert.NotRegexp(t, "Not ranked|To time a|p=", text)
	assert.Contains(t, detailed(t, run), "p=0.002")
	assert.True(t, strings.HasPrefix(rendered(t, "markdown", defaultRun(), Options{}), "## Which strategy, with encoding/json?\n\n**"+h.Text))
}

func TestHeadlineFollowsTheReadersCodec(t *testing.T) {
	withoutStd := defaultRun()
	withoutStd.Series = lists.Filter(withoutStd.Series, func(s record.Series) bool { return s.Codec != "std" })
	assert.Regexp(t, "^With goccy/go-json, use single", headlineIn(t, withoutStd, Options{}).Text)
	assert.Regexp(t, "^With bytedance/sonic, use single", headlineIn(t, sampleRun(), Options{Baseline: "gate/sonic"}).Text)
	assert.Contains(t, short(t, sampleRun(), Options{Baseline: "gate/std", Codec: "sonic"}), "(85% less time than gate/std)")
}

func TestAnswerInWords(t *testing.T) {
	costs := func(rounds int, cells []matrix.Cell, perByte map[string]float64) *record.Run {
		run := runtest.Run(rounds, cells, runtest.Under("std", catalog.Builtin.Axes().Strategies...), func(cell matrix.Cell, c matrix.Contender) float64 {
			if ns := perByte[c.Strategy] * float64(cell.Size); cell.Path == matrix.Encode || ns == 0 {
				return ns
			}
			return 1e6
		})
		furnish(run, 0)
		return run
	}
	twofold := map[string]float64{"gate": 4, "typed": 2}
	lacking, wasteful, noisy := costs(10, twoCells, twofold), costs(10, twoCells, twofold), costs(10, twoCells[:1], twofold)
	lacking.Series = lacking.Series[:3]
	noisy.Series[1].Samples[0].Values[record.NsPerOp] *= 100
	for _, s := range lists.Filter(wasteful.Series, func(s record.Series) bool { return s.Strategy == "typed" }) {
		for _, sample := range s.Samples {
			sample.Values[record.CPUNsPerOp] *= 4
		}
	}
	repeating := costs(10, twoCells, twofold)
	repeating.Method.Repeated = twoCells[:1]
	for name, tt := range map[string]struct {
		run  *record.Run
		want []string
	}{
		"a winner": {costs(10, twoCells, twofold), []string{
			`use typed if your transport takes bytes \(50% less time than gate\)`, `typed 4\.\d+µs gate 4\.\d+µs 50% ±0\.\d% `,
			"from the path encode, without single", "--path wrap,memory", "For ordinary replies, no shape or size that was timed had another winner",
		}},
		"the baseline wins": {costs(10, twoCells, map[string]float64{"gate": 1, "typed": 2, "persite": 4}), []string{`use gate [^(]*\(50% less time than typed\)`}},
		"a tie": {costs(10, twoCells, map[string]float64{"gate": 4, "persite": 2.01, "typed": 2}), []string{
			`use persite [^(]*\(50% less time than gate; ties with typed, and is simpler\)`,
		}},
		"noise":          {noisy, []string{`\(2\d% less time than gate, but that may be noise\)`, `2\d% ±\d+% \(unsure\)`, "too noisy"}},
		"one round":      {costs(1, twoCells, twofold), []string{"Undecided, as one round allows no test", `% \(untested\)`}},
		"one contender":  {costs(10, twoCells, map[string]float64{"single": 1}), []string{"nothing else was ranked"}},
		"nobody":         {costs(10, twoCells, nil), []string{"Nothing can be ranked"}},
		"a missing cell": {lacking, []string{"use gate", "Not ranked, for lack of file at 1MB: typed/std. In the rest of the mix, typed/std takes 50% less"}},
		"garbage":        {wasteful, []string{`disagrees if it takes bytes: gate uses 50% ±\S+ less than typed`}},
		"repetition":     {repeating, []string{"^WARNING Too few distinct payloads for file at 1KB"}},
		"a slow transport": {costs(10, append(runtest.Cells(matrix.Stdio, []matrix.Shape{matrix.File}, matrix.KB), twoCells...), twofold), []string{
			`for file at 1KB \(\S+ of \S+\)\. That hardly matters`,
		}},
	} {
		text := short(t, tt.run, Options{})
		for _, want := range tt.want {
			assert.Regexp(t, want, text, name)
		}
		for phrase, only := range map[string]string{"too noisy": "noise", "ties with": "a tie", "disagrees": "garbage", "WARNING": "repetition", "hardly": "a slow transport"} {
			assert.Equal(t, name == only, strings.Contains(text, phrase), "%s: %s", name, phrase)
		}
	}
}

// A lead can have an interval that leaves out zero, and still fail once all the
// pairs are allowed for. The words and the table must then tell one story.
func TestWordsAgreeWithFigures(t *testing.T) {
	against := func(typed ...float64) string {
		run := runtest.Run(6, twoCells[:1], runtest.Under("std", "gate", "persite", "single", "typed"), plausible)
		for _, s := range run.Series {
			for round, sample := range s.Samples {
				sample.Values[record.NsPerOp] = map[string]float64{"gate": 1000, "persite": 1001, "single": 1002, "typed": typed[round%2]}[s.Strategy]
				delete(sample.Values, record.CPUNsPerOp)
			}
		}
		furnish(run, 0)
		return short(t, run, Options{})
	}
	assert.Regexp(t, `typed \S+ gate \S+ 17% ±1\d% \(unsure\).* bytes \(17% less time than gate, but that may be noise\)`, against(725, 950))
	assert.Regexp(t, `single \S+ gate \S+ -0\.\d% ±\S+ \(tie\).* bytes \(ties with gate, persite and typed, and is simpler\)`, against(935, 990))
}

func TestSubjectsAloneAreRankedAgainstTheFirst(t *testing.T) {
	run := subjectsRun([]string{"sites", "gate", "once"}, 12, 20, 10)
	h := headlineIn(t, run, Options{})
	assert.Equal(t, headline{"The fastest over stdio is once, which takes 7.4% less time than sites.", runtest.Under(matrix.OwnCodec, "once"), false}, h)
	assert.Regexp(t, `against sites .* stdio gate \S+ \+\S+ \(\+29\.\d%\)`, short(t, run, Options{}))
	for _, out := range []string{detailed(t, run), rendered(t, "markdown", run, Options{})} {
		assert.NotRegexp(t, `encoding/json|\bstd\b|sonic|codec|\btyped|under own`, out)
	}
	assert.Equal(t, "It is a tie over stdio between b and a: take the simplest.", headlineIn(t, subjectsRun([]string{"a", "b"}, 10.1, 10), Options{}).Text)
}

func TestKnownFailuresAreAtTheTop(t *testing.T) {
	run := subjectsRun([]string{"a", "b", "c"}, 20, 10, 30)
	for i := range run.Subjects[:2] {
		run.Subjects[i].Provisional, run.Subjects[i].Known = true, []string{"id/huge", "result/nan"}
		run.Suite = append(run.Suite, record.Finding{Subject: run.Subjects[i].String(), Transport: "stdio", Case: "id/huge", Status: record.Fail, Required: true})
	}
	h := headlineIn(t, run, Options{})
	assert.True(t, h.Provisional)
	assert.Equal(t, runtest.Under(matrix.OwnCodec, "b"), h.Winners)
	for _, format := range []string{"text", "markdown", "html", "json"} {
		before, _, found := strings.Cut(rendered(t, format, run, Options{}), "a and b failed 2 required cases, listed as known: id/huge and result/nan.")
		assert.True(t, found, format)
		assert.NotContains(t, before, "fastest over", format)
	}
	assert.Regexp(t, "^run,.*,known_failures\n.*,a,.*,id/huge result/nan\n.*,b,.*\n.*,c,.*,\n", rendered(t, "csv", run, Options{}))

	for i := range 300 {
		run.Subjects[0].Known = append(run.Subjects[0].Known, fmt.Sprint("result/case-", i))
	}
	assert.Contains(t, short(t, run, Options{}), "result/case-12 and 287 more")
	assert.Contains(t, detailed(t, run), "result/case-299")
}

func TestOwnShapesShowWhatEachStrategyCosts(t *testing.T) {
	own := func(shapes ...matrix.Shape) *record.Run {
		cells := slices.Concat(runtest.Cells(matrix.Encode, shapes, matrix.KB), runtest.Cells(matrix.Wrap, shapes, matrix.KB), runtest.Cells(matrix.Memory, shapes, matrix.KB))
		run := runtest.Run(10, cells, runtest.Under("mycodec", "gate", "mine", "typed", matrix.Unchecked), func(cell matrix.Cell, c matrix.Contender) float64 {
			if cell.Shape == "events" && c.Strategy == "typed" {
				return 4000
			}
			return map[string]float64{"gate": 2000, "mine": 1500, "typed": 1250, matrix.Unchecked: 1000}[c.Strategy]
		})
		furnish(run, 0)
		return run
	}
	text := short(t, own("events", "plain"), Options{})
	costs := func(shape, typed, mine string) string {
		return strings.NewReplacer("SHAPE", shape, "TIME", `[\d.]+[nµ]s`).Replace(`SHAPE unchecked TIME TIME TIME SHAPE gate (TIME \(\+(99|10[01])% ±\S+ ){3}` +
			`SHAPE typed (` + typed + `% ±\S+ ){3}SHAPE mine (` + mine + `% ±\S+ ){3}`)
	}
	assert.Regexp(t, "strategy takes bytes encodes internally hands on values "+
		costs("events", `TIME \(\+(29|30)\d`, `\* TIME \(\+(49|5[01])`)+costs("plain", `\* TIME \(\+2[456]`, `TIME \(\+(49|5[01])`), text)
	assert.Contains(t, text, "With mycodec, for events and plain, use mine if your transport takes bytes")
	assert.Contains(t, text, "typed beats mine by 17% for plain at 1KB")
	assert.Contains(t, short(t, own("events", "plain"), Options{Mix: advice.Mix{{Shape: "plain", Weight: 1}}}), "With mycodec, for plain, use typed")
	assert.Contains(t, short(t, own("events", matrix.File), Options{}), "With mycodec, use mine", "the answer is for a built-in shape too")
	for _, format := range formats {
		if out := rendered(t, format, own("events"), Options{}); format != "csv" {
			assert.Contains(t, out, "With mycodec, for events, use mine", format)
		}
	}

	var many []matrix.Shape
	for i := range 30 {
		many = append(many, matrix.Shape(fmt.Sprint("shape", i)))
	}
	assert.Contains(t, short(t, own(many...), Options{}), "your own shapes (in part)")
	assert.Contains(t, detailed(t, own(many...)), "shape29")
}

func TestGatesCostHasAnInterval(t *testing.T) {
	assert.Regexp(t, `encode +file +1KB +\+2\.4\dµs ±\d+ns \(\+99% ±\d\.\d%\)`, detailed(t, sampleRun()))
}
