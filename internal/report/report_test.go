package report

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
	"github.com/acp-bench/acp-bench/internal/stats"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	formats  = []string{"text", "markdown", "html", "csv", "json"}
	twoCells = runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File}, matrix.KB, matrix.MB)
)

func rendered(t *testing.T, format string, run *record.Run, opts Options) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, Write(&b, format, run, opts, false))
	return b.String()
}

func detailed(t *testing.T, run *record.Run) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, Write(&b, "text", run, Options{}, true))
	return b.String()
}

// saved returns the folder that Save fills, and its files by name.
func saved(t *testing.T, run *record.Run) (dir string, files map[string]string) {
	t.Helper()
	dir = t.TempDir()
	require.NoError(t, Save(dir, run, Options{}))
	return dir, filesIn(t, dir)
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		require.NoError(t, err)
		files[e.Name()] = string(data)
	}
	return files
}

var (
	// The last digits of a statistic depend on the platform's floating point.
	fineDigits = regexp.MustCompile(`(\.\d{4})\d+`)
	// These are the page's own files, copied in, what its compressor makes, and a digest of them.
	assets = regexp.MustCompile(`(?s)(<style>|<script type="module">|sha256-|data-packed="|<!-- acp-bench report).*?(</style>|</script>|">|-->)`)
)

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "%s; if the change is meant, run go test -update", path)
}

func TestGolden(t *testing.T) {
	_, files := saved(t, sampleRun())
	files["report.txt"] = detailed(t, sampleRun())
	files["flame.svg"] = string(FlameSVG(sampleRun().Profiles[0]))

	// The bulky formats show a smaller run.
	small := runtest.Run(6, twoCells, append(runtest.Under("std", "gate", "single", matrix.Unchecked), floor), plausible)
	furnish(small, 1)
	small.Loads = sampleRun().Loads
	files["report.html"] = rendered(t, "html", small, Options{})
	for _, format := range []string{"csv", "json"} {
		files["report."+format] = fineDigits.ReplaceAllString(rendered(t, format, small, Options{}), "$1")
	}
	for name, got := range files {
		golden(t, filepath.Join("testdata", name), assets.ReplaceAllString(got, "$1$2"))
	}
}

func TestAnswersFitOneScreen(t *testing.T) {
	troubled := defaultRun()
	troubled.Shard, troubled.Machine.Steal, troubled.Method.Repeated = &record.Shard{Index: 1, Count: 2}, 0.2, twoCells
	manyFailures := designsRun()
	for i := range 300 {
		manyFailures.Subjects[1].Known = append(manyFailures.Subjects[1].Known, fmt.Sprint("result/case-", i))
	}
	oneRound := defaultRun()
	for i, s := range oneRound.Series {
		oneRound.Series[i].Samples = s.Samples[:1]
	}
	noisy := runtest.Run(4, twoCells[:1], runtest.Under("std", "gate", "single"), plausible)
	for i, ns := range []float64{500, 2000, 700, 1400} {
		noisy.Series[0].Samples[i].Values[record.NsPerOp], noisy.Series[1].Samples[i].Values[record.NsPerOp] = ns, 1000
	}
	sealed := runtest.Run(6, []matrix.Cell{{Path: matrix.Encode, Shape: matrix.Sealed, Size: matrix.KB}}, runtest.Under("std", "gate", "typed"), plausible)
	for name, tt := range map[string]struct {
		run  *record.Run
		opts Options
	}{
		"noisy":         {run: noisy},
		"sealed":        {run: sealed},
		"default":       {run: defaultRun()},
		"mix-and-rate":  {defaultRun(), Options{Rate: advice.DefaultRate, Mix: advice.Mix{{Shape: matrix.File, Weight: 9}, {Shape: matrix.List, Weight: 1}}}},
		"part-of-a-mix": {defaultRun(), Options{Mix: advice.Mix{{Size: matrix.KB, Weight: 99}, {Size: matrix.MB, Weight: 1}}}},
		"floor":         {defaultRun(), Options{Baseline: matrix.Floor, Rate: 200}},
		"sonic":         {defaultRun(), Options{Codec: "sonic"}},
		"troubled":      {run: troubled},
		"one-round":     {run: oneRound},
		"designs":       {run: designsRun()},
		"many-failures": {run: manyFailures},
		"stall":         {run: stallRun()},
		"replay":        {run: replayRun()},
		"few-replies":   {run: trafficRun(1, 99, matrix.Encode, matrix.Wrap)},
		"many-replies":  {run: trafficRun(50, 50, matrix.Encode)},
		"no-replies":    {run: trafficRun(0, 100, matrix.Encode)},
		"replies-alone": {run: trafficRun(1, 99, matrix.Stdio)},
	} {
		text := rendered(t, "text", tt.run, tt.opts)
		assert.LessOrEqual(t, strings.Count(text, "\n"), screen, name)
		golden(t, filepath.Join("testdata", "answers", name+".txt"), text)
	}
}

