package gobench

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/host"
	"github.com/acp-bench/acp-bench/internal/lists"
)

// The benchmarks here are specimens, which this test binary runs for its own tests.
const specimens = "GOBENCH_SPECIMENS"

func self(t *testing.T) Binary {
	t.Setenv(specimens, "1")
	exe, err := os.Executable()
	require.NoError(t, err)
	return Binary{Program: exe, Dir: ".", Limit: time.Minute}
}

func specimen(b *testing.B) {
	if os.Getenv(specimens) == "" {
		b.Skip("a specimen")
	}
}

var oddNames = []string{"a", "a/b", "a", "a.", "[x", "(y|z)+", `back\slash`, "size-1024", "two words", "", "é\x01", "$^"}

func BenchmarkNames(b *testing.B) {
	specimen(b)
	for i, name := range oddNames {
		b.Run(name, func(b *testing.B) {
			fmt.Print("Unit index better=higher\n7\t5 ns/op\nno end of line")
			for b.Loop() {
			}
			b.ReportMetric(float64(i), "index")
			b.ReportMetric(float64(b.N), "N")
			b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "procs")
			b.ReportMetric(float64(runtime.NumCPU()), "CPUs")
		})
	}
}

func BenchmarkEnds(b *testing.B) {
	specimen(b)
	b.Run("skip", func(b *testing.B) { b.Skip("no disk") })
	b.Run("fatal", func(b *testing.B) { b.Log("so far so good"); b.Fatal("wrong sum") })
	b.Run("panic", func(*testing.B) { panic("boom") })
	b.Run("exit", func(*testing.B) { os.Exit(3) })
	b.Run("late", func(b *testing.B) {
		if b.N > 1 {
			b.Error("too many")
		}
	})
}

// A slowPanic is printed only once the next benchmark has begun, as any panic may
// be when there is a second processor.
type slowPanic struct{ next chan struct{} }

func (p slowPanic) Error() string {
	if runtime.GOMAXPROCS(0) > 1 {
		<-p.next
	}
	return "boom"
}

func BenchmarkOvertaken(b *testing.B) {
	specimen(b)
	var panicking atomic.Bool
	next := make(chan struct{})
	b.Run("guilty", func(*testing.B) { panicking.Store(true); panic(slowPanic{next}) })
	b.Run("innocent", func(*testing.B) {
		if panicking.Load() {
			close(next)
			time.Sleep(time.Minute)
		}
	})
}

func BenchmarkHangs(b *testing.B) {
	specimen(b)
	time.Sleep(time.Hour)
}

var sink []byte

func BenchmarkKinds(b *testing.B) {
	specimen(b)
	b.Run("alone", func(b *testing.B) {
		for range b.N {
			sink = make([]byte, 1<<16)
		}
	})
	b.Run("choosy", func(b *testing.B) {
		if runtime.GOMAXPROCS(0) < 2 {
			b.Skip("needs two processors")
		}
	})
	b.Run(fmt.Sprint("procs=", runtime.GOMAXPROCS(0)), func(*testing.B) {})
	b.Run("RunParallel", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				time.Sleep(time.Millisecond)
			}
		})
	})
	b.Run("fan-out", func(b *testing.B) {
		for b.Loop() {
			var wg sync.WaitGroup
			wg.Go(func() { time.Sleep(time.Millisecond) })
			wg.Wait()
		}
	})
}

func TestEachNameRunsAlone(t *testing.T) {
	binary := self(t)
	outcomes, err := binary.List(t.Context(), "Names")
	require.NoError(t, err)
	require.Len(t, outcomes, len(oddNames))
	for i, o := range outcomes {
		run := binary.runOne(t.Context(), &Placement{CPU: host.Claim()}, o.Name, 7)
		alone, _ := run.outcomes()
		assert.Len(t, alone, 1, o.Name)
		figures, err := run.figuresOf(o.Name)
		require.NoError(t, err, o.Name)
		assert.Contains(t, figures, Figure{"index", float64(i), map[string]string{"better": "higher"}}, o.Name)
		assert.Contains(t, figures, Figure{Unit: "N", Value: 7})
		assert.Contains(t, figures, Figure{Unit: "procs", Value: 1})
		if host.Claim() != host.AnyCPU {
			assert.Contains(t, figures, Figure{Unit: "CPUs", Value: 1})
		}
	}
}

