package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/matrix"
	"github.com/acp-bench/acp-bench/peer"
)

// A measurement lasts from begin to end. At most one of its meters is set.
type measurement struct {
	bursts *burstMeter
	peer   *Peer // whose work bursts times
	work   *Rotation
	served *wireMeter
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

func (s *subject) sample(params contract.Sample) (any, error) {
	p, work, err := s.rotations(params.Path, s.opts, params.Key)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	var replies []json.RawMessage
	for i, op := range work[0].Ops {
		reply := op.Sample()
		if i < len(params.Right) && params.Right[i].Matches(reply) {
			reply = []byte(contract.AsExpected)
		}
		replies = append(replies, reply)
	}
	return contract.AppendSet(nil, params.Key, replies, 0), nil
}

func (s *subject) begin(params contract.Begin) (any, error) {
	s.endMeasurement()
	if !params.Path.InProcess() {
		s.endPause()
		s.logLevel.Set(levelSilent)
		s.measurement.served = beginServed(params.WarmUp)
		return contract.Begun{}, nil
	}
	p, work, err := s.rotations(params.Path, s.opts, params.Key)
	if err != nil {
		return nil, err
	}
	defer s.endPause() // once the meter has paused the collector for itself
	bursts, begun := beginBursts(work[0].Run, work[0].Renew, params)
	s.measurement = measurement{bursts: bursts, peer: p, work: work[0]}
	return begun, nil
}

var errNotBegun = peer.InvalidParams(errors.New("no measurement of that kind has begun"))

func (s *subject) burst(params contract.Burst) (any, error) {
	if s.measurement.bursts == nil {
		return nil, errNotBegun
	}
	var unexpected []byte
	timed := s.measurement.bursts.Burst(params, func() {
		if params.Right == nil {
			return
		}
		if reply := s.measurement.work.Reply(); !params.Right.Matches(reply) {
			unexpected = bytes.Clone(reply)
		}
	})
	timed.Reply = unexpected
	return timed, nil
}

func (s *subject) count(struct{}) (any, error) {
	if s.measurement.served == nil {
		return nil, errNotBegun
	}
	s.measurement.served.Count()
	return struct{}{}, nil
}

func (s *subject) end(struct{}) (any, error) {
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