func TestIntervals(t *testing.T) {
	difference := func(delta, low, high float64) *advice.Difference {
		return &advice.Difference{Change: stats.Change{Delta: delta, Low: low, High: high, N: 6}}
	}
	for got, want := range map[string]string{
		margin(difference(-0.48, -0.49, -0.47)):                                    "-48% ±1.0%",
		margin(difference(0.2, -0.4, 1.4)):                                         "+20% [-40%, +140%]",
		margin(difference(2499, 2399, 2599)):                                       "2,500× [2,400×, 2,600×]",
		than(difference(2499, 2399, 2599), "floor"):                                "2,500 times the time of floor",
		estimate(&stats.Estimate{Value: 100, Low: 90, High: 111}, render.Duration): "100ns ±11%",
		estimate(&stats.Estimate{Value: 100, Low: 98, High: 147}, render.Duration): "100ns [98.0ns, 147ns]",
	} {
		assert.Equal(t, want, got)
	}
}

func TestOddRuns(t *testing.T) {
	t.Parallel()
	edited := func(edit func(*record.Run)) *record.Run {
		run := sampleRun()
		edit(run)
		return run
	}
	keep := func(keep func(record.Series) bool) *record.Run {
		return edited(func(run *record.Run) {
			run.Series = slices.DeleteFunc(run.Series, func(s record.Series) bool { return !keep(s) })
		})
	}
	eachSeries := func(edit func(i int, s *record.Series)) *record.Run {
		return edited(func(run *record.Run) {
			for i := range run.Series {
				edit(i, &run.Series[i])
			}
		})
	}
	runs := map[string]*record.Run{
		"empty":           {},
		"no replies":      trafficRun(0, 100, matrix.Encode),
		"replay":          replayRun(),
		"designs":         designsRun(),
		"only loads":      {Loads: append(sampleRun().Loads, record.Load{})},
		"no series":       keep(func(record.Series) bool { return false }),
		"no gate":         keep(func(s record.Series) bool { return s.Strategy != "gate" }),
		"one cell":        keep(func(s record.Series) bool { return s.Cell == twoCells[0] }),
		"one contender":   keep(func(s record.Series) bool { return s.String() == "typed/std" }),
		"only references": keep(func(s record.Series) bool { return s.Reference }),
		"only outside":    keep(func(s record.Series) bool { return s.Outside() }),
		"only sealed":     keep(func(s record.Series) bool { return s.Cell.Shape == matrix.Sealed }),
		"no shared cell":  keep(func(s record.Series) bool { return (s.Strategy == "gate") == (s.Cell.Size == matrix.KB) }),
		"one round":       eachSeries(func(_ int, s *record.Series) { s.Samples = s.Samples[:1] }),
		"two rounds":      eachSeries(func(_ int, s *record.Series) { s.Samples = s.Samples[:2] }),
		"ragged rounds":   eachSeries(func(i int, s *record.Series) { s.Samples = s.Samples[:i%7] }),
		"zeros": eachSeries(func(i int, s *record.Series) {
			s.Samples[0].Values[[]record.Unit{record.NsPerOp, record.CPUNsPerOp, record.BytesPerOp}[i%3]] = 0
		}),
		"recorded": eachSeries(func(_ int, s *record.Series) {
			s.Cell.Shape, s.Cell.Size = "session.request_permission-"+s.Cell.Shape, s.Cell.Size/41
		}),
		"bare profiles": edited(func(run *record.Run) {
			run.Profiles = []record.Profile{{}, {Flame: &record.Frame{}}, {Flame: &record.Frame{Samples: 1, Children: []*record.Frame{nil}}}}
		}),
	}
	for name, run := range runs {
		t.Run(name, func(t *testing.T) {
			for format, out := range everything(t, run) {
				assert.NotRegexp(t, `%!|\bInf\b|ZgotmplZ|<nil>`, out, format)
				assert.NotContains(t, strings.ReplaceAll(out, "NaN has no", ""), "NaN", format)
			}
		})
	}
}

