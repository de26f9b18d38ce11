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

// These cases have a peer at each end, used as an SDK's users would use it.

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
	return s.talk(func(client *peer.Conn) error {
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
	return s.talk(func(client *peer.Conn) error {
		var callers errgroup.Group
		for range hooks {
			callers.Go(func() error { return client.Call(s.ctx, "slow", nil, nil) })
		}
		callers.Go(func() error { return client.Call(s.ctx, "notify", nil, nil) })
		return callers.Wait()
	})
}
