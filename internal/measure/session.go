package measure

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/record"
)

// Key is what a task's payloads are loaded under, so that each task replaces the last.
const Key = "payload"

// A Session is one process of a subject, and the payloads that it holds.
type Session struct {
	Process *driver.Process // nil until it is started, and once it is closed

	spec      driver.Spec
	snapshots *snapshots   // nil if payloads go only by pipe
	path      matrix.Path  // of the task in hand
	link      *driver.Link // nil unless that path is a wire
	sets      map[string]*loaded
	replied   bool // with a payload
}

// Open starts a subject, loads a task under [Key], and checks a reply with each payload.
func Open(ctx context.Context, spec driver.Spec, task *Task) (*Session, error) {
	s := &Session{spec: spec, path: task.Cell.Path}
	err := s.start(ctx)
	if err == nil && !s.path.InProcess() {
		err = s.connect(ctx)
	}
	if err == nil {
		err = s.add(ctx, Key, task)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the process.
func (s *Session) Close() {
	if s.Process != nil {
		s.Process.Kill()
		s.Process, s.link = nil, nil
	}
}

func (s *Session) start(ctx context.Context) (err error) {
	if s.Process != nil {
		return nil
	}
	spec := s.spec
	if os.Getenv("GOMAXPROCS") == "" { // or Go's runtime would change it when the process is confined to one CPU
		spec.Env = slices.Concat([]string{"GOMAXPROCS=" + strconv.Itoa(runtime.GOMAXPROCS(0))}, spec.Env)
	}
	if s.snapshots != nil {
		spec.Env = slices.Concat(spec.Env, []string{contract.SnapshotsEnv + "=" + s.snapshots.dir})
	}
	s.sets = map[string]*loaded{}
	s.Process, err = driver.Start(ctx, spec)
	return err
}

func (s *Session) connect(ctx context.Context) (err error) {
	s.link, err = s.Process.Link(ctx, s.path)
	return err
}

func (s *Session) disconnect() {
	if s.link != nil {
		s.link.Close()
		s.link = nil
	}
}

// hold leaves the subject holding a task's payloads and nothing else, since an
// unrelated live value slows an encode. One that has them from another path keeps them.
func (s *Session) hold(ctx context.Context, task *Task) error {
	s.path = task.Cell.Path
	if old := s.sets[Key]; old != nil && s.Process != nil {
		if &old.task.Payloads[0] == &task.Payloads[0] {
			return nil
		}
		if len(old.want) > len(task.Payloads) && !s.Process.Hello.Fresh {
			s.Close() // the four methods have no way to drop a key
		}
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.load(ctx, Key, task)
}

// add loads a task's payloads under a key, and checks a reply with each.
func (s *Session) add(ctx context.Context, key string, task *Task) error {
	ctx, cancel := driver.Within(ctx, max(stepTimeout, s.spec.Timeout))
	defer cancel()
	if err := s.load(ctx, key, task); err != nil {
		return err
	}
	s.sets[key].right = &replies{digests: plainDigests(s.sets[key].want, s.path)}
	return s.audit(ctx, key)
}

// audit checks a reply with each payload under a key, unless an earlier process has had that.
func (s *Session) audit(ctx context.Context, key string) error {
	set := s.sets[key]
	if set.right.audited {
		return nil
	}
	set.right.audited = true
	if s.path.InProcess() {
		return set.checkSamples(ctx, s.path)
	}
	for i := range set.want {
		if _, err := s.get(ctx, set, i); err != nil {
			return err
		}
	}
	return nil
}

// Get is the [Caller] of the payloads under [Key], on a path that is a wire.
func (s *Session) Get(ctx context.Context, index int) (time.Duration, error) {
	return s.get(ctx, s.sets[Key], index)
}

func (s *Session) get(ctx context.Context, set *loaded, index int) (time.Duration, error) {
	id, request := set.request(index)
	reply, took, err := s.link.RoundTrip(ctx, request)
	if err != nil {
		return 0, err
	}
	if takeID(reply) != id {
		return 0, fmt.Errorf("wrong reply: a line of %d bytes is not the reply to request %d", len(reply), id)
	}
	return took, set.check(index, reply)
}

// usage ends a measurement, and returns what the subject says that one operation cost.
func (s *Session) usage(ctx context.Context) (map[record.Unit]float64, error) {
	var usage contract.Usage
	if err := s.Process.Call(ctx, contract.MethodEnd, struct{}{}, &usage); err != nil {
		return nil, err
	}
	// Whole numbers, as go test gives, but to the nearest, so that 0.999 is 1.
	values := map[record.Unit]float64{
		record.BytesPerOp:  math.Round(usage.Bytes),
		record.AllocsPerOp: math.Round(usage.Allocs),
	}
	if usage.CPUNs > 0 {
		values[record.CPUNsPerOp] = tenths(usage.CPUNs)
	}
	return values, nil
}
