package timing

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// Key is what every set of payloads is loaded under, so that a subject holds one at a time.
const Key = "payload"

// A Hand is a task's payloads as one process holds them. It judges the replies: the
// first with each payload in full, and any later one whose length differs, so that
// a subject cannot turn quick by turning wrong.
type Hand struct {
	process *driver.Process
	key     string
	want    []payloads.Payload
	sealNs  float64
	lengths []int // of the last reply with each payload that was found right
}

// Deal loads a task's payloads into a process: all of them, or on a path where it
// cannot take them in turn, the first.
func Deal(ctx context.Context, to *driver.Process, key string, task *Task) (*Hand, error) {
	return deal(ctx, to, key, task, task.inTurn(to.Hello.Fresh))
}

func deal(ctx context.Context, to *driver.Process, key string, task *Task, set []payloads.Payload) (*Hand, error) {
	h := &Hand{process: to, key: key, want: set, lengths: make([]int, len(set))}
	if task.Own {
		return h, h.haveMade(ctx, task.Cell)
	}
	if to.Hello.Fresh {
		return h, h.load(ctx, key, set)
	}
	for i := range set {
		if err := h.load(ctx, contract.KeyOf(key, i), set[i:i+1]); err != nil {
			return h, err
		}
	}
	return h, nil
}

func (h *Hand) load(ctx context.Context, key string, set []payloads.Payload) error {
	// The values are spliced in, to spare them a scan.
	params, _ := codec.Std().Append(nil, contract.Load{Key: key, Method: set[0].Method, Form: set[0].Form})
	values := lists.Map(set, func(p payloads.Payload) json.RawMessage { return p.JSON })
	params = slices.Grow(params[:len(params)-1], totalBytes(set)+len(set)*(len(key)+16)+32)
	params = append(append(params, `,"value":`...), values[0]...)
	if len(set) > 1 {
		params = contract.AppendSet(append(params, `,"more":`...), key, values, 1)
	}

	// The contract asks only that it succeed, so an outside subject's result goes unread.
	var loaded contract.Loaded
	var result any
	if set[0].Form == contract.Sealed {
		result = &loaded
	}
	err := h.process.Call(ctx, contract.MethodLoad, json.RawMessage(append(params, '}')), result)
	h.sealNs = float64(loaded.SealNs)
	return err
}

// haveMade has the subject make values of its own shape, and say what their JSON is.
func (h *Hand) haveMade(ctx context.Context, cell matrix.Cell) error {
	order := &contract.Make{Shape: cell.Shape, Size: cell.Size, Seeds: lists.Map(h.want, func(p payloads.Payload) uint64 { return p.Seed })}
	made, err := h.callForSet(ctx, contract.MethodLoad, contract.Load{Key: h.key, Make: order})
	if err == nil {
		h.want = lists.Map(made, func(value json.RawMessage) payloads.Payload { return payloads.Payload{JSON: value} })
	}
	return err
}

// callForSet calls a method whose result has a value for each payload.
func (h *Hand) callForSet(ctx context.Context, method string, params any) ([]json.RawMessage, error) {
	var result json.RawMessage
	if err := h.process.Call(ctx, method, params, &result); err != nil {
		return nil, err
	}
	object, _ := base64.StdEncoding.AppendDecode(nil, bytes.Trim(result, `"`)) // what is cut short is no object
	set, err := contract.ReadSet(object)
	if err != nil || len(set) != len(h.want) {
		return nil, fmt.Errorf("%s: the result does not hold %d values", method, len(h.want))
	}
	return set, nil
}

// Len returns the number of payloads.
func (h *Hand) Len() int { return len(h.want) }

// Request returns a new request for the payload at an index.
func (h *Hand) Request(i int) (id int, frame []byte) { return getRequest(contract.KeyOf(h.key, i)) }

// Check says what is wrong with a reply for the payload at an index, or returns nil.
func (h *Hand) Check(i int, reply []byte) error {
	if len(reply) > 0 && len(reply) == h.lengths[i] {
		return nil
	}
	verify := h.want[i].Verify
	if h.process.Outside {
		verify = h.want[i].VerifyOutside
	}
	if err := verify(reply); err != nil {
		return fmt.Errorf("wrong reply: %w", err)
	}
	h.lengths[i] = len(reply)
	return nil
}

// Get times one round trip for the payload at an index, and checks the reply.
func (h *Hand) Get(ctx context.Context, link *driver.Link, i int) (time.Duration, error) {
	id, request := h.Request(i)
	reply, took, err := link.RoundTrip(ctx, request)
	if err != nil {
		return 0, err
	}
	if ReplyID(reply) != id {
		return 0, fmt.Errorf("wrong reply: a line of %d bytes is not the reply to request %d", len(reply), id)
	}
	return took, h.Check(i, reply)
}

// Audit checks a reply with each payload that has had none: over a link, or if
// that is nil, as one operation on an in-process path makes it.
func (h *Hand) Audit(ctx context.Context, path matrix.Path, link *driver.Link) (err error) {
	if !slices.Contains(h.lengths, 0) {
		return nil
	}
	var replies []json.RawMessage
	if link == nil {
		replies, err = h.sample(ctx, path)
	}
	for i := 0; i < h.Len() && err == nil; i++ {
		if link == nil {
			err = h.Check(i, replies[i])
		} else if h.lengths[i] == 0 {
			_, err = h.Get(ctx, link, i)
		}
	}
	return err
}

func (h *Hand) sample(ctx context.Context, path matrix.Path) ([]json.RawMessage, error) {
	params := contract.Get{Key: h.key, Path: path, All: h.process.Hello.Fresh}
	if params.All {
		return h.callForSet(ctx, contract.MethodSample, params)
	}
	var sampled contract.Sampled
	err := h.process.Call(ctx, contract.MethodSample, params, &sampled)
	return []json.RawMessage{sampled.Reply}, err
}
