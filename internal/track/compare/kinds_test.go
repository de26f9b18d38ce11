package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func outcome(r *Outcome) string {
	var rows []string
	for _, c := range r.Comparisons {
		rows = append(rows, fmt.Sprint(c.Name, " ", c.Verdict, " n=", c.N))
	}
	return fmt.Sprint(rows, r.OnlyOld, r.OnlyNew)
}

func TestSections(t *testing.T) {
	results := func(n, ns int) (text string) {
		for i := range n {
			text += fmt.Sprintf("BenchmarkPut-4 100 %d ns/op\n", ns+i)
		}
		return text
	}
	goTest := func(n, ns int) string { return "goos: linux\n" + results(n, ns) + "PASS\n" }
	loop := func(header string, ns int) (text string) {
		for i := range 6 {
			text += fmt.Sprintf(header, i) + goTest(1, ns+i)
		}
		return text
	}
	const ram, tape, both = "to: ram\n", "to: tape\n", "[Put (to: ram) worse n=6 Put (to: tape) same n=6] [] []"
	for name, test := range map[string]struct{ before, after, want, warning string }{
		"one run":       {ram + results(6, 1000) + tape + results(6, 9000), ram + results(6, 1500) + tape + results(6, 9000), both, ""},
		"several runs":  {ram + goTest(6, 1000) + tape + goTest(6, 9000), tape + goTest(6, 9000) + ram + goTest(6, 1500), both, ""},
		"taking turns":  {strings.Repeat(ram+goTest(3, 1000)+tape+goTest(3, 9000), 2), ram + goTest(6, 1500) + tape + goTest(6, 9000), both, ""},
		"alike":         {ram + goTest(6, 1000) + tape + goTest(6, 1000), ram + goTest(6, 1500) + tape + goTest(6, 1000), both, ""},
		"one gone":      {ram + goTest(6, 1000) + tape + goTest(6, 9000), ram + goTest(6, 1500), "[Put worse n=6] [Put (to: tape)] []", ""},
		"unset":         {ram + results(6, 1000) + "to:\n" + results(6, 9000), results(6, 9000), "[Put same n=6] [Put (to: ram)] []", ""},
		"whole file":    {ram + goTest(6, 1000), tape + goTest(6, 1500), "[Put worse n=6] [] []", "the to differs: ram in"},
		"numbered runs": {loop("run: %d\n", 1000), loop("run: %d\n", 1500), "[Put worse n=6] [] []", `different "run:" lines are pooled`},
		"dated runs": {
			"date: 1\n" + goTest(5, 1000) + "date: 2\n" + goTest(5, 1000), "date: 3\n" + goTest(5, 1500) + "date: 4\n" + goTest(5, 1500),
			"[Put worse n=10] [] []", `different "date:" lines are pooled`,
		},
		"the program's output": {
			strings.Repeat("goos: linux\n"+results(3, 1000)+"closed: true\nPASS\n", 2), goTest(6, 1500), "[Put worse n=6] [] []", "",
		},
	} {
		result := texts(t, test.before, test.after)
		assert.Equal(t, test.want, outcome(result), name)
		assert.Contains(t, strings.Join(result.Warnings, "\n"), test.warning, name)
		assert.Equal(t, test.warning == "", result.Warnings == nil, name)
	}
}

func TestWaveringCounts(t *testing.T) {
	log := func(counts string) (text string) {
		for _, digit := range counts {
			text += fmt.Sprintf("BenchmarkA 100 %c allocs/op\n", digit)
		}
		return text
	}
	for pair, want := range map[[2]string]stats.Verdict{
		{"3334333333", "4444434444"}: stats.Unsure,
		{"3333333333", "4444434444"}: stats.Unsure,
		{"4444434444", "3334333333"}: stats.Unsure,
		{"3333333333", "4444444444"}: stats.Worse,
		{"3334333333", "4444454444"}: stats.Worse,
		{"0", "1"}:                   stats.Worse,
	} {
		result := texts(t, log(pair[0]), log(pair[1]))
		assert.Equal(t, want, result.Comparisons[0].Verdict, pair)
		assert.Equal(t, want == stats.Unsure, strings.Contains(fmt.Sprint(result.legend()), "wavers"), pair)
	}
}

