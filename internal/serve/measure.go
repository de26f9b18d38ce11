package serve

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/lists"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/serve/meter"
	"github.com/acp-bench/acp-bench/peer"
)

// A measurement lasts from begin to end. At most one of its meters is set.
type measurement struct {
	bursts *meter.Bursts
	peer   *Peer // what bursts times
	served *meter.Served
}

// levelSilent keeps the log's writer out of a measurement.
const levelSilent = slog.LevelError + 1

// rotations returns a new in-process peer, for the caller to close, and its work
// on the set under each key. It needs s.mu held.
func (s *subject) rotations(path matrix.Path, opts peer.Options, keys ...string) (*Peer, []*Rotation, error) {
	p, err := NewPeer(path, opts)
	if err != nil {
		return nil, nil, peer.InvalidParams(err)
	}
	var rotations []*Rotation
	for _, key := range keys {
		set, err := s.find(key)
		if err != nil {
			p.Close()
			return nil, nil, err
		}
		rotations = append(rotations, p.Rotate(set))
	}
	return p, rotations, nil
}

func (s *subject) sample(_ context.Context, req *peer.Request) (any, error) {
	var params contract.Get
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p, work, err := s.rotations(params.Path, s.opts, params.Key)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if !params.All {
		return contract.Sampled{Reply: work[0].Ops[0].Sample()}, nil
	}
	replies := lists.Map(work[0].Ops, func(op Op) json.RawMessage { return op.Sample() })
	return contract.AppendSet(nil, params.Key, replies, 0), nil
}

func (s *subject) begin(_ context.Context, req *peer.Request) (any, error) {
	var params contract.Begin
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endMeasurement()
	if !params.Path.InProcess() {
		s.logLevel.Set(levelSilent)
		s.measurement.served = meter.BeginServed(params.WarmUp)
		return contract.Begun{}, nil
	}
	p, work, err := s.rotations(params.Path, s.opts, params.Key)
	if err != nil {
		return nil, err
	}
	op, renew := work[0].Ops[0].Run, func(int, int) {}
	if params.Fresh {
		op, renew = work[0].Run, work[0].Renew
	}
	bursts, begun := meter.BeginBursts(op, renew, params)
	s.measurement = measurement{bursts: bursts, peer: p}
	return begun, nil
}

var errNotBegun = peer.InvalidParams(errors.New("no measurement of that kind has begun"))

func (s *subject) burst(_ context.Context, req *peer.Request) (any, error) {
	var params contract.Burst
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measurement.bursts == nil {
		return nil, errNotBegun
	}
	return contract.Timed{Ns: int64(s.measurement.bursts.Burst(params))}, nil
}

func (s *subject) count(context.Context, *peer.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measurement.served == nil {
		return nil, errNotBegun
	}
	s.measurement.served.Count()
	return struct{}{}, nil
}

func (s *subject) end(context.Context, *peer.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.endMeasurement(), nil
}

// endMeasurement needs s.mu held.
func (s *subject) endMeasurement() (usage contract.Usage) {
	switch m := s.measurement; {
	case m.bursts != nil:
		usage = m.bursts.End()
		m.peer.Close()
	case m.served != nil:
		usage = m.served.End()
		s.logLevel.Set(slog.LevelInfo)
	}
	s.measurement = measurement{}
	return usage
}
