package timing

import (
	"context"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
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
	if s.process, err = driver.Start(ctx, *s.spec); err != nil {
		return err
	}
	s.cold = true
	return Timeable(s.process.Hello)
}

func (s *subject) close() {
	if s.process != nil {
		_ = s.process.Close() // how it exits is the suite's business
		s.process = nil
	}
}

func (s *subject) kill() {
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}

// Timeable says why a subject's timings would mean nothing, or returns nil.
func Timeable(hello contract.Hello) error {
	if hello.Instrumented != "" {
		return fmt.Errorf("refusing to time a %s build; build it without -race and -cover", hello.Instrumented)
	}
	return nil
}

// Offers returns an error that wraps [ErrNotOffered] if a subject cannot do the task.
func Offers(hello contract.Hello, task *Task) error {
	if path := task.Cell.Path; !hello.Offers(path) {
		return fmt.Errorf("path %s is %w by the subject", path, ErrNotOffered)
	}
	if form := task.Payload.Form; form != contract.Plain && !slices.Contains(hello.Forms, form) {
		return fmt.Errorf("shape %s is %w by the subject", task.Cell.Shape, ErrNotOffered)
	}
	return nil
}
