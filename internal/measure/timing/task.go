package timing

import (
	"gonum.org/v1/gonum/stat"

	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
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
}

// IsCall reports whether the payloads are notifications or requests.
func (t *Task) IsCall() bool { return t.Payloads[0].Form.IsCall() }

// Generate returns the task of a generated cell, whose shape is one of shapes.
func Generate(shapes []payloads.Shape, cell matrix.Cell, seed uint64) (*Task, error) {
	shape, err := payloads.Find(shapes, cell.Shape)
	if err != nil {
		return nil, err
	}
	set, err := shape.Set(cell.Size, seed)
	return &Task{Cell: cell, Payloads: set, Own: shape.New != nil}, err
}

// inTurn returns the payloads that are timed. Over a wire any subject can be asked
// for each in turn; in process, only one that offers fresh payloads can take them so.
func (t *Task) inTurn(fresh bool) []payloads.Payload {
	if fresh || !t.Cell.Path.InProcess() {
		return t.Payloads
	}
	return t.Payloads[:1]
}

func totalBytes(set []payloads.Payload) (total int) {
	for _, p := range set {
		total += len(p.JSON)
	}
	return total
}

// MeanBytes returns the mean length of some payloads.
func MeanBytes(set []payloads.Payload) float64 { return float64(totalBytes(set)) / float64(len(set)) }

// fairShare returns the fewest payloads in a row whose mean length is within about
// 2% of the whole set's. With fewer, a burst's time would say which ones it drew.
func fairShare(set []payloads.Payload) int {
	lengths := lists.Map(set, func(p payloads.Payload) float64 { return float64(len(p.JSON)) })
	mean, sd := stat.PopMeanStdDev(lengths, nil)
	spread := sd / mean / 0.02
	return min(len(set), 1+int(spread*spread))
}