// everything returns every format and file, having checked that each is well formed.
func everything(t *testing.T, run *record.Run) map[string]string {
	_, all := saved(t, run)
	all[HTMLFile] = unpacked(t, all[HTMLFile])
	for _, format := range slices.DeleteFunc(slices.Clone(formats), func(f string) bool { return f == "html" }) {
		all[format] = rendered(t, format, run, Options{})
	}
	for _, p := range run.Profiles {
		all["flame.svg"] = string(FlameSVG(p))
	}
	all["details"] = detailed(t, run)
	for line := range strings.Lines(all["text"] + all["details"]) {
		assert.LessOrEqual(t, uniseg.StringWidth(strings.TrimSuffix(line, "\n")), 100, line)
	}
	assert.True(t, json.Valid([]byte(all["json"])))
	_, err := csv.NewReader(strings.NewReader(all["csv"])).ReadAll()
	assert.NoError(t, err)
	assert.Less(t, len(all["markdown"]), 65536)
	for name, out := range all {
		assert.True(t, render.Lines(out) == out, "%s has control characters", name)
		if strings.HasSuffix(name, ".svg") {
			assert.Subset(t, []string{"svg", "title", "style", "rect", "text", "path", "g"}, elements(t, out), name)
		}
	}
	return all
}

func elements(t *testing.T, svg string) (names []string) {
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names
		}
		require.NoError(t, err)
		if start, ok := token.(xml.StartElement); ok {
			names = append(names, start.Name.Local)
		}
	}
}

func TestFullRunStaysSmall(t *testing.T) {
	t.Parallel()
	run := presetRun("full", 36)
	run.Loads = slices.Repeat(sampleRun().Loads, 500)
	_, files := saved(t, run)
	assert.Less(t, len(files[HTMLFile]), 4<<20)
	assert.NotContains(t, files[MarkdownFile], "left out for length")
	comment := rendered(t, "markdown", run, Options{})
	assert.Less(t, len(comment), 65536)
	assert.Contains(t, comment, "left out for length")
	assert.Contains(t, comment, "```\nacp-bench run --seed 1\n```")
}

func TestWarningsComeFirst(t *testing.T) {
	run := sampleRun()
	run.Warnings = []string{"the data was edited"}
	for _, format := range []string{"text", "markdown", "html", "json"} {
		before, _, found := strings.Cut(rendered(t, format, run, Options{}), run.Warnings[0])
		assert.True(t, found, format)
		assert.NotContains(t, before, "own the code", format)
	}
}

func TestMarkdownShowsOnlyChartsThatExist(t *testing.T) {
	_, files := saved(t, sampleRun())
	links := regexp.MustCompile(`!\[.*\]\((.*)\)`).FindAllStringSubmatch(files[MarkdownFile], -1)
	require.Len(t, links, 2)
	for _, link := range links {
		assert.Contains(t, files, link[1])
	}
	assert.NotContains(t, rendered(t, "markdown", sampleRun(), Options{}), "![")
}

func TestFigures(t *testing.T) {
	for got, want := range map[string]string{
		render.Duration(999.4): "999ns", render.Duration(999.6): "1.00µs", render.Duration(9996): "10.0µs", render.Duration(0.0312): "0.0312ns",
		render.Duration(-1500): "-1.50µs", render.Duration(0): "0ns", render.Duration(2e12): "2000s",
		render.Bytes(1023): "0.999KB", render.Bytes(37): "37B", sizeName(123456): "121KB", sizeName(1536): "1536B",
		render.Count(-123456): "-123,456", render.Count(1234567): "1,234,567", render.Terse("100ns"): "100ns", render.Terse("1.50µs"): "1.5µs", render.Terse("10.0"): "10",
		percent(0.0996): "10%", render.Change(-0.0001): "+0.0%", cores(0.000012): "0.0012% of a core",
	} {
		assert.Equal(t, want, got)
	}
}
