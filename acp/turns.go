package acp

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
)

// remembered is the fewest sessions whose last cancellation is kept: twice as
// many as can have a prompt waiting to start.
const remembered = 2 * 16384

var errTurnCancelled = errors.New("the client cancelled the turn")

// turns ties cancellations to prompts by order of arrival, since the handler of
// a cancellation may well run before that of an earlier prompt, or after that
// of a later one.
type turns struct {
	mu      sync.Mutex
	running map[SessionID]map[uint64]context.CancelCauseFunc // by the prompt's Seq

	// The Seq of each session's last cancellation. Hashed ids, in two
	// generations, bound the memory that a client can tie up.
	recent, older map[uint64]uint64
	seed          maphash.Seed
}

func newTurns() *turns {
	return &turns{
		running: map[SessionID]map[uint64]context.CancelCauseFunc{},
		recent:  map[uint64]uint64{},
		seed:    maphash.MakeSeed(),
	}
}

// watch returns an agent like a, for serving the message that arrived as seq.
func (t *turns) watch(a Agent, seq uint64) *Agent {
	watched := &Agent{Cancel: func(ctx context.Context, c ClientConn, p CancelNotification) error {
		if t.cancel(p.SessionID, seq); a.Cancel == nil {
			return nil
		}
		return a.Cancel(ctx, c, p)
	}}
	if a.CloseSession != nil {
		watched.CloseSession = func(ctx context.Context, c ClientConn, p CloseSessionRequest) (CloseSessionResponse, error) {
			t.cancel(p.SessionID, seq)
			return a.CloseSession(ctx, c, p)
		}
	}
	if a.Prompt != nil {
		watched.Prompt = func(ctx context.Context, c ClientConn, p PromptRequest) (PromptResponse, error) {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			t.begin(p.SessionID, seq, cancel)
			defer t.end(p.SessionID, seq)

			result, err := a.Prompt(ctx, c, p)
			if errors.Is(context.Cause(ctx), errTurnCancelled) {
				result.StopReason, err = StopReasonCancelled, nil
			}
			return result, err
		}
	}
	return watched
}

func (t *turns) begin(session SessionID, seq uint64, cancel context.CancelCauseFunc) {
	key := maphash.Comparable(t.seed, session)
	t.mu.Lock()
	defer t.mu.Unlock()
	if seq < max(t.recent[key], t.older[key]) {
		cancel(errTurnCancelled)
	}
	if t.running[session] == nil {
		t.running[session] = map[uint64]context.CancelCauseFunc{}
	}
	t.running[session][seq] = cancel
}

func (t *turns) end(session SessionID, seq uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.running[session], seq); len(t.running[session]) == 0 {
		delete(t.running, session)
	}
}

func (t *turns) cancel(session SessionID, seq uint64) {
	key := maphash.Comparable(t.seed, session)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.recent) >= remembered {
		t.recent, t.older = map[uint64]uint64{}, t.recent
	}
	t.recent[key] = max(t.recent[key], seq)
	for arrived, cancel := range t.running[session] {
		if arrived < seq {
			cancel(errTurnCancelled)
		}
	}
}
