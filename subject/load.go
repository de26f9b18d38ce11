package subject

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/internal/serve"
	"github.com/acp-bench/acp-bench/peer"
)

func (s *subject) load(_ context.Context, req *peer.Request) (any, error) {
	params, err := decodeLoad(req)
	if err != nil {
		return nil, err
	}
	if params.Value == nil {
		return nil, peer.InvalidParams(errors.New(`"value" is missing`))
	}
	payload := payloads.Payload{Method: params.Method, Form: params.Form, JSON: params.Value}
	held, err := serve.Hold(payload, s.opts)
	if err != nil {
		return nil, peer.InvalidParams(err)
	}
	if payload.Unencodable() { // a load over a wire begins no measurement that would do this
		s.logLevel.Set(levelSilent)
	}
	s.keep(params.Key, held)
	return contract.Loaded{SealNs: int64(held.SealTime)}, nil
}

// keep frees a larger value that held replaces, and with it the buffers that its
// replies left in pools, which take two cycles. Either would slow held's timing.
// For a smaller one, the cycle that begins a measurement is enough.
func (s *subject) keep(key string, held *serve.Held) {
	s.mu.Lock()
	old := s.held[key]
	s.held[key] = held
	s.mu.Unlock()
	if old != nil && old.Size > held.Size {
		runtime.GC()
		runtime.GC()
	}
}

// decodeLoad cuts the value out rather than have the codec scan and copy it: a
// run loads thousands, and every contender should get its own the same way.
func decodeLoad(req *peer.Request) (params contract.Load, err error) {
	if req.Params.JSON == nil {
		return params, req.Decode(&params)
	}
	fields := map[string]any{"key": &params.Key, "method": &params.Method, "form": &params.Form}
	scanErr := jsonscan.Members(req.Params.JSON, func(name, value []byte) {
		if field := fields[string(name)]; field != nil && json.Unmarshal(value, field) != nil {
			err = fmt.Errorf("%q must be a string", name)
		} else if string(name) == "value" {
			params.Value = value
		}
	})
	if err = errors.Join(scanErr, err); err != nil {
		return params, peer.InvalidParams(err)
	}
	return params, nil
}

func (s *subject) get(_ context.Context, req *peer.Request) (any, error) {
	var params contract.Get
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	held, err := s.find(params.Key)
	if s.measurement.served != nil {
		s.measurement.served.Request()
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return held.Answer()
}

// find needs s.mu held.
func (s *subject) find(key string) (*serve.Held, error) {
	held := s.held[key]
	if held == nil {
		return nil, peer.InvalidParams(fmt.Errorf("nothing is loaded under the key %.100q", key))
	}
	return held, nil
}