func TestEveryEndHasItsReason(t *testing.T) {
	binary := self(t)
	outcomes, err := binary.List(t.Context(), "Ends")
	require.NoError(t, err)
	want := []string{`skip: skipped \(.*no disk\)`, "fatal: .*wrong sum", "late: <nil>", "panic: panic: boom", "exit: exit status 3"}
	got := lists.Map(outcomes, func(o Outcome) string { return fmt.Sprintf("%s: %v", o.Name, o.Err) })
	require.Len(t, got, len(want), got)
	for i := range want {
		assert.Regexp(t, "^BenchmarkEnds/"+want[i]+"$", got[i])
	}
	_, err = binary.Run(t.Context(), nil, "BenchmarkEnds/late", 2)
	assert.ErrorContains(t, err, "too many")

	_, err = binary.List(t.Context(), "Ends/*")
	assert.ErrorContains(t, err, `element 1 of --bench ("*")`)

	binary.Limit = 200 * time.Millisecond
	_, err = binary.Run(t.Context(), nil, "BenchmarkHangs", 1)
	assert.EqualError(t, err, "no result in 200ms (see --timeout)")
}

func TestAPanicIsNotBlamedOnTheNextBenchmark(t *testing.T) {
	binary := self(t)
	t.Setenv("GOMAXPROCS", "2")
	outcomes, err := binary.List(t.Context(), "Overtaken")
	require.NoError(t, err)
	got := lists.Map(outcomes, func(o Outcome) string { return fmt.Sprintf("%s: %v", path.Base(o.Name), o.Err) })
	assert.Equal(t, []string{"innocent: <nil>", "guilty: panic: boom"}, got)
}

func TestWhatNeedsSeveralProcessorsIsParallel(t *testing.T) {
	binary := self(t)
	t.Setenv("GOMAXPROCS", "2")
	outcomes, err := binary.List(t.Context(), "Kinds")
	require.NoError(t, err)
	parallel := map[string]bool{}
	for _, o := range outcomes {
		require.NoError(t, o.Err, o.Name)
		plan, err := binary.Plan(t.Context(), o.Name)
		require.NoError(t, err)
		parallel[path.Base(o.Name)] = plan.Parallel
	}
	assert.Equal(t, map[string]bool{"alone": false, "choosy": true, "procs=2": true, "RunParallel": true, "fan-out": true}, parallel)
}

func TestSize(t *testing.T) {
	const start = 0.003 // of a process
	for name, test := range map[string]struct {
		each, timedSetUp, setUp, untimedEach float64
		want                                 int
	}{
		"a microsecond":     {each: 1e-6, want: 25_000},
		"nothing":           {each: 1e-12, want: maxIterations},
		"a tenth":           {each: 0.1, want: 2},
		"seconds":           {each: 2, want: 1},
		"slow set-up":       {each: 1e-6, setUp: 0.397, want: 100_000},
		"timed set-up":      {each: 1e-6, timedSetUp: 0.02, want: 200_000},
		"long timed set-up": {each: 1e-6, timedSetUp: 0.3, want: 1_000_000},
		"a stopped timer":   {each: 1e-6, untimedEach: 999e-6, want: 250},
	} {
		tries := 0
		n, err := size(func(n int) (probe, error) {
			tries++
			p := probe{n: float64(n)}
			p.timed = test.timedSetUp + p.n*test.each
			p.wall = start + test.setUp + p.timed + p.n*test.untimedEach
			return p, nil
		})
		require.NoError(t, err)
		assert.InEpsilon(t, test.want, n, 0.01, name)
		assert.LessOrEqual(t, tries, 6, name)
	}
}

func TestAPlanThatIsTooShortGrows(t *testing.T) {
	each := func(seconds float64) []Figure { return []Figure{{Unit: "sec/op", Value: seconds}} }
	plan := Plan{N: 100}
	for range 20 {
		plan.Correct(10*time.Millisecond, each(1e-9), each(1e-6))
	}
	assert.Equal(t, 12_800, plan.N, "until the slower side is long enough")
	plan.Correct(time.Second, each(1e-9))
	assert.Equal(t, 12_800, plan.N, "its time goes outside the timer")
}
