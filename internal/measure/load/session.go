// Package load measures subjects with many requests in flight.
package load

import (
	"context"
	"time"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/internal/driver"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/measure/timing"
)

// patience is how long a subject may take over what it was last asked.
const patience = 2 * time.Minute

// A Session is a fresh subject, to be put under load on one path.
type Session struct {
	Process *driver.Process

	path   matrix.Path
	link   *driver.Link // nil on an in-process path
	loaded map[string]*timing.Hand
}

// Open starts a subject and loads a task under [timing.Key].
func Open(ctx context.Context, spec *driver.Spec, task *timing.Task) (*Session, error) {
	process, err := driver.Start(ctx, *spec)
	if err != nil {
		return nil, err
	}
	s := &Session{Process: process, path: task.Cell.Path, loaded: map[string]*timing.Hand{}}
	if !s.path.InProcess() {
		s.link, err = process.Link(ctx, s.path)
	}
	if err == nil {
		err = s.Load(ctx, timing.Key, task)
	}
	if err != nil {
		process.Kill()
		return nil, err
	}
	return s, nil
}

// Close ends the subject.
func (s *Session) Close() { s.Process.Kill() }

// Load gives the subject a task's payloads, and checks a reply with each.
func (s *Session) Load(ctx context.Context, key string, task *timing.Task) (err error) {
	ctx, cancel := driver.Within(ctx, patience)
	defer cancel()
	onPath := *task
	onPath.Cell.Path = s.path
	if s.loaded[key], err = timing.Deal(ctx, s.Process, key, &onPath); err != nil {
		return err
	}
	return s.loaded[key].Audit(ctx, s.path, s.link)
}

// Stress puts the subject under the load that params give, on the session's path.
func (s *Session) Stress(ctx context.Context, params contract.Stress) (got contract.Stressed, err error) {
	ctx, cancel := driver.Within(ctx, time.Duration(params.Ns)+patience)
	defer cancel()
	params.Path = s.path
	if s.link == nil {
		err = s.Process.Call(ctx, contract.MethodStress, params, &got)
		return got, err
	}
	m := s.multiplex(ctx)
	defer m.stop()
	return stress.Run(ctx, params, func() error { return m.get(params.Key) }, func() error { return m.get(params.Behind) })
}
