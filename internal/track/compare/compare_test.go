package compare

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
)

func store(t *testing.T, seed uint64, center float64, suite ...record.Finding) (string, record.Series) {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 0))
	series := record.Series{
		Contender: matrix.Contender{Strategy: "gate", Codec: "std"},
		Cell:      matrix.Cell{Path: matrix.Encode, Shape: matrix.File, Size: matrix.KB},
	}
	for range 10 {
		ns := center + float64(rng.IntN(30)) // whole numbers, so that some tie
		series.Samples = append(series.Samples, record.Sample{Iterations: 1, Values: map[record.Unit]float64{
			record.NsPerOp: ns, record.MBPerSec: 1024e3 / ns, record.CPUNsPerOp: ns + 40*rng.Float64(),
		}})
	}
	dir := t.TempDir()
	require.NoError(t, record.Write(dir, &record.Run{Series: []record.Series{series}, Suite: suite}, nil))
	return dir, series
}

func TestAgreesWithBenchstat(t *testing.T) {
	before, _ := store(t, 1, 1000)
	after, _ := store(t, 2, 1008)
	result, err := Files(before, after, nil, stats.DefaultThreshold)
	require.NoError(t, err)

	out, err := exec.CommandContext(t.Context(), "go", "tool", "benchstat", "-format", "csv", "-alpha", "1",
		filepath.Join(before, record.BenchFile), filepath.Join(after, record.BenchFile)).Output()
	require.NoError(t, err)
	reader := csv.NewReader(strings.NewReader(string(out)))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	require.NoError(t, err)

	seen := 0
	for i, row := range rows {
		if !strings.HasPrefix(row[0], "Respond/") {
			continue
		}
		c := result.Comparisons[seen]
		seen++
		assert.Equal(t, rows[i-1][1], c.Unit)
		for column, ours := range map[int]float64{1: c.Old, 3: c.New} {
			theirs, _ := strconv.ParseFloat(row[column], 64)
			assert.InEpsilon(t, theirs, ours, 1e-12)
		}
		assert.Equal(t, row[5:], []string{fmt.Sprintf("%+.2f%%", 100*c.Delta), fmt.Sprintf("p=%.3f n=10", c.P)})
	}
	assert.Equal(t, 3, seen)
}

func TestBenchstatReadsARunByStrategy(t *testing.T) {
	dir, _ := store(t, 1, 1000)
	out, err := exec.CommandContext(t.Context(), "go", "tool", "benchstat", "-col", "/strategy", filepath.Join(dir, record.BenchFile)).CombinedOutput()
	require.NoError(t, err)
	assert.Regexp(t, `│ +gate +│`, string(out))
	assert.NotContains(t, string(out), record.BenchFile+":", "it names the file only to complain of a line")
}

func TestFailedContenderIsNeverAPass(t *testing.T) {
	good, _ := store(t, 1, 1000)
	bad, _ := store(t, 1, 1000, record.Finding{Subject: "typed/std", Case: "result/nan", Status: record.Fail, Required: true})
	result, err := Files(good, bad, nil, stats.DefaultThreshold)
	require.NoError(t, err)
	assert.Contains(t, fault(result), "typed/std (case result/nan) failed")

	result, err = Files(bad, good, nil, stats.DefaultThreshold)
	require.NoError(t, err)
	assert.Equal(t, []string{"typed/std (case result/nan) failed in " + bad}, result.Failures)
}

func TestSlowerMachineIsSuspected(t *testing.T) {
	run := func(center, floor float64) string {
		_, gate := store(t, 1, center)
		_, reference := store(t, 2, floor)
		reference.Contender, reference.Reference = matrix.Contender{Strategy: matrix.Floor, Codec: matrix.NoCodec}, true
		dir := t.TempDir()
		require.NoError(t, record.Write(dir, &record.Run{Series: []record.Series{gate, reference}}, nil))
		return dir
	}
	for floor, warnings := range map[float64]int{1000: 0, 1500: 1} {
		result, err := Files(run(2000, 1000), run(3000, floor), nil, stats.DefaultThreshold)
		require.NoError(t, err)
		assert.NotEmpty(t, fault(result))
		assert.Len(t, result.Warnings, warnings)
	}
}

