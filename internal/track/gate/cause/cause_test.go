package cause

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/track/compare"
)

const source = `package w

func Outer() {
	Inner()
	new(T[int]).Method()
}

func Inner() {
	work(1)
}

func (*T[X]) Method() {
	func() { work(2) }()
}
`

// side returns a side with the given source, whose profile covers 1,000 operations. A stack
// is written leaf first, with a number for a line of the source and a name for a library's function.
// Each counts so many samples of 10 ms, which are also so many allocations of 16 bytes.
func side(t *testing.T, source string, figure float64, stacks map[string]int64) Side {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "w"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(root, "w", "w.go"), []byte(source), 0o666))
	const period = int64(10 * time.Millisecond)
	p := &pprof.Profile{Period: period, SampleType: []*pprof.ValueType{{Type: "cpu"}, {Type: "alloc_objects"}, {Type: "alloc_space"}}}
	var elapsed time.Duration
	for stack, n := range stacks {
		sample := &pprof.Sample{Value: []int64{n * period, n, n * 16}, NumLabel: map[string][]int64{"bytes": {16}}}
		for _, frame := range strings.Fields(stack) {
			line := pprof.Line{Function: &pprof.Function{Name: frame, Filename: "lib/lib.go"}}
			if n, err := strconv.Atoi(frame); err == nil {
				line = pprof.Line{Function: &pprof.Function{Filename: "example.com/m@v0.0.0/w/w.go"}, Line: int64(n)}
			}
			sample.Location = append(sample.Location, &pprof.Location{Line: []pprof.Line{line}})
		}
		p.Sample = append(p.Sample, sample)
		elapsed += time.Duration(n * period)
	}
	code := NewCode(root, map[string]string{"example.com/m/w": filepath.Join(root, "w")})
	return Side{Code: code, Work: Work{p, 1000, elapsed}, Figure: figure}
}

func TestTime(t *testing.T) {
	const ms = 1e-3
	type samples = map[string]int64
	for name, test := range map[string]struct {
		edits   []string // old and new text, in turn
		figure  float64  // the base's is 2 ms
		stacks  samples  // the base has 100 in Inner and 100 in Method
		waiting time.Duration
		want    []compare.Cause
	}{
		"a library's work falls on the deepest function that changed": {
			edits: []string{"work(1)", "work(1); sort()", "\tInner()", "\t_ = 0; Inner()"}, figure: 3 * ms,
			stacks: samples{"9 4": 100, "slices.Sort 9 4": 100, "13 5": 100},
			want:   []compare.Cause{{Function: "w.Inner", Line: 9, Delta: ms, Changed: true}},
		},
		"a second call falls on the caller, and a comment is no change": {
			edits: []string{"\tInner()", "\tInner()\n\tInner()", "work(1)", "work( 1 ) // once"}, figure: 3 * ms,
			stacks: samples{"10 4": 100, "10 5": 100, "14 6": 100},
			want:   []compare.Cause{{Function: "w.Outer", Line: 5, Delta: ms, Changed: true}},
		},
		"the collector works for whoever allocates": {
			edits: []string{"work(2)", "work(make(2))"}, figure: 3 * ms,
			stacks: samples{"9 4": 100, "13 5": 100, "runtime.mallocgc 13 5": 10, "runtime.gcBgMarkWorker": 90},
			want:   []compare.Cause{{Function: "w.(*T).Method", Line: 13, Delta: ms, Changed: true}},
		},
		"work that was only moved is no part of a cause": {
			edits: []string{"\twork(1)\n}", "\thelp() }\nfunc help() { work(3) }"}, figure: 3 * ms,
			stacks: samples{"10 9 4": 200, "13 5": 100},
			want:   []compare.Cause{{Function: "w.help", Line: 10, Delta: ms, Changed: true}},
		},
		"a machine that sped up hides nothing": {
			edits: []string{"work(1)", "work(3)"}, figure: 3 * ms,
			stacks: samples{"9 4": 100, "13 5": 50},
			want:   []compare.Cause{{Function: "w.Inner", Line: 9, Delta: ms, Changed: true}},
		},
		"a function can be slowed from afar": {
			figure: 3 * ms, stacks: samples{"9 4": 200, "13 5": 100},
			want: []compare.Cause{{Function: "w.Inner", Line: 9, Delta: ms}},
		},
		"a new name is no cause": {
			edits: []string{"Inner", "Deeper", "work(2)", "work(3)"}, figure: 3 * ms,
			stacks: samples{"9 4": 100, "13 5": 200},
			want:   []compare.Cause{{Function: "w.(*T).Method", Line: 13, Delta: ms, Changed: true}},
		},
		"a frame that a line directive has moved is known by its name": {
			edits: []string{"work(1)", "work(3)"}, figure: 3 * ms,
			stacks: samples{"example.com/m/w.Inner.func1 4": 200, "13 5": 100},
			want:   []compare.Cause{{Function: "w.Inner", Line: 9, Delta: ms, Changed: true}},
		},
		"layout has no cause": {figure: 2.3 * ms, stacks: samples{"9 4": 115, "13 5": 115}},
		"waiting has no cause": {
			edits: []string{"work(1)", "work(1); sleep()"}, figure: 4 * ms,
			stacks: samples{"9 4": 110, "13 5": 100}, waiting: 2 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			head := side(t, strings.NewReplacer(test.edits...).Replace(source), test.figure, test.stacks)
			head.Elapsed += test.waiting
			assertCauses(t, test.want, Time(side(t, source, 2*ms, samples{"9 4": 100, "13 5": 100}), head))
		})
	}
}

func TestACrowdedMachineDoesNotShrinkACause(t *testing.T) {
	base := side(t, source, 2e-3, map[string]int64{"9 4": 100, "13 5": 100})
	head := side(t, strings.Replace(source, "work(1)", "work(3)", 1), 3e-3, map[string]int64{"9 4": 200, "13 5": 100})
	base.Elapsed, head.Elapsed = 3*base.Elapsed, 3*head.Elapsed
	assertCauses(t, []compare.Cause{{Function: "w.Inner", Line: 9, Delta: 1e-3, Changed: true}}, Time(base, head))
}

func TestAllocations(t *testing.T) {
	edited := strings.Replace(source, "work(1)", "work(new(1))", 1)
	before, after := map[string]int64{"13 5": 1000}, map[string]int64{"13 5": 1000, "runtime.newobject 9 4": 2000}
	assertCauses(t, []compare.Cause{{Function: "w.Inner", Line: 9, Delta: 32, Changed: true}},
		Bytes(side(t, source, 16, before), side(t, edited, 48, after)))

	// Eight tiny objects have been packed into each block that the profile shows.
	assertCauses(t, []compare.Cause{{Function: "w.Inner", Line: 9, Delta: 16, Changed: true}},
		Allocs(side(t, source, 8, before), side(t, edited, 24, after)))
}

func assertCauses(t *testing.T, want, got []compare.Cause) {
	t.Helper()
	require.NotNil(t, got)
	require.Len(t, got, len(want), "%+v", got)
	for i, cause := range want {
		assert.InEpsilon(t, cause.Delta, got[i].Delta, 1e-6)
		cause.Delta, cause.File = got[i].Delta, "w/w.go"
		assert.Equal(t, cause, got[i])
	}
}
