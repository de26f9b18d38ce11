package timing

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/payloads"
)

// A subject is a spec's process in one round, started when it is first needed.
type subject struct {
	spec    *driver.Spec
	process *driver.Process
	replied bool // with a payload, in this round

	hand  *Hand              // nil until it holds one
	dealt []payloads.Payload // what hand was made from
}

func (s *subject) start(ctx context.Context) (err error) {
	if s.process != nil {
		return nil
	}
	spec := *s.spec
	if os.Getenv("GOMAXPROCS") == "" { // or Go's runtime would change it in the middle of a heat on one CPU
		spec.Env = slices.Insert(slices.Clone(spec.Env), 0, "GOMAXPROCS="+strconv.Itoa(runtime.GOMAXPROCS(0)))
	}
	s.process, err = driver.Start(ctx, spec)
	return err
}

// hold leaves the subject holding a set and nothing else, since an unrelated live
// value slows an encode. One that has the set from another path keeps it.
func (s *subject) hold(ctx context.Context, task *Task, set []payloads.Payload) (err error) {
	if len(s.dealt) == len(set) && &s.dealt[0] == &set[0] {
		return nil
	}
	if len(s.dealt) > len(set) && !s.process.Hello.Fresh { // it has no way to drop a key
		s.kill()
		if err := s.start(ctx); err != nil {
			return err
		}
	}
	s.hand, err = deal(ctx, s.process, Key, task, set)
	s.dealt = set
	return err
}

func (s *subject) kill() {
	if s.process != nil {
		s.process.Kill()
		s.process, s.hand, s.dealt = nil, nil, nil
	}
}
