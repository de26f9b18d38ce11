package timing

import (
	"context"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
)

// A Workload is the tasks of a run.
type Workload struct {
	Tasks    []*Task
	Traffic  *record.Traffic // nil unless payloads were recorded
	Warnings []string
}

// NewWorkload returns the cells that a preset and a selection name, with their
// payloads. A sample of any recorded traffic takes the place of the generated
// shapes, or joins those that sel names.
func NewWorkload(ctx context.Context, preset matrix.Preset, sel matrix.Selection, recorded []string, seed uint64) (*Workload, error) {
	w := new(Workload)
	sampled := new(traffic.Sampled)
	if len(recorded) > 0 {
		var err error
		if sampled, err = traffic.Sample(ctx, recorded, seed); err != nil {
			return nil, err
		}
		w.Traffic, w.Warnings = &sampled.Traffic, sampled.Warnings
	}

	generated := map[matrix.Cell]*Task{} // by shape and size, for the paths to share
	cells := preset.Cells(sel)
	for i, cell := range cells {
		if i == 0 || cell.Path != cells[i-1].Path {
			for _, p := range sampled.Payloads {
				w.Tasks = append(w.Tasks, &Task{
					Cell: matrix.Cell{Path: cell.Path, Shape: p.Shape, Size: p.Size}, Payloads: []payloads.Payload{p.Payload}, SoleCodec: preset.SoleCodec(cell, sel),
				})
			}
		}
		if len(recorded) > 0 && len(sel.Shapes) == 0 {
			continue
		}
		key := matrix.Cell{Shape: cell.Shape, Size: cell.Size}
		if generated[key] == nil {
			var err error
			if generated[key], err = Generate(payloads.Shapes, key, seed); err != nil {
				return nil, err
			}
		}
		task := *generated[key]
		task.Cell, task.SoleCodec = cell, preset.SoleCodec(cell, sel)
		w.Tasks = append(w.Tasks, &task)
	}
	return w, nil
}
