package timing

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/payloads/traffic"
	"github.com/acp-bench/acp-bench/internal/record"
)

// Key is what every payload is loaded under, so that a subject holds one at a time.
const Key = "payload"

// A Task is a cell with its payload.
type Task struct {
	Cell    matrix.Cell
	Payload payloads.Payload

	verdicts sync.Map // a reply's digest to a func() error; many contenders give the same bytes
}

// LoadParams returns the params with which to load the payload into a subject.
func (t *Task) LoadParams(key string) json.RawMessage {
	// The value is spliced in over a placeholder, to spare it a scan.
	const placeholder = "0}"
	head, _ := codec.Std().Append(nil, contract.Load{Key: key, Method: t.Payload.Method, Form: t.Payload.Form, Value: []byte("0")})
	return append(append(head[:len(head)-len(placeholder)], t.Payload.JSON...), '}')
}

// Verify says what is wrong with a subject's reply to the task, or returns nil.
func (t *Task) Verify(from *driver.Process, reply []byte) error {
	type key struct {
		digest  [sha256.Size]byte
		outside bool
	}
	verify := t.Payload.Verify
	if from.Outside {
		verify = t.Payload.VerifyOutside
	}
	verdict, _ := t.verdicts.LoadOrStore(key{sha256.Sum256(reply), from.Outside}, sync.OnceValue(func() error { return verify(reply) }))
	if err := verdict.(func() error)(); err != nil {
		return fmt.Errorf("wrong reply: %w", err)
	}
	return nil
}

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

	generated := map[matrix.Cell]payloads.Payload{} // by shape and size, for the paths to share
	cells := preset.Cells(sel)
	for i, cell := range cells {
		if i == 0 || cell.Path != cells[i-1].Path {
			for _, p := range sampled.Payloads {
				w.Tasks = append(w.Tasks, &Task{Cell: matrix.Cell{Path: cell.Path, Shape: p.Shape, Size: p.Size}, Payload: p.Payload})
			}
		}
		if len(recorded) > 0 && len(sel.Shapes) == 0 {
			continue
		}
		key := matrix.Cell{Shape: cell.Shape, Size: cell.Size}
		if _, ok := generated[key]; !ok {
			p, err := payloads.Generate(cell.Shape, cell.Size, seed)
			if err != nil {
				return nil, err
			}
			generated[key] = p
		}
		w.Tasks = append(w.Tasks, &Task{Cell: cell, Payload: generated[key]})
	}
	return w, nil
}
