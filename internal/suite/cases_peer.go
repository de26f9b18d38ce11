package suite

import (
	"context"
	"encoding/json"
	"fmt"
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

// talk runs f with a client whose server has the handler given.
func (s stage) talk(l pair, handler peer.Handler, f func(client *peer.Conn) error) error {
	opts := s.serving(nil).opts
	opts.Handler = handler
	server := connect(l.server, opts)
	defer server.Close()
	opts.Handler = nil
	client := peer.New(l.client, opts)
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
	handler := func(_ context.Context, req *peer.Request) (any, error) {
		if req.Method == "kept" {
			return kept, req.Decode(&params)
		}
		return other, req.Decode(&params)
	}
	return s.talk(inMemory(), handler, func(client *peer.Conn) error {
		sent, result := filled(1), holder{}
		if err := client.Call(s.ctx, "kept", sent, &result); err != nil {
			return err
		}
		if err := client.Call(s.ctx, "other", other, &result); err != nil {
			return err
		}
		switch {
		case !sameJSON(mustEncode(kept), want):
			return fmt.Errorf("the handler's own result became %s", show(mustEncode(kept)))
		case !sameJSON(mustEncode(sent), want):
			return fmt.Errorf("the caller's own params became %s", show(mustEncode(sent)))
		case !sameJSON(mustEncode(result), other):
			return fmt.Errorf("the result %s in place of %s", show(mustEncode(result)), other)
		}
		return nil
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
		handler := func(ctx context.Context, req *peer.Request) (any, error) {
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
		err := s.talk(newPair(), handler, func(client *peer.Conn) error {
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
