package gobench

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/checkout"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/stats"
	"github.com/acp-bench/acp-bench/internal/track/compare"
	"github.com/acp-bench/acp-bench/internal/track/gate/cause"
)

// enter makes a repository of an archive. Files under head/ are its uncommitted change,
// and an empty one there is deleted.
func enter(t *testing.T, name string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	write(t, "go.mod", "module example.com/w\n\ngo 1.26\n")
	for _, f := range archive.Files {
		if !strings.HasPrefix(f.Name, "head/") {
			write(t, f.Name, string(f.Data))
		}
	}
	git(t, "init", "add .", "commit -m base")
	for _, f := range archive.Files {
		if name, ok := strings.CutPrefix(f.Name, "head/"); ok {
			write(t, name, string(f.Data))
		}
	}
}

func git(t *testing.T, commands ...string) {
	for _, args := range commands {
		out, err := exec.Command("git", strings.Fields("-c user.name=t -c user.email=t@example.com "+args)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}

func write(t *testing.T, name, text string) {
	if text == "" {
		require.NoError(t, os.Remove(name))
		return
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
}

func copies(t *testing.T) []*checkout.Tree {
	set, err := checkout.Copy(t.Context(), checkout.Side{Rev: "HEAD"}, checkout.Side{})
	require.NoError(t, err)
	t.Cleanup(set.Close)
	require.NoError(t, set.SetupWithIgnored(t.Context(), ""))
	return set.Trees
}

// timed plans the whole suite, and takes two rounds: one that planning left over, and a new one.
func timed(t *testing.T, allowance time.Duration, flags ...string) (*Suite, *compare.Outcome) {
	var outcome compare.Outcome
	opts := Options{Pattern: ".", Packages: []string{"./..."}, Flags: flags, Limit: time.Minute}
	s, err := Build(t.Context(), copies(t), opts, &outcome)
	require.NoError(t, err)
	require.NoError(t, s.Plan(t.Context(), allowance, io.Discard))
	for _, b := range s.Benchmarks {
		b.spare = b.spare[len(b.spare)-1:]
	}
	for range 2 {
		require.NoError(t, Round(t.Context(), s.Benchmarks))
	}
	return s, &outcome
}

func median(b *Benchmark, side int, unit string) float64 {
	return stats.Median(valuesOf(b.samples, unit)[side])
}

// ratios returns each benchmark's time in the head over that in the base.
func ratios(s *Suite) map[string]float64 {
	ratios := map[string]float64{}
	for _, b := range s.Benchmarks {
		ratios[b.label()] = median(b, head, secPerOp) / median(b, base, secPerOp)
	}
	return ratios
}

func TestSamplesShowWhatGoTestWould(t *testing.T) {
	enter(t, "methods")
	t.Setenv("CPUS", strconv.Itoa(runtime.NumCPU()))
	for name, allowance := range map[string]time.Duration{"one reading": 0, "many": time.Hour} {
		t.Run(name, func(t *testing.T) {
			s, outcome := timed(t, allowance, "-benchtime", "1000x")
			assert.Empty(t, outcome.Failures)
			want := map[string]float64{
				"Plain": 4, "FullCache": 2.5, "RareCall": 2, "FirstCall": 3.5, "SetUp": 1.03, "RareAllocation": 1,
				"Background": 4, "Put": 1, "Get": 1, "Scan": 4, "SlightScan": 1.3, "FaintScan": 1.2,
				"Masked": 1.5, "MaskedScan": 2, // their first readings say 1
			}
			want["Disturbed"], want["Unsteady"] = 1, 1 // their first readings say 4 and 2
			assert.InDeltaMapValues(t, want, ratios(s), 0.01)

			by := map[string]*Benchmark{}
			for _, b := range s.Benchmarks {
				by[b.label()] = b
			}
			assert.Equal(t, 4.0, median(by["RareAllocation"], head, "allocs/op"))
			for _, name := range []string{"Plain", "Disturbed", "Unsteady", "Put", "Get"} {
				assert.True(t, by[name].method.short, name)
			}
			assert.Equal(t, allowance == 0, by["FullCache"].method.alone, "the earlier ones are spared where readings are dear")

			work, err := by["Scan"].Profile(t.Context(), head, cause.CPUProfile)
			require.NoError(t, err)
			assert.InDelta(t, 0.004, work.Elapsed.Seconds()/work.Ops, 1e-9, "a profile is taken after the earlier ones too")
		})
	}
}

func TestEveryEndHasItsReason(t *testing.T) {
	enter(t, "endings")
	t.Setenv("GOMAXPROCS", "2")
	s, outcome := timed(t, 0, "-benchtime=50x")
	assert.ElementsMatch(t, []string{
		"Ends/fatal failed in the head: w_test.go:28: wrong sum",
		"Ends/late failed in the head: w_test.go:33: too many",
		"Ends/exit failed in the head: exit status 3",
		"Overtaken/guilty failed in the head: panic: boom",
		"Ends/skip runs in the base, and skips itself in the head: w_test.go:27: no disk",
		"Ends/tired runs in the base, and skips itself in the head: no reason given",
	}, outcome.Failures)
	assert.Equal(t, []string{"Ends/mended is not compared, since it failed in the base: panic: too little"}, outcome.Warnings)
	assert.Equal(t, []string{"Never"}, s.skipped)
	assert.Empty(t, outcome.OnlyOld)
	assert.Empty(t, outcome.OnlyNew)

	require.Len(t, s.Benchmarks, 13)
	assert.Equal(t, "Overtaken/innocent", s.Benchmarks[0].label())
	for i, b := range s.Benchmarks[1:] {
		assert.True(t, b.method.alone, b.label())
		assert.Equal(t, float64(i), median(b, head, "index"), b.label())
		assert.Equal(t, []string{b.name}, b.pkg.binaries[head].run(t.Context(), b.invocation(b.method)).names)
	}
}

func TestBothSidesRunTheHeadsTests(t *testing.T) {
	enter(t, "files")
	s, outcome := timed(t, 0, "-benchtime=2x")
	assert.InDeltaMapValues(t, map[string]float64{"NewName": 0.5, "Tool": 13.0 / 7, "Call": 2, "Untouched": 1, "Expects": 3}, ratios(s), 0.01)
	assert.Equal(t, []string{"OldName", "Cases/dropped", "Gone"}, outcome.OnlyOld)
	assert.Equal(t, []string{"Added"}, outcome.OnlyNew)

	require.Len(t, outcome.Failures, 3)
	assert.Contains(t, outcome.Failures[0], "cannot build example.com/w/broken")
	assert.Equal(t, []string{
		"Silenced runs in the base, and skips itself in the head: w_test.go:16: too slow",
		"Cases/silenced runs in the base, and skips itself in the head: no reason given",
	}, outcome.Failures[1:])

	require.Len(t, outcome.Warnings, 3)
	assert.Contains(t, outcome.Warnings[0], "example.com/w/mended is not compared")
	for i, differ := range []string{"Call", "Expects"} {
		assert.True(t, strings.HasSuffix(outcome.Warnings[i+1], ": "+differ), outcome.Warnings[i+1])
	}
}

func TestTheBaseKeepsSharedDataThatItCannotDoWithout(t *testing.T) {
	enter(t, "shared")
	for range 2 {
		s, outcome := timed(t, 0, "-benchtime=2x")
		assert.InDeltaMapValues(t, map[string]float64{"Parse": 1.5}, ratios(s), 0.01)
		require.Len(t, outcome.Warnings, 1)
		assert.Contains(t, outcome.Warnings[0], "in.txt, and keeps what it had")

		// The second time, the head's test expects the head's code too.
		test, _ := os.ReadFile("p/p_test.go")
		write(t, "p/p_test.go", strings.Replace(string(test), "!= format", `!= format || len(format) == 4`, 1))
	}
}

func TestSharedDataIsNotBlamedForATestFile(t *testing.T) {
	enter(t, "shared")
	const test = "package p\nimport \"testing\"\nfunc BenchmarkParse(b *testing.B) { if len(format) != 4 { b.Fatal() } }\n"
	write(t, "p/p_test.go", test)
	git(t, "commit -m test p/p_test.go")
	write(t, "p/p_test.go", strings.Replace(test, "4", "6", 1))
	var outcome compare.Outcome
	s, err := Build(t.Context(), copies(t), Options{Pattern: ".", Packages: []string{"./..."}, Flags: []string{"-benchtime=2x"}, Limit: time.Minute}, &outcome)
	require.NoError(t, err)
	data, _ := os.ReadFile(filepath.Join(s.sides[base].Root, "testdata", "in.txt"))
	assert.Equal(t, "newer\n", string(data))
}

func TestAPackageThatGoCannotReadFailsTheHead(t *testing.T) {
	enter(t, "shared")
	write(t, "p/p.go", "")
	write(t, "p/p_test.go", "//go:build (\n\npackage p\n")
	_, outcome := timed(t, 0, "-benchtime=2x")
	require.Len(t, outcome.Failures, 1)
	assert.Contains(t, outcome.Failures[0], "cannot build example.com/w/p")
}

func TestWhatCouldNotBeComparedRightlyIsRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"declare BenchmarkParse twice": {"p/x_test.go": "package p_test\nimport \"testing\"\nfunc BenchmarkParse(*testing.B) {}\n"},
		"gen.go, which git ignores":    {".gitignore": "gen.go\n", "p/gen.go": "package p\n"},
	} {
		t.Run(want, func(t *testing.T) {
			enter(t, "shared")
			for name, text := range files {
				write(t, name, text)
			}
			_, err := Build(t.Context(), copies(t), Options{Pattern: ".", Packages: []string{"./..."}}, new(compare.Outcome))
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestALentLinkLeadsToTheSidesOwnFile(t *testing.T) {
	enter(t, "links")
	target, err := filepath.Abs("table.txt")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(target, "testdata/table"))
	s, _ := timed(t, 0, "-benchtime=2x")
	assert.InDeltaMapValues(t, map[string]float64{"Table": 2}, ratios(s), 0.01)
}

func TestLendingLeavesAloneWhatALinkLeadsTo(t *testing.T) {
	enter(t, "outside")
	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, "testdata"))
	require.NoError(t, os.Symlink(outside, "lib"))
	git(t, "add testdata lib", "commit -m links", "rm testdata lib")
	write(t, filepath.Join(outside, "table"), "old\n")
	write(t, filepath.Join(outside, "old_test.go"), "package old\n")
	write(t, "testdata/table", "new\n")
	write(t, "lib/old_test.go", "package lib\n")
	write(t, "lib/new_test.go", "package lib\n")

	s, _ := timed(t, 0, "-benchtime=2x")
	assert.Equal(t, map[string]float64{"Table": 1}, ratios(s))
	left := map[string]string{}
	entries, _ := os.ReadDir(outside)
	for _, e := range entries {
		text, _ := os.ReadFile(filepath.Join(outside, e.Name()))
		left[e.Name()] = string(text)
	}
	assert.Equal(t, map[string]string{"table": "old\n", "old_test.go": "package old\n"}, left)
}

// chooser returns a function that gives the benchmarks to time for a change and a shard.
func chooser(t *testing.T, trees []*checkout.Tree, flags ...string) func(shard, shards int, changed ...string) string {
	s := &Suite{Options: Options{Pattern: ".", Packages: []string{"./..."}, Flags: flags}}
	require.NoError(t, s.list(t.Context(), trees))
	return func(shard, shards int, changed ...string) (funcs string) {
		s.packages, s.Outcome, s.Shard = nil, &compare.Outcome{}, nil
		if shards > 0 {
			s.Shard = &record.Shard{Index: shard, Count: shards}
		}
		require.NoError(t, s.choosePackages(changed))
		for _, p := range s.packages {
			funcs += strings.ReplaceAll(strings.Join(p.funcs, ""), "Benchmark", "")
		}
		return funcs
	}
}

func TestOnlyWhatIsReachedIsTimed(t *testing.T) {
	enter(t, "reach")
	trees := copies(t)
	choose := chooser(t, trees)
	for changed, want := range map[string]string{
		"lib/lib.go":            "CDEF",
		"lib/deleted.go":        "CDEF",
		"lib/lib_test.go":       "EF",
		"apart/w_test.go":       "ABEF",
		"lib/testdata/input.go": "ABCDEFG",
		"go.mod":                "ABCDEFG",
		"":                      "ABCDEFG",
	} {
		assert.Equal(t, want, choose(0, 0, strings.Fields(changed)...), changed)
	}
	assert.Equal(t, "CDEFG", chooser(t, trees, "-tags", "extra")(0, 0, "lib/lib.go"))
	trees[head].Side.Env = []string{"GOGC=50"}
	assert.Equal(t, "ABCDEFG", choose(0, 0, "lib/lib.go"))
}

func TestSourceThatIsReadAsDataReachesItsReader(t *testing.T) {
	enter(t, "reads")
	assert.Equal(t, "ParsedNamedAbove", chooser(t, copies(t))(0, 0, "lib/lib.go"))
}

func TestShardsShareOutTheBenchmarks(t *testing.T) {
	enter(t, "reach")
	choose := chooser(t, copies(t))
	assert.Equal(t, []string{"ABC", "DE", "FG"}, []string{choose(1, 3), choose(2, 3), choose(3, 3)})
	assert.Equal(t, "EF", choose(2, 2, "lib/lib.go"))
	assert.Empty(t, choose(8, 8))
}

func TestFlagsGoWhereGoTestSendsThem(t *testing.T) {
	f, err := parseFlags("-mod=mod -short -benchtime=5x -cpu=1", strings.Fields("-tags a,b --test.cpu 2,4 -size 9 -vet off -trimpath -args -v"))
	require.NoError(t, err)
	assert.Equal(t, testFlags{
		build:   []string{"-tags=a,b", "-trimpath"},
		testing: map[string]string{"run": "^$", "short": "true", "benchtime": "5x", "cpu": "2,4"},
		own:     []string{"-size", "9", "-v"},
	}, f)

	for _, bad := range []string{"./pkg", "-bench=.", "-benchtime"} {
		_, err := parseFlags("", []string{bad})
		assert.Error(t, err, bad)
	}
}

// SlightScan is 1.3 times slower only after an earlier benchmark, so runs of it alone show nothing.
func TestNoiseDoesNotExcuseASlowReading(t *testing.T) {
	enter(t, "methods")
	t.Setenv("CPUS", strconv.Itoa(runtime.NumCPU()))
	opts := Options{Pattern: "Put|Get|Scan", Packages: []string{"."}, Flags: []string{"-benchtime", "1000x"}, Limit: time.Minute}
	s, err := Build(t.Context(), copies(t), opts, new(compare.Outcome))
	require.NoError(t, err)
	require.NoError(t, s.packages[0].firstReading(t.Context()))
	b := s.Benchmarks[3]
	require.Equal(t, "SlightScan", b.label())
	require.InDelta(t, 1.3, change(b.readings[0], secPerOp), 0.01)
	b.tryShort(t.Context())
	require.InDelta(t, 1, change(typical(b.spare), secPerOp), 0.01)

	b.spare = append(b.spare, pair{{secPerOp: 2e-3}, {secPerOp: 2e-3}}) // as on a machine whose speed swings twofold
	require.Equal(t, mostNoise, b.noise())

	assert.False(t, b.retakeAlone(t.Context()), "only another reading may settle it")
}
