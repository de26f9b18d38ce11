package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/internal/jsonscan"
	"github.com/acp-bench/acp-bench/internal/payloads"
	"github.com/acp-bench/acp-bench/peer"
)

func (s *subject) load(_ context.Context, req *peer.Request) (any, error) {
	params, err := decodeLoad(req)
	if err != nil {
		return nil, err
	}
	defer pauseCollector()() // nearly all that a load allocates is kept
	var result any
	if params.Make != nil {
		result, err = s.make(params.Key, *params.Make)
	} else {
		result, err = s.take(params)
	}
	if err != nil {
		return nil, peer.InvalidParams(err)
	}
	if params.Snapshot != "" { // a measurement comes next, and begins with a cycle of its own
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endPause()
		s.endPause = pauseCollector()
	}
	return result, nil
}

func (s *subject) take(params contract.Load) (contract.Loaded, error) {
	var set []*Held
	kind := payloads.Payload{Method: params.Method, Form: params.Form}
	err := eachValue(params, func(value any, size int) error {
		held, err := holdValue(value, size, kind, s.opts)
		set = append(set, held)
		return err
	})
	if err != nil {
		return contract.Loaded{}, err
	}
	if kind.Unencodable() { // a load over a wire begins no measurement that would do this
		s.logLevel.Set(levelSilent)
	}
	s.keep(params.Key, set)
	return contract.Loaded{SealNs: int64(set[0].SealTime)}, nil
}

// eachValue goes through the set that a load holds or names.
func eachValue(params contract.Load, each func(value any, size int) error) (err error) {
	var more []json.RawMessage
	switch {
	case params.Snapshot != "":
		file, err := os.OpenInRoot(os.Getenv(contract.SnapshotsEnv), params.Snapshot)
		if err != nil {
			return err
		}
		defer file.Close()
		return payloads.Restore(file, each)
	case params.Value == nil:
		return errors.New(`"value" is missing`)
	case params.More != nil:
		if more, err = contract.ReadSet(params.More); err != nil {
			return fmt.Errorf(`"more": %w`, err)
		}
	}
	for _, text := range slices.Insert(more, 0, params.Value) {
		value, err := payloads.Payload{Method: params.Method, Form: params.Form, JSON: text}.Value()
		if err != nil {
			return err
		}
		if err := each(value, len(text)); err != nil {
			return err
		}
	}
	return nil
}

// make tells the driver what the right replies are. A shape's values may hold
// the time of day, and an earlier build's may have other fields.
func (s *subject) make(key string, order contract.Make) ([]byte, error) {
	shape, err := payloads.Find(s.cfg.Shapes, order.Shape)
	if err != nil || len(order.Seeds) == 0 {
		return nil, cmp.Or(err, errors.New(`"seeds" is empty`))
	}
	var set []*Held
	var made []json.RawMessage
	for _, seed := range order.Seeds {
		value, payload, err := shape.Make(order.Size, seed)
		if err != nil {
			return nil, err
		}
		held, err := HoldOwn(value, payload, s.opts)
		if err != nil {
			return nil, err
		}
		set, made = append(set, held), append(made, payload.JSON)
	}
	s.keep(key, set)
	return contract.AppendSet(nil, key, made, 0), nil
}

// keep frees the buffers that replies with a larger value left in pools, which takes
// two cycles. They would slow the new set's timing. For the old values themselves,
// the cycle that begins a measurement is enough.
func (s *subject) keep(key string, set []*Held) {
	s.mu.Lock()
	old := s.held[key]
	s.held[key] = set
	s.mu.Unlock()
	if old != nil && old[0].Size > set[0].Size {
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
	fields := map[string]any{"key": &params.Key, "method": &params.Method, "form": &params.Form, "make": &params.Make, "snapshot": &params.Snapshot}
	scanErr := jsonscan.Members(req.Params.JSON, func(name, value []byte) {
		if field := fields[string(name)]; field != nil && json.Unmarshal(value, field) != nil {
			err = fmt.Errorf("%q has the wrong type", name)
		} else if string(name) == "value" {
			params.Value = value
		} else if string(name) == "more" {
			params.More = value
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
	s.endPause()
	set, err := s.find(params.Key)
	if s.measurement.served != nil {
		s.measurement.served.Request()
	}
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return set[0].Answer()
}

// find returns the set under a key, or the one value of a set that the key names.
// It needs s.mu held.
func (s *subject) find(key string) ([]*Held, error) {
	if set := s.held[key]; set != nil {
		return set, nil
	}
	if name, i := contract.SplitKey(key); i < len(s.held[name]) {
		return s.held[name][i : i+1], nil
	}
	return nil, peer.InvalidParams(fmt.Errorf("nothing is loaded under the key %.100q", key))
}
