package measure

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
)

// loaded is a task's payloads as one process holds them. It judges the replies.
type loaded struct {
	process *driver.Process
	key     string
	task    *Task
	want    []payloads.Payload // the task's, or for a user's own shape what the subject made
	sealNs  float64
	right   *replies
}

// replies are the right ones for some payloads. A reply with the same digest needs
// no other check, which is what makes it affordable to check every one.
type replies struct {
	digests []jsonscan.Digest // for each payload
	audited bool              // a reply with each has been checked
}

var errRejected = errors.New("the subject rejected the payload")

// load gives the subject a task's payloads under a key, in the quickest way that it offers.
func (s *Session) load(ctx context.Context, key string, task *Task) (err error) {
	l := &loaded{process: s.Process, key: key, task: task, want: task.Payloads}
	s.sets[key] = l
	params := contract.Load{Key: key, Method: l.want[0].Method, Form: l.want[0].Form}
	if task.Own {
		return l.haveMade(ctx)
	}
	if s.snapshots != nil && task.snapshot != nil && s.Process.Hello.Snapshots == payloads.SnapshotFormat {
		if params.Snapshot = s.snapshots.name(task); params.Snapshot != "" {
			return l.send(ctx, params)
		}
	}
	if s.Process.Hello.Fresh {
		return l.send(ctx, withValues(params, l.want))
	}
	for i := 0; i < len(l.want) && err == nil; i++ {
		params.Key = contract.KeyOf(key, i)
		err = l.send(ctx, withValues(params, l.want[i:i+1]))
	}
	return err
}

// withValues splices a set into a load, which spares the values a scan.
func withValues(params contract.Load, set []payloads.Payload) json.RawMessage {
	var values []json.RawMessage
	for _, p := range set {
		values = append(values, p.JSON)
	}
	b, _ := codec.Std().Append(nil, params) // it holds only strings
	b = slices.Grow(b[:len(b)-1], totalBytes(set)+len(set)*(len(params.Key)+16)+32)
	b = append(append(b, `,"value":`...), values[0]...)
	if len(set) > 1 {
		b = contract.AppendSet(append(b, `,"more":`...), params.Key, values, 1)
	}
	return append(b, '}')
}

func (l *loaded) send(ctx context.Context, params any) error {
	// The contract asks only that it succeed, so an outside subject's result goes unread.
	var sealed contract.Loaded
	var result any
	if l.want[0].Form == contract.Sealed {
		result = &sealed
	}
	err := l.process.Call(ctx, contract.MethodLoad, params, result)
	if refusal, ok := errors.AsType[*peer.Error](err); ok {
		text, _ := json.Marshal(refusal) // it was JSON a moment ago
		return fmt.Errorf("%w: %.500s", errRejected, text)
	}
	l.sealNs = float64(sealed.SealNs)
	return err
}

// haveMade has the subject make values of its own shape, and say what their JSON is.
func (l *loaded) haveMade(ctx context.Context) error {
	order := &contract.Make{Shape: l.task.Cell.Shape, Size: l.task.Cell.Size}
	for _, p := range l.want {
		order.Seeds = append(order.Seeds, p.Seed)
	}
	made, err := l.callForSet(ctx, contract.MethodLoad, contract.Load{Key: l.key, Make: order})
	l.want = nil
	for _, value := range made {
		l.want = append(l.want, payloads.Payload{JSON: value})
	}
	return err
}

// callForSet calls a method whose result has a value for each payload.
func (l *loaded) callForSet(ctx context.Context, method string, params any) ([]json.RawMessage, error) {
	var result json.RawMessage
	if err := l.process.Call(ctx, method, params, &result); err != nil {
		return nil, err
	}
	object, _ := base64.StdEncoding.AppendDecode(nil, bytes.Trim(result, `"`)) // what is cut short is no object
	set, err := contract.ReadSet(object)
	if err != nil || len(set) != len(l.want) {
		return nil, fmt.Errorf("%s: the result does not hold %d values", method, len(l.want))
	}
	return set, nil
}

// plainDigests returns those of the plainest right reply with each payload on a path,
// where that is known.
func plainDigests(set []payloads.Payload, path matrix.Path) []jsonscan.Digest {
	id := firstID
	if path.InProcess() {
		id = contract.InProcessID
	}
	digests := make([]jsonscan.Digest, len(set))
	for i, p := range set {
		if p.IsResult() {
			digests[i] = jsonscan.DigestOf(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"result":%s}`, id, []byte(p.JSON)))
		}
	}
	return digests
}

// check says what is wrong with a reply for the payload at an index, or returns nil.
func (l *loaded) check(index int, reply []byte) error {
	if l.right.digests[index].Matches(reply) {
		return nil
	}
	verify := l.want[index].Verify
	if l.process.Outside {
		verify = l.want[index].VerifyOutside
	}
	if err := verify(reply); err != nil {
		if e, _ := jsonscan.ReadEnvelope(reply, nil); e.Error != nil && l.want[index].IsResult() {
			return fmt.Errorf("wrong reply: %w: %.500s", err, e.Error)
		}
		return fmt.Errorf("wrong reply: %w", err)
	}
	l.right.digests[index] = jsonscan.DigestOf(reply)
	return nil
}

// checkSamples checks the reply that an in-process path makes with each payload.
func (l *loaded) checkSamples(ctx context.Context, path matrix.Path) error {
	params := contract.Sample{Key: l.key, Path: path, All: true, Right: l.right.digests}
	samples, err := l.callForSet(ctx, contract.MethodSample, params)
	for i := 0; i < len(samples) && err == nil; i++ {
		if string(samples[i]) != contract.AsExpected {
			err = l.check(i, samples[i])
		}
	}
	return err
}

// burst has the subject time a burst in process, and checks its last reply.
func (l *loaded) burst(ctx context.Context, burst contract.Burst) (timed contract.Timed, err error) {
	last := (burst.From + burst.N - 1) % len(l.want)
	burst.Right = &l.right.digests[last]
	if err = l.process.Call(ctx, contract.MethodBurst, burst, &timed); err == nil && timed.Reply != nil {
		err = l.check(last, timed.Reply)
	}
	return timed, err
}

// Timed requests have ids of one width, so that none costs more than another.
const firstID, idCount = 10_000_000, 90_000_000

var requests atomic.Int64

// request returns a new request for the payload at an index.
func (l *loaded) request(index int) (id int, frame []byte) {
	id = firstID + int(requests.Add(1)%idCount)
	return id, driver.Request(id, contract.MethodGet, []byte(`{"key":"`+contract.KeyOf(l.key, index)+`"}`))
}

// takeID returns the id of a reply to a timed request, or 0 if it is no such reply.
// It writes firstID in its place, so that right replies with one payload are all alike.
func takeID(reply []byte) int {
	e := jsonscan.PeekEnvelope(reply)
	id, err := strconv.Atoi(string(e.ID))
	if err != nil || !e.IsReply() {
		return 0
	}
	copy(e.ID, strconv.Itoa(firstID))
	return id
}
