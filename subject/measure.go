package subject

import (
	"errors"
	"log/slog"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/internal/meter"
	"github.com/acp-bench/acp-bench/internal/workload"
	"github.com/acp-bench/acp-bench/peer"
)

// A measurement lasts from begin to end. At most one of its meters is set.
type measurement struct {
	bursts *meter.Bursts
	op     workload.Op // what bursts runs
	served *meter.Served
}

// op needs s.mu held.
func (s *subject) op(key string, path matrix.Path) (workload.Op, error) {
	held, err := s.find(key)
	if err != nil {
		return workload.Op{}, err
	}
	op, err := held.Op(path, s.opts)
	if err != nil {
		return op, peer.InvalidParams(err)
	}
	return op, nil
}

func (s *subject) sample(req *peer.Request) (any, error) {
	var params contract.Get
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	op, err := s.op(params.Key, params.Path)
	if err != nil {
		return nil, err
	}
	defer op.Close()
	return contract.Sampled{Reply: op.Sample()}, nil
}

func (s *subject) begin(req *peer.Request) (any, error) {
	var params contract.Begin
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endMeasurement()
	if !params.Path.InProcess() {
		s.logLevel.Set(slog.LevelError + 1) // as in process, the log's writer is not timed
		s.measurement.served = meter.BeginServed()
		return contract.Begun{}, nil
	}
	op, err := s.op(params.Key, params.Path)
	if err != nil {
		return nil, err
	}
	bursts, begun := meter.BeginBursts(op.Run, params)
	s.measurement = measurement{bursts: bursts, op: op}
	return begun, nil
}

var errNotBegun = peer.InvalidParams(errors.New("no measurement of that kind has begun"))

func (s *subject) burst(req *peer.Request) (any, error) {
	var params contract.Burst
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measurement.bursts == nil {
		return nil, errNotBegun
	}
	return contract.Timed{Ns: int64(s.measurement.bursts.Burst(params.N))}, nil
}

func (s *subject) count(*peer.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measurement.served == nil {
		return nil, errNotBegun
	}
	s.measurement.served.Count()
	return struct{}{}, nil
}

func (s *subject) end(*peer.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.endMeasurement(), nil
}

// endMeasurement needs s.mu held.
func (s *subject) endMeasurement() (usage contract.Usage) {
	switch m := s.measurement; {
	case m.bursts != nil:
		usage = m.bursts.End()
		m.op.Close()
	case m.served != nil:
		usage = m.served.End()
		s.logLevel.Set(slog.LevelInfo)
	}
	s.measurement = measurement{}
	return usage
}
