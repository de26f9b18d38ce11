package timing

import (
	"context"
	"errors"
	"slices"

	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Workload is the tasks of a run.
type Workload struct {
	Tasks    []*Task
	Traffic  *record.Traffic // nil unless payloads were recorded
	Warnings []string
}

// NewWorkload returns the cells that a preset and a selection name, with their
// payloads. A user's own shapes take the place of the preset's. So does a sample of
// any recorded traffic, unless it joins shapes that sel names.
func NewWorkload(ctx context.Context, preset matrix.Preset, sel matrix.Selection, recorded traffic.Recording, seed uint64, own ...payloads.Shape) (*Workload, error) {
	w, preset := new(Workload), preset.WithShapes(payloads.Names(own))
	sampled := new(traffic.Sampled)
	if len(recorded.Files) > 0 {
		var err error
		if sampled, err = recorded.Sample(ctx, seed); err != nil {
			return nil, err
		}
		w.Traffic, w.Warnings = &sampled.Traffic, sampled.Warnings
	}

	generated := map[matrix.Cell]*Task{} // by shape and size, for the paths to share
	cells := preset.Cells(sel)
	for i, cell := range cells {
		if i == 0 || cell.Path != cells[i-1].Path {
			w.addRecorded(sampled, cell.Path, preset.SoleCodec(cell, sel))
		}
		if w.Traffic != nil && len(sel.Shapes) == 0 {
			continue
		}
		key := matrix.Cell{Shape: cell.Shape, Size: cell.Size}
		if generated[key] == nil {
			var err error
			if generated[key], err = Generate(slices.Concat(payloads.Shapes, own), key, seed); err != nil {
				return nil, err
			}
		}
		task := *generated[key]
		task.Cell, task.SoleCodec = cell, preset.SoleCodec(cell, sel)
		w.Tasks = append(w.Tasks, &task)
	}
	if len(w.Tasks) == 0 && w.Traffic != nil {
		return nil, errNoResults
	}
	return w, nil
}

var errNoResults = errors.New("this traffic has no result to time, and its notifications and requests are timed only by run, under the built-in codecs, with --path encode")

// addRecorded adds a sample's cells on a path. Its calls are timed only on encode,
// where every codec also times its results, so that the two add up to the whole.
func (w *Workload) addRecorded(s *traffic.Sampled, path matrix.Path, soleCodec string) {
	cells := s.Results
	if path == matrix.Encode {
		cells, soleCodec = slices.Concat(s.Results, s.Calls), ""
	}
	for _, c := range cells {
		w.Tasks = append(w.Tasks, &Task{Cell: matrix.Cell{Path: path, Shape: c.Shape, Size: c.Size}, Payloads: c.Payloads, Recorded: true, SoleCodec: soleCodec})
	}
}

// DropCalls drops the recorded notifications and requests, for a job that does
// not time the built-in references.
func (w *Workload) DropCalls() error {
	if w.Tasks = slices.DeleteFunc(w.Tasks, (*Task).IsCall); len(w.Tasks) == 0 {
		return errNoResults
	}
	if t := w.Traffic; t != nil && t.Replies != t.Total() {
		w.Warnings = append(w.Warnings, "timing only the replies in this traffic, which are "+render.Percent(t.Share(t.Replies))+" of its bytes")
	}
	return nil
}
