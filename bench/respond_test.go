package bench

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/e2e/subjecttest"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure"
	"github.com/acp-bench/acp-bench/internal/serve"
	"github.com/acp-bench/acp-bench/peer"
)

var presetName = flag.String("preset", "quick", "the cells to run: quick, ci or full")

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		Main(mine)
	}
	subjecttest.ServeIfAsked()
	os.Exit(m.Run())
}

func BenchmarkRespond(b *testing.B) {
	preset, err := matrix.PresetNamed(*presetName, catalog.Builtin.Axes())
	require.NoError(b, err)
	runner, err := measure.NewTimer(measure.Timing{Seed: 1})
	require.NoError(b, err)
	plan, err := measure.NewPlan(b.Context(), measure.Options{Preset: preset, Seed: 1})
	require.NoError(b, err)

	// The suite runs when a contender is first reached, so that -bench narrows it too.
	verdicts := map[string][]measure.Fault{}
	admit := func(b *testing.B, spec driver.Spec, task *measure.Task) {
		key := fmt.Sprint(spec.Contender, task.Cell.Path.Transport())
		if _, checked := verdicts[key]; !checked {
			subjects, err := measure.Admission{}.Check(b.Context(), runner, []driver.Spec{spec}, []*measure.Task{task}, io.Discard)
			require.NoError(b, err)
			verdicts[key] = subjects[0].Faults
		}
		require.Empty(b, verdicts[key])
	}

	for _, task := range plan.Tasks {
		for _, spec := range plan.Specs {
			if !measure.TakesPart(spec.Contender, task) {
				continue
			}
			b.Run(strings.TrimPrefix(matrix.Name(task.Cell, spec.Contender), "Respond/"), func(b *testing.B) {
				admit(b, spec, task)
				b.SetBytes(int64(task.MeanBytes()))
				if task.Cell.Path.InProcess() {
					inProcess(b, spec, task)
				} else {
					overWire(b, spec, task)
				}
			})
		}
	}
}

func inProcess(b *testing.B, spec driver.Spec, task *measure.Task) {
	strategy, codec, err := catalog.Builtin.Lookup(spec.Contender)
	require.NoError(b, err)
	opts := peer.Options{Strategy: strategy, Codec: codec}
	var set []*serve.Held
	for _, p := range task.Payloads {
		held, err := serve.Hold(p, opts)
		require.NoError(b, err)
		set = append(set, held)
	}
	p, err := serve.NewPeer(task.Cell.Path, opts)
	require.NoError(b, err)
	defer p.Close()
	work := p.Rotate(set)
	for i, op := range work.Ops {
		require.NoError(b, task.Payloads[i].Verify(op.Sample()))
	}

	work.Run() // to refill the pools, which verifying may have had collected
	b.ReportAllocs()
	for b.Loop() {
		work.Run()
	}
}

// overWire reports no allocations: those that go test can see are the driver's.
func overWire(b *testing.B, spec driver.Spec, task *measure.Task) {
	ctx := b.Context()
	session, err := measure.Open(ctx, spec, task)
	require.NoError(b, err)
	defer session.Close()

	for i := 0; b.Loop(); i++ {
		if _, err := session.Get(ctx, i%len(task.Payloads)); err != nil {
			b.Fatal(err)
		}
	}
}
