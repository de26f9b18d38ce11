package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acp-bench/acp-bench/peer"
)

// peerCases are staged with a peer at each end, used as an SDK's users would use it.
var peerCases = []*testCase{
	{
		Name:   "call/reused-destination",
		Why:    "a decoder writes through what its destination holds, which in memory may be the sender's",
		Ground: rightValue,
		Stage:  reusedDestination,
	},
	{
		Name:  "send/waiting-hooks",
		Why:   "a hook may wait for a lock whose holder is sending, and must not stand in its way",
		Stage: waitingHooks,
	},
}

// talk runs f with a client of the stage's server.
func (s stage) talk(l pair, f func(client *peer.Conn) error) error {
	defer connect(l.server, s.opts).Close()
	s.opts.Handler = nil
	client := peer.New(l.client, s.opts)
	defer client.Close()
	return f(client)
}

func reusedDestination(s stage) error {
	type holder struct {
		Map  object
		List []int
		Next *int
		Raw  json.RawMessage
	}
	filled := func(n int) *holder { return &holder{object{"n": n}, []int{n}, &n, mustEncode(n)} }
	kept, want := filled(1), mustEncode(filled(1))
	other := json.RawMessage(mustEncode(filled(2))) // of another type, and so decoded

	var params holder
	s.opts.Handler = func(_ context.Context, req *peer.Request) (any, error) {
		if req.Method == "kept" {
			return kept, req.Decode(&params)
		}
		return other, req.Decode(&params)
	}
	return s.talk(inMemory(), func(client *peer.Conn) error {
		sent, result := filled(1), holder{}
		if err := client.Call(s.ctx, "kept", sent, &result); err != nil {
			return err
		}
		if err := client.Call(s.ctx, "other", other, &result); err != nil {
			return err
		}
		return cmp.Or(
			equal("the handler's own result", kept, want),
			equal("the caller's own params", sent, want),
			equal("the result", result, other),
		)
	})
}

func waitingHooks(s stage) error {
	const hooks = 16
	for _, newPair := range pairs {
		var waiting atomic.Int32
		allWaiting, notified := make(chan struct{}), make(chan struct{})
		slow := hooked{func() ([]byte, error) {
			if waiting.Add(1) == hooks {
				close(allWaiting)
			}
			<-notified
			return []byte(`{}`), nil
		}}
		s.opts.Handler = func(ctx context.Context, req *peer.Request) (any, error) {
			if req.Method == "slow" {
				return slow, nil
			}
			defer close(notified)
			select {
			case <-allWaiting:
			case <-time.After(100 * time.Millisecond): // a peer may run fewer at once
			}
			return nil, req.Conn().Notify(ctx, "progress", nil)
		}
		err := s.talk(newPair(), func(client *peer.Conn) error {
			var callers errgroup.Group
			for range hooks {
				callers.Go(func() error { return client.Call(s.ctx, "slow", nil, nil) })
			}
			callers.Go(func() error { return client.Call(s.ctx, "notify", nil, nil) })
			return callers.Wait()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
