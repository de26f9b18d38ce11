package compare

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/record"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// lines returns results of one benchmark, with each time repeated n times and a little apart.
func lines(name string, n int, times ...int) (text string) {
	for _, ns := range times {
		for i := range n {
			text += fmt.Sprintf("Benchmark%s 100 %d ns/op\n", name, ns+i)
		}
	}
	return text
}

func TestStatuses(t *testing.T) {
	usual := lines("A", 20, 1000)
	var many [2]string // too many for six samples to single one out
	for i := range 300 {
		name := fmt.Sprint("N", i)
		many[0] += lines(name, 6, 1000)
		many[1] += lines(name, 6, 1000+500*max(0, i-298))
	}
	for name, test := range map[string]struct {
		before, after string
		want          Status
		cleared       bool
	}{
		"the same":              {usual, usual, Passed, true},
		"faster":                {usual, lines("A", 20, 500), Passed, true},
		"only a failure":        {usual, "--- FAIL: BenchmarkA\nFAIL\n", Failed, false},
		"slower":                {usual, lines("A", 20, 1200), Failed, false},
		"one slow sample":       {lines("A", 1, 1000), lines("A", 1, 100000), Undecided, false},
		"one like sample":       {lines("A", 1, 1000), lines("A", 1, 1010), Passed, false},
		"one fast sample":       {lines("A", 1, 1000), lines("A", 1, 10), Passed, false},
		"three slow samples":    {lines("A", 3, 1000), lines("A", 3, 2000), Undecided, false},
		"one slower of many":    {many[0], many[1], Undecided, false},
		"noisy":                 {usual, lines("A", 10, 900, 1300), Passed, false},
		"twice as slow in 15%":  {usual, lines("A", 17, 1000) + lines("A", 3, 2000), Undecided, false},
		"one pause":             {usual, lines("A", 19, 1000) + lines("A", 1, 5000), Passed, false},
		"likewise, 200 samples": {strings.Repeat(usual, 10), strings.Repeat(lines("A", 17, 1000)+lines("A", 3, 2000), 10), Failed, false},
		"stalls on both sides":  {lines("A", 17, 1000) + lines("A", 3, 2000), lines("A", 17, 1000) + lines("A", 3, 2000), Passed, true},
	} {
		outcome := texts(t, test.before, test.after)
		status, _ := outcome.Status()
		assert.Equal(t, test.want, status, name)
		assert.Equal(t, test.cleared, strings.HasPrefix(outcome.conclusion(), "Cleared"), name)
		outcome.Strict = true
		status, _ = outcome.Status()
		assert.Equal(t, test.cleared, status == Passed, "%s, if strict", name)
	}
}

func TestNothingComparedNeedsAnExcuse(t *testing.T) {
	for name, test := range map[string]struct {
		Outcome
		want Status
	}{
		"no reason":                 {Outcome{OnlyNew: []string{"A"}}, NothingCompared},
		"an empty shard":            {Outcome{Excuse: "the shard was given no benchmark"}, Passed},
		"nothing reached":           {Outcome{NotReached: []string{"p"}}, Passed},
		"what was reached failed":   {Outcome{NotReached: []string{"p"}, leftOut: []string{"A"}}, NothingCompared},
		"what was reached has gone": {Outcome{NotReached: []string{"p"}, OnlyOld: []string{"A"}}, NothingCompared},
		"the head failed":           {Outcome{Excuse: "any", Failures: []string{"A"}}, Failed},
	} {
		status, _ := test.Status()
		assert.Equal(t, test.want, status, name)
	}
}

func TestWhatIsBetterIsNotSaidToBeWorse(t *testing.T) {
	o := texts(t, lines("A", 20, 1000), lines("A", 20, 500))
	o.Comparisons[0].Cleared = false // as in a gate that ran out of rounds
	assert.Equal(t, "Open at 5%: A is not yet cleared in sec/op. Only --strict fails on that.", o.conclusion())
}

func TestGolden(t *testing.T) {
	before := lines("Parse/<pre>", 10, 1000) + lines("Wait", 10, 5000) + lines("Print", 10, 800) + lines("Stall", 10, 1000) + lines("Gone", 10, 1)
	after := lines("Parse/<pre>", 10, 1500) + lines("Wait", 10, 9000) + lines("Print", 10, 400) + lines("Stall", 8, 1000) + lines("Stall", 2, 3000)
	for i := range 13 {
		same := lines(fmt.Sprint("Same", i), 10, 2000)
		before, after = before+same, after+same
	}
	o := texts(t, before, after)
	o.Old, o.New, o.NotReached = "main", "the working tree", []string{"example.com/m/far"}
	o.Comparisons[0].Causes = []Cause{
		{"m.scan", "scan.go", 41, 420e-9, true}, {"m.Parse", "parse.go", 7, 60e-9, false}, {"m.trim", "scan.go", 90, 9e-9, false},
	}
	o.Comparisons[1].Causes = []Cause{}
	o.LeaveOut("Open is not compared, since it failed in the base")
	latency := func(ns float64) []record.Sample {
		return slices.Repeat([]record.Sample{{Values: map[record.Unit]float64{"p50-ns": ns, "p99-ns": 4 * ns}}}, 3)
	}
	o.AddPercentiles("Wait", latency(5000), latency(9000))

	for _, format := range []string{"text", "markdown", "json"} {
		if format == "json" {
			o.Comparisons = o.Comparisons[:4]
		}
		var got strings.Builder
		require.NoError(t, o.Write(&got, format))
		path := filepath.Join("testdata", format+".golden")
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(got.String()), 0o666))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		if format == "json" { // the last digits of its figures depend on the processor
			assert.Equal(t, lastDigits.ReplaceAllString(string(want), "$1"), lastDigits.ReplaceAllString(got.String(), "$1"))
		} else {
			assert.Equal(t, string(want), got.String())
		}
	}
}

var lastDigits = regexp.MustCompile(`(\.\d{10})\d+`)
