package timing

import (
	"context"

	"github.com/acp-bench/acp-bench/internal/driver"
)

// A subject is a spec's process in one round, started when it is first needed.
type subject struct {
	spec    *driver.Spec
	process *driver.Process
	cold    bool // it has yet to reply with a payload
	lastID  int  // of its timed requests
}

func (s *subject) start(ctx context.Context) (err error) {
	if s.process != nil {
		return nil
	}
	s.process, err = driver.Start(ctx, *s.spec)
	s.cold = true
	return err
}

func (s *subject) kill() {
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}
