package bench

import (
	"encoding/csv"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/internal/catalog"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/report/advice"
	"github.com/acp-bench/acp-bench/internal/report/testdata/runtest"
)

// The table that run prints says that its figures are benchstat's.
func TestTheComparisonWithGateIsBenchstats(t *testing.T) {
	costs := map[string]float64{"gate": 20_000, "persite": 19_000, "single": 10_000, "typed": 17_000}
	cells := runtest.Cells(matrix.Encode, []matrix.Shape{matrix.File}, matrix.KB)
	run := runtest.Run(10, cells, runtest.Under("std", catalog.Builtin.Axes().Strategies...),
		func(_ matrix.Cell, c matrix.Contender) float64 { return costs[c.Strategy] })
	dir := filepath.Join(t.TempDir(), "run")
	require.NoError(t, record.Write(dir, run, nil))

	out, err := exec.CommandContext(t.Context(), "go", "tool", "benchstat", "-col", "/strategy", "-filter", ".unit:ns/op",
		"-format", "csv", "-alpha", "1", filepath.Join(dir, record.BenchFile)).Output()
	require.NoError(t, err)
	_, line, found := strings.Cut(string(out), "\nRespond/")
	require.True(t, found, "%s", out)
	fields, err := csv.NewReader(strings.NewReader(line)).Read()
	require.NoError(t, err)
	require.Len(t, fields, 1+2+3*4, "a name, gate's median and interval, and those with a change and p for each rival")
	fields = fields[1:]

	ours, err := advice.New(run, advice.Options{})
	require.NoError(t, err)
	require.Len(t, ours.Rows, len(costs))
	for _, row := range ours.Rows {
		seconds, err := strconv.ParseFloat(fields[0], 64)
		require.NoError(t, err)
		assert.InEpsilon(t, seconds*1e9, row.Ns.Value, 1e-9, row.Strategy)
		want := []string{fmt.Sprintf("%.0f%%", 100*max(row.Ns.High/row.Ns.Value-1, 1-row.Ns.Low/row.Ns.Value))}
		if v := row.Versus; v.Time != nil {
			want = append(want, fmt.Sprintf("%+.2f%%", 100*v.MedianDelta), fmt.Sprintf("p=%.3f n=10", v.UnpairedP))
		}
		assert.Equal(t, fields[1:1+len(want)], want, row.Strategy)
		fields = fields[1+len(want):]
	}
}
