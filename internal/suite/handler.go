package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/acp-bench/acp-bench/internal/contract"
	"github.com/acp-bench/acp-bench/peer"
)

// methodMemory has a subject play requests to itself over the memory transport,
// which the driver cannot reach from outside. Its result has each reply as the
// subject's own codec encodes it.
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
// Staged cases, and those over memory, run on connections of their own with opts,
// which has the subject's Strategy, Codec and Logger. Those over memory also serve
// the subject's other methods.
func Handler(opts peer.Options, methods map[string]peer.Handler) peer.Handler {
	opts.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
		switch s := (stage{ctx: ctx, opts: opts}); {
		case req.Method == contract.MethodCase:
			return s.act(req)
		case req.Method == methodMemory:
			return s.relay(req)
		case methods[req.Method] != nil:
			return methods[req.Method](ctx, req)
		}
		return nil, peer.MethodNotFound(req.Method)
	}
	return opts.Handler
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
	replies, err := s.play(params.Rounds...)
	return memoryResult{replies}, err
}
