package benchlog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	head  = "goos: linux\ngoarch: arm64\npkg: example.org/zip\ncpu: Test CPU\n"
	pack  = "BenchmarkPack/level=best/input=a-long-name-16    \t  250000\t      4821 ns/op\t 212.40 MB/s\t    4096 B/op\t      12 allocs/op\n"
	peek  = "BenchmarkPeek-16    \t1000000000\t         0.2513 ns/op\t       0 B/op\t       0 allocs/op\n"
	tail  = "PASS\nok  \texample.org/zip\t3.104s\n"
	clean = head + pack + pack + peek + peek + tail
)

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(strings.NewReader(text), "in")
	require.NoError(t, err)
	return log
}

func each(text string, edit func(i int, line string) string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = edit(i, line)
	}
	return strings.Join(lines, "\n") + "\n"
}

func prefixed(text, format string) string {
	return each(text, func(i int, line string) string { return strings.ReplaceAll(format, "NN", fmt.Sprint(10+i)) + line })
}

func pieces(text string, size int) (list []string) {
	for piece := range slices.Chunk([]byte(text), size) {
		list = append(list, string(piece))
	}
	return list
}

func wrapped(text string, width int) string {
	return each(strings.ReplaceAll(text, "\t", "    "), func(_ int, line string) string { return strings.Join(pieces(line, width), "\n") })
}

func filled(text string, width int) string {
	var b strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column += len(word) + 1; column > width {
			b.WriteString("\n")
			column = len(word)
		}
		b.WriteString(word + " ")
	}
	return b.String()
}

func events(text, indent string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", indent)
	for _, piece := range pieces(text, 37) {
		_ = encoder.Encode(map[string]string{"Action": "output", "Package": "example.org/zip", "Output": piece})
	}
	return b.String()
}

var prefixForms = map[string]string{
	"github":   "2031-04-05T06:07:NN.1234567Z ",
	"gh":       "bench (linux)\tRun go test\t2031-04-05T06:07:NN.1234567Z ",
	"gitlab":   "2031-04-05T06:07:NN.123456Z 01O ",
	"jenkins":  "[2031-04-05T06:07:NN.123Z] ",
	"clock":    "06:07:NN  ",
	"compose":  "\x1b[36mbench-1  | \x1b[0m",
	"buildkit": "#12 NN.31 ",
	"quoted":   "> > ",
	"indented": "    ",
	"syslog":   "Apr 05 06:07:NN host make[41]: ",
	"numbered": "    NN\t",
}