func stored(t *testing.T, run record.Run, ns float64, paths ...matrix.Path) string {
	t.Helper()
	_, series := store(t, 1, ns)
	series.Contender, series.Provisional = matrix.Contender{Strategy: "sdk-2", Codec: matrix.OwnCodec}, run.Subjects != nil
	for _, sample := range series.Samples {
		delete(sample.Values, record.MBPerSec)
		delete(sample.Values, record.CPUNsPerOp)
	}
	for _, series.Cell.Path = range paths {
		run.Series = append(run.Series, series)
	}
	dir := t.TempDir()
	require.NoError(t, record.Write(dir, &run, nil))
	return dir
}

func TestAChangeOfMethodIsNoVerdict(t *testing.T) {
	fresh := record.Method{Fresh: true}
	before := stored(t, record.Run{Method: fresh}, 1000, matrix.Encode, matrix.Stdio)
	for want, method := range map[string]record.Method{
		"[worse worse]":   {Fresh: true, ClockStepNs: 40},
		"[unsure unsure]": {},
		"[worse unsure]":  {Fresh: true, OneCPU: true},
		"[unsure worse]":  {Fresh: true, Repeated: []matrix.Cell{{Path: matrix.Encode, Shape: matrix.File, Size: matrix.KB}}},
	} {
		result, err := Files(before, stored(t, record.Run{Method: method}, 1500, matrix.Encode, matrix.Stdio), nil, stats.DefaultThreshold)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint([]stats.Verdict{result.Comparisons[0].Verdict, result.Comparisons[1].Verdict}))
		assert.Equal(t, want != "[worse worse]", strings.Contains(fmt.Sprint(result.Warnings), "the method differs"), want)
	}
}

func TestARunsMeanIsTheSecondReadingOfItsTime(t *testing.T) {
	withMean := func(factor float64) string {
		_, series := store(t, 1, 1000)
		for _, sample := range series.Samples {
			sample.Values[record.MeanNsPerOp] = factor * sample.Values[record.NsPerOp]
		}
		dir := t.TempDir()
		require.NoError(t, record.Write(dir, &record.Run{Series: []record.Series{series}}, nil))
		return dir
	}
	result, err := Files(withMean(1), withMean(7), nil, stats.DefaultThreshold)
	require.NoError(t, err)
	require.Len(t, result.Comparisons, 3)
	assert.Equal(t, stats.Worse, result.Comparisons[0].Verdict)
	assert.InDelta(t, 6, result.Comparisons[0].Delta, 1e-3)

	without, _ := store(t, 1, 1000)
	result, err = Files(without, withMean(7), nil, stats.DefaultThreshold)
	require.NoError(t, err)
	assert.Equal(t, stats.Same, result.Comparisons[0].Verdict)
	assert.Empty(t, result.OnlyNew)
}

func TestProvisionalRunsAreJudged(t *testing.T) {
	run := record.Run{
		Subjects: []record.Subject{{Contender: matrix.Contender{Strategy: "sdk-2", Codec: matrix.OwnCodec}, Provisional: true, Known: []string{"result/nan"}}},
		Suite:    []record.Finding{{Subject: "sdk-2", Transport: "stdio", Case: "result/nan", Status: record.Fail, Required: true}},
	}
	before, after := stored(t, record.Run{}, 1000, matrix.Stdio), stored(t, run, 1500, matrix.Stdio)
	result, err := Files(before, after, nil, stats.DefaultThreshold)
	require.NoError(t, err)
	assert.Empty(t, result.Failures)
	assert.Contains(t, fault(result), "strategy=sdk-2 is worse")
	assert.Equal(t, []string{"sdk-2 in " + after + " is known to fail result/nan"}, result.Provisional)
}
