// Package runtest makes runs by hand, for tests of what is concluded from them.
// Its figures are invented.
package runtest

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Cost gives a contender's true time in a cell, or 0 if it is not timed there.
type Cost func(matrix.Cell, matrix.Contender) float64

// Run returns a run of the given costs. Each round of each cell has a drift of
// up to 20% that all contenders share, and each sample up to 1% of its own.
func Run(rounds int, cells []matrix.Cell, contenders []matrix.Contender, cost Cost) *record.Run {
	run := &record.Run{
		Format: record.Format, ID: "5eed5eed5eed", Started: time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC), Seconds: 95,
		Command: []string{"acp-bench", "run", "--seed", "1"}, Preset: "quick", Seed: 1, Rounds: rounds,
		Commit:  record.Commit{Hash: "0123456789abcdef0123456789abcdef01234567"},
		Machine: record.Machine{OS: "linux", Arch: "amd64", CPU: "Example CPU @ 3.00GHz", Cores: 2, Procs: 2, Pinned: true},
		Go:      "go1.26.0", Settings: map[string]string{"GOGC": "100"}, Modules: map[string]string{"example.com/codec": "v1.2.3"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	// Whole thousandths, so that no platform's rounding can show in a golden file.
	jitter := func(thousandths int) float64 { return float64(1000-thousandths+random.IntN(2*thousandths+1)) / 1000 }
	for _, cell := range cells {
		drift := make([]float64, rounds)
		for i := range drift {
			drift[i] = jitter(200)
		}
		for _, c := range contenders {
			ns := cost(cell, c)
			if ns == 0 {
				continue
			}
			s := record.Series{Contender: c, Cell: cell, Reference: c.IsReference()}
			for _, d := range drift {
				values := map[record.Unit]float64{record.NsPerOp: math.Round(ns * d * jitter(10))}
				if c.Codec != matrix.OwnCodec {
					values[record.CPUNsPerOp] = math.Round(1.25 * ns * d * jitter(10))
					values[record.BytesPerOp], values[record.AllocsPerOp] = math.Round(ns/20), 3
				}
				s.Samples = append(s.Samples, record.Sample{Iterations: 100, Values: values})
			}
			run.Series = append(run.Series, s)
		}
	}
	return run
}

// Cells returns the cross product of its arguments.
func Cells(path matrix.Path, shapes []matrix.Shape, sizes ...matrix.Size) []matrix.Cell {
	var cells []matrix.Cell
	for _, shape := range shapes {
		for _, size := range sizes {
			cells = append(cells, matrix.Cell{Path: path, Shape: shape, Size: size})
		}
	}
	return cells
}

// Under returns the strategies under one codec.
func Under(codec string, strategies ...string) []matrix.Contender {
	var all []matrix.Contender
	for _, s := range strategies {
		all = append(all, matrix.Contender{Strategy: s, Codec: codec})
	}
	return all
}