func TestSavedForms(t *testing.T) {
	logged := strings.ReplaceAll(clean, "-16    \t", "-16    \t2031/04/05 06:07:08 listening\n100\ncpu: 93%\nBenchmarkPeek: 5 retries\n")
	forms := map[string]string{
		"logged":      logged,
		"unended log": strings.ReplaceAll(clean, "-16    \t", "-16    \tloading..."),
		"log after":   strings.ReplaceAll(clean, "allocs/op\n", "allocs/op\n5 retries\npanic: recovered\n"),
		"verbose":     head + "BenchmarkPack\nBenchmarkPack/level=best/input=a-long-name\n    zip_test.go:9: hi\n" + pack + pack + "BenchmarkPeek\n" + peek + peek + tail,
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"script":      "Script started\n\x1b]0;me@host\a$ go test -bench .\r\r\n\x1b[?2004l" + strings.ReplaceAll(clean, "\n", "\r\r\n") + "$ exit\n",
		"colour":      strings.NewReplacer("Benchmark", "\x1b[1;32mBenchmark", " ns/op", "^[[0m ns/op").Replace(clean),
		"no-break":    strings.NewReplacer("\t", "\u00a0\u00a0", " ", "\u00a0").Replace(clean),
		"fenced":      "Benchmark results:\n```" + strings.TrimSpace(clean) + "```\nthanks",
		"one line":    strings.ReplaceAll(clean, "\n", " "),
		"table":       head + each(pack+pack+peek+peek, func(_ int, l string) string { return "| " + strings.ReplaceAll(l, "\t", " | ") + " |" }),
		"events":      events(clean, ""),
		"jq":          events(logged, "  "),
	}
	for name, prefix := range prefixForms {
		forms[name] = prefixed(clean, prefix)
		forms[name+", logged"] = prefixed(logged, prefix)
		forms[name+", events"] = prefixed(events(clean, ""), prefix)
		forms[name+", wrapped"] = prefixed(wrapped(clean, 72), prefix)
	}
	for width := 40; width < 135; width++ {
		forms[fmt.Sprint("wrapped at ", width)] = wrapped(clean, width)
		forms[fmt.Sprint("filled to ", width)] = head + filled(pack+pack+peek+peek, width)
	}

	want := read(t, clean).Benchmarks
	require.Len(t, want, 2)
	assert.Equal(t, Place{Package: "example.org/zip", OS: "linux", Arch: "arm64", CPU: "Test CPU"}, want[0].Place)
	assert.InEpsilonSlice(t, []float64{4821e-9, 4821e-9}, want[0].Samples["sec/op"], 1e-12)
	assert.Equal(t, []string{"sec/op", "B/s", "B/op", "allocs/op"}, want[0].Units)
	for name, text := range forms {
		log := read(t, text)
		for _, b := range log.Benchmarks {
			b.Job = ""
		}
		if !assert.ObjectsAreEqual(want, log.Benchmarks) || len(log.Warnings)+len(log.Failures) > 0 {
			got, _ := json.Marshal(log)
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestFailures(t *testing.T) {
	tests := map[string]string{
		head + peek + "BenchmarkPack-16 \t--- FAIL: BenchmarkPack-16\nFAIL\nexit status 1\nFAIL\texample.org/zip\t1.0s\n": "BenchmarkPack-16",
		head + peek + "BenchmarkPack-16 \tpanic: boom\n\ngoroutine 1\nexit status 2\nFAIL\texample.org/zip\t1.0s\n":       "BenchmarkPack-16 (panic: boom)",
		head + peek + "signal: killed\n":                       "example.org/zip (signal: killed)",
		head + peek + "FAIL\n":                                 "example.org/zip",
		clean + "FAIL\texample.org/tar [build failed]\nFAIL\n": "example.org/tar",
	}
	for text, want := range tests {
		assert.Equal(t, []string{want}, read(t, text).Failures)
		assert.Equal(t, []string{want}, read(t, events(text, "")).Failures)
		for name, prefix := range prefixForms {
			assert.Equal(t, []string{want}, read(t, prefixed(text, prefix)).Failures, name)
		}
	}
}

func TestCutAnywhereIsNeverMisread(t *testing.T) {
	whole := read(t, clean).Benchmarks[1]
	for cut := len("BenchmarkPe"); cut < len(peek); cut++ {
		log := read(t, head+pack+pack+peek[:cut])
		assert.NotEmpty(t, log.Warnings, "%q", peek[:cut])
		for _, b := range log.Benchmarks[1:] {
			for unit, samples := range b.Samples {
				assert.Subset(t, whole.Samples[unit], samples, "%q", peek[:cut])
			}
		}
	}
}

func TestNothingIsDroppedSilently(t *testing.T) {
	for _, line := range []string{
		"  100\t  12 ns/op", "BenchmarkX-16 100 1,200 ns/op", "BenchmarkX-16 100 NaN ns/op", "--- SKIP: BenchmarkX", `{"Action":"output","Outp`,
	} {
		assert.Len(t, read(t, clean+line+"\n").Warnings, 1, line)
	}
}

func TestInterleavedContainers(t *testing.T) {
	log := read(t, "a-1 | BenchmarkA-2 \tup\nb-1 | BenchmarkB-2 \tup\na-1 | 10 1 B/op\nb-1 | 10 2 B/op\n")
	require.Len(t, log.Benchmarks, 2)
	for _, b := range log.Benchmarks {
		assert.Equal(t, map[string][]float64{"A-2": {1}, "B-2": {2}}[b.Name], b.Samples["B/op"])
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(prefixed(events(clean, ""), prefixForms["gh"]))
	f.Fuzz(func(t *testing.T, text string) {
		if log, err := Read(strings.NewReader(text), "in"); err == nil {
			for _, b := range log.Benchmarks {
				assert.NotEmpty(t, b.Units)
			}
		}
	})
}

func TestNamesAreNeverAltered(t *testing.T) {
	for _, name := range []string{"Parse/<pre>", "Parse/<code>x</code>", "Quote/`a`", "Line/a<br>", "Re/^[[:alpha:]]|^[M]", "Html/&nbsp;&gt;", "Op/s`"} {
		line := "Benchmark" + name + "-4 \t 10\t 5 ns/op"
		for _, text := range []string{line, "```" + line + "```", "<pre>" + line + "</pre>", "no end" + line, events(line+"\n", "")} {
			log := read(t, text+"\n--- FAIL: Benchmark"+name+"\n")
			require.Len(t, log.Benchmarks, 1, text)
			assert.Equal(t, name+"-4", log.Benchmarks[0].Name)
			assert.Equal(t, []string{"sec/op"}, log.Benchmarks[0].Units)
			assert.Equal(t, []string{"Benchmark" + name}, log.Failures)
		}
	}
}

func TestZeroKeepsItsUnit(t *testing.T) {
	log := read(t, "BenchmarkX 1 0 ns/op\nBenchmarkX 1 2000000000 ns/op\n")
	assert.Equal(t, map[string][]float64{"sec/op": {0, 2}}, log.Benchmarks[0].Samples)
}
