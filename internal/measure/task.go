package measure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
	"github.com/acp-bench/acp-bench/internal/render"
)

// A Task is a cell with its payloads, which have one method and one form, and are
// encoded in turn.
type Task struct {
	Cell     matrix.Cell
	Payloads []payloads.Payload
	// Own marks a user's own shape, whose values each subject makes for itself.
	Own bool
	// Recorded marks payloads from a user's traffic, of which nothing may be saved.
	Recorded bool
	// SoleCodec, if not empty, is the only built-in codec that is timed here.
	SoleCodec string

	// Connect, if not nil, makes the task's round trips in the place of the subject
	// contract. It is called once for each process, untimed. Payloads then gives
	// only the number of requests and their relative sizes, and each sample has
	// percentiles too.
	Connect func(context.Context, *driver.Process) (Caller, error)

	// snapshot is nil unless the payloads are of a built-in shape. A user's are never written down.
	snapshot func() ([]byte, error)
}

// A Caller makes the request for the payload at an index, and says how long the
// reply took. It checks the reply once the clock has stopped.
type Caller func(ctx context.Context, index int) (time.Duration, error)

// IsCall reports whether the payloads are notifications or requests.
func (t *Task) IsCall() bool { return t.Payloads[0].Form.IsCall() }

// MeanBytes returns the mean length of the payloads.
func (t *Task) MeanBytes() float64 {
	return float64(totalBytes(t.Payloads)) / float64(len(t.Payloads))
}

func totalBytes(set []payloads.Payload) (total int) {
	for _, p := range set {
		total += len(p.JSON)
	}
	return total
}

// Generate returns the task of a generated cell, whose shape is one of shapes.
func Generate(shapes []payloads.Shape, cell matrix.Cell, seed uint64) (*Task, error) {
	shape, err := payloads.Find(shapes, cell.Shape)
	if err != nil {
		return nil, err
	}
	set, err := shape.Set(cell.Size, seed)
	task := &Task{Cell: cell, Payloads: set, Own: shape.New != nil}
	if !task.Own {
		task.snapshot = sync.OnceValues(func() ([]byte, error) { return payloads.Snapshot(set) })
	}
	return task, err
}

// A Workload is the tasks of a run.
type Workload struct {
	Tasks    []*Task
	Traffic  *record.Traffic // nil unless payloads were recorded
	Warnings []string
}

// NewWorkload returns the cells that the preset and the selection name, with their
// payloads. A user's own shapes take the place of the preset's. So does a sample of
// any recorded traffic, unless it joins shapes that the selection names.
func NewWorkload(ctx context.Context, o Options) (w Workload, err error) {
	preset := o.Preset.WithShapes(payloads.Names(o.Own))
	sampled := new(traffic.Sampled)
	if len(o.Payloads.Files) > 0 {
		if sampled, err = o.Payloads.Sample(ctx, o.Seed); err != nil {
			return w, err
		}
		w.Traffic, w.Warnings = &sampled.Traffic, sampled.Warnings
	}
	if o.RepliesOnly {
		sampled.Calls = nil
		if t := w.Traffic; t != nil && t.Replies != t.Total() {
			share := render.Percent(t.Share(t.Replies))
			w.Warnings = append(w.Warnings, "timing only the replies in this traffic, which are "+share+" of its bytes")
		}
	}

	generated := map[matrix.Cell]*Task{} // by shape and size, for the paths to share
	cells := preset.Cells(o.Selection)
	for i, cell := range cells {
		soleCodec := preset.SoleCodec(cell, o.Selection)
		if i == 0 || cell.Path != cells[i-1].Path {
			w.addRecorded(sampled, cell.Path, soleCodec)
		}
		if w.Traffic != nil && len(o.Selection.Shapes) == 0 {
			continue
		}
		key := matrix.Cell{Shape: cell.Shape, Size: cell.Size}
		if generated[key] == nil {
			if generated[key], err = Generate(slices.Concat(payloads.Shapes, o.Own), key, o.Seed); err != nil {
				return w, err
			}
		}
		task := *generated[key]
		task.Cell, task.SoleCodec = cell, soleCodec
		w.Tasks = append(w.Tasks, &task)
	}
	if len(w.Tasks) == 0 && w.Traffic != nil {
		return w, errors.New("this traffic has no result to time, and its notifications and requests " +
			"are timed only by run, under the built-in codecs, with --path encode")
	}
	return w, nil
}

// addRecorded adds a sample's cells on a path. Where its calls are timed,
// every codec also times its results, so that the two add up to the whole.
func (w *Workload) addRecorded(s *traffic.Sampled, path matrix.Path, soleCodec string) {
	cells := s.Results
	if path.TimesCalls() {
		cells, soleCodec = slices.Concat(s.Results, s.Calls), ""
	}
	for _, c := range cells {
		cell := matrix.Cell{Path: path, Shape: c.Shape, Size: c.Size}
		w.Tasks = append(w.Tasks, &Task{Cell: cell, Payloads: c.Payloads, Recorded: true, SoleCodec: soleCodec})
	}
}
