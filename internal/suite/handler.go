package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/acp-bench/acp-bench/codec"
	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// methodMemory has a subject play requests to itself over the memory transport,
// which the driver cannot reach from outside.
const methodMemory = "_bench/memory"

type memoryParams struct {
	// Rounds are sent in turn, each once the one before has been answered.
	Rounds [][]json.RawMessage `json:"rounds"`
}

type memoryResult struct {
	// Replies are bytes, so that no encoder mends them on their way to the driver.
	Replies [][]byte `json:"replies"`
}

// A report is the result of a staged case.
type report struct {
	Held bool   `json:"held"`
	Saw  string `json:"saw,omitempty"`
}

// Handler returns a subject's side of the suite. It serves _bench/case and
// _bench/memory, and answers any other method with [peer.MethodNotFound].
//
// Staged cases, and those over memory, run on connections of their own with the
// Strategy, Codec and Logger of opts, which should be those of the connection
// that the handler serves.
func Handler(opts peer.Options) peer.Handler {
	opts.Handler, opts.Stamp = nil, nil
	if opts.Codec == nil {
		opts.Codec = codec.Std()
	}
	return func(ctx context.Context, req *peer.Request) (any, error) {
		switch req.Method {
		case contract.MethodCase:
			return stage{ctx, opts}.act(req)
		case methodMemory:
			return stage{ctx, opts}.relay(req)
		}
		return nil, peer.MethodNotFound(req.Method)
	}
}

func (s stage) act(req *peer.Request) (any, error) {
	var params contract.Case
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(cases, func(c *testCase) bool { return c.Name == params.Name && c.isActed() })
	if i < 0 {
		return nil, peer.InvalidParams(fmt.Errorf("no handler acts out a case %q", params.Name))
	}
	c := cases[i]
	if c.Handler != nil {
		return c.Handler()
	}
	err := c.Stage(s)
	if err == nil {
		return report{Held: true}, nil
	}
	if IsGuarantee(c.Name) && !errors.As(err, new(notGuaranteed)) {
		return nil, err // the question went unanswered
	}
	return report{Saw: err.Error()}, nil
}

func (s stage) relay(req *peer.Request) (any, error) {
	var params memoryParams
	if err := req.Decode(&params); err != nil {
		return nil, err
	}
	var kept sync.Map
	s.opts.Handler = func(_ context.Context, req *peer.Request) (any, error) {
		var p struct {
			Key   string `json:"key"`
			Value any    `json:"value"`
		}
		if err := req.Decode(&p); err != nil {
			return nil, err
		}
		switch req.Method {
		case contract.MethodCase:
			return s.act(req)
		case contract.MethodHello:
			return contract.Hello{Contract: contract.Version}, nil
		case contract.MethodLoad:
			kept.Store(p.Key, p.Value)
			return contract.Loaded{}, nil
		case contract.MethodGet:
			value, _ := kept.Load(p.Key)
			return value, nil
		}
		return nil, peer.MethodNotFound(req.Method)
	}
	replies, err := s.play(inMemory(), params.Rounds...)
	return memoryResult{replies}, err
}