func fault(o *Outcome) string {
	_, reason := o.Status()
	return reason
}

func TestSamples(t *testing.T) {
	_, before := store(t, 1, 1000)
	_, after := store(t, 2, 1100)
	measures := Samples("A", before.Samples, after.Samples)
	require.Len(t, measures, 2)
	assert.Equal(t, []string{"sec/op", "cpu-sec/op"}, []string{measures[0].Unit, measures[1].Unit})
	assert.InDelta(t, 1115e-9, measures[0].Test.New[0], 16e-9)
}

func texts(t *testing.T, before, after string) *Outcome {
	t.Helper()
	path := filepath.Join(t.TempDir(), "old.txt")
	require.NoError(t, os.WriteFile(path, []byte(before), 0o666))
	result, err := Files(path, "-", strings.NewReader(after), stats.DefaultThreshold)
	require.NoError(t, err)
	return result
}

func TestMatching(t *testing.T) {
	// A word with a colon starts a package.
	log := func(names string) (text string) {
		for name := range strings.FieldsSeq(names) {
			if pkg, ok := strings.CutSuffix(name, ":"); ok {
				text += "pkg: " + pkg + "\n"
			} else {
				text += "Benchmark" + name + " 1 1 ns/op\n"
			}
		}
		return text
	}
	for _, test := range [][3]string{
		{"A-8 B-8", "A-4 C-4", "[A] [B] [C]"},
		{"N-10 N-20", "N-10-8 N-20-8", "[N-10 N-20] [] []"},
		{"N-10", "N-10-8", "[N-10] [] []"},
		{"A-512", "A-4", "[A] [] []"},
		{"x: A-8 y: N-1024", "x: A-8 y: N-4096", "[A] [N-1024] [N-4096]"},
		{"N-1024", "N-1024-8", "[N-1024] [] []"},
		{"A A-2 A-4", "A A-2", "[A A-2] [A-4] []"},
		{"x: A-8 y: A-8", "y: A-8 x: A-8", "[A (x) A (y)] [] []"},
		{"x: A-8 B-8", "x: B-8 y: A-8", "[B] [A (x)] [A (y)]"},
		{"x: A-8", "x/v2: A-8", "[A] [] []"},
		{"x: A-8", "A-8", "[A] [] []"},
	} {
		result := texts(t, log(test[0]), log(test[1]))
		var names []string
		for _, c := range result.Comparisons {
			names = append(names, c.Name)
		}
		assert.Equal(t, test[2], fmt.Sprint(names, result.OnlyOld, result.OnlyNew), test)
	}
}

func TestCustomUnits(t *testing.T) {
	result := texts(t, strings.Repeat("BenchmarkA 1 1 req/s 1 p99-ns 1 score 1 hits/op\n", 6),
		"Unit hits/op better=higher\n"+strings.Repeat("BenchmarkA 1 2 req/s 2 p99-ns 2 score 2 hits/op\n", 6))
	var got []stats.Verdict
	for _, c := range result.Comparisons {
		got = append(got, c.Verdict)
	}
	assert.Equal(t, []stats.Verdict{stats.Better, stats.Worse, stats.Unsure, stats.Better}, got)
	assert.True(t, result.Comparisons[2].Undecided)
}

func TestNamesStayText(t *testing.T) {
	result := texts(t, "BenchmarkA 1 1e30 ns/op", "BenchmarkA 1 1e-30 ns/op")
	result.Comparisons[0].Name = "a|b`<img>\x1b[2J" + strings.Repeat("x", 200)
	var text, markdown strings.Builder
	require.NoError(t, result.Write(&text, "text"))
	require.NoError(t, result.Write(&markdown, "markdown"))
	assert.Contains(t, markdown.String(), "| a\\|b\\`\\<img\\>\\\\x1b\\[2Jxxx")
	assert.NotContains(t, text.String(), "\x1b")
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for _, line := range lines[:len(lines)-1] { // the verdict is never wrapped
		assert.LessOrEqual(t, len([]rune(line)), 100, line)
	}
}
