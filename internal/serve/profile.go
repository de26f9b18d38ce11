package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/contract/stress"
	"github.com/acp-bench/acp-bench/peer"
)

// stress is the load on an in-process path. On the others, the driver makes it.
func (s *subject) stress(ctx context.Context, req *peer.Request) (any, error) {
	var params contract.Stress
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	p, work, err := s.rotations(params.Path, s.stagedOptions(), params.Key, cmp.Or(params.Behind, params.Key))
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return stress.Run(ctx, params, work[0].Try, work[1].Try)
}

func (s *subject) startProfile(params contract.StartProfile) (any, error) {
	if s.stopProfile != nil {
		return nil, peer.InvalidParams(errors.New("a profile is already being taken"))
	}
	if params.Kind == contract.ProfileCPU {
		s.staged.Label(s.opts.Codec)
	}
	stop, err := startProfile(params.Kind)
	if err != nil {
		s.staged.Unlabel()
		return nil, peer.InvalidParams(err)
	}
	s.stopProfile = stop
	s.logLevel.Set(levelSilent)
	return struct{}{}, nil
}

func (s *subject) finishProfile(struct{}) (any, error) {
	if s.stopProfile == nil {
		return nil, errNotBegun
	}
	stop := s.stopProfile
	s.stopProfile = nil
	s.staged.Unlabel()
	s.logLevel.Set(slog.LevelInfo)
	return stop(), nil
}
