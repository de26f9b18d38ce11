package acp

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/acp-bench/acp-bench/peer"
)

func TestCancellingARunningPrompt(t *testing.T) {
	overEachTransport(t, func(t *testing.T, dial dialer) {
		started, told := make(chan struct{}), make(chan SessionID, 1)
		agent := AgentConn{dial(Agent{
			Prompt: func(ctx context.Context, _ ClientConn, _ PromptRequest) (PromptResponse, error) {
				started <- struct{}{}
				<-ctx.Done()
				return PromptResponse{}, ctx.Err()
			},
			Cancel: func(_ context.Context, _ ClientConn, p CancelNotification) error {
				told <- p.SessionID
				return nil
			},
			CloseSession: func(context.Context, ClientConn, CloseSessionRequest) (CloseSessionResponse, error) {
				return CloseSessionResponse{}, nil
			},
		}.Handler())}
		prompt := func(interrupt func() error) (PromptResponse, error) {
			interrupted := make(chan error)
			go func() { <-started; interrupted <- interrupt() }()
			defer func() { assert.NoError(t, <-interrupted) }()
			return agent.Prompt(t.Context(), PromptRequest{SessionID: "s"})
		}

		_, err := prompt(func() error { return agent.Notify(t.Context(), "$/cancel_request", map[string]int{"requestId": 1}) })
		assertCode(t, peer.CodeCancelled, err, "cancelled")

		result, err := prompt(func() error { return agent.Cancel(t.Context(), CancelNotification{SessionID: "s"}) })
		require.NoError(t, err)
		assert.Equal(t, StopReasonCancelled, result.StopReason)
		assert.Equal(t, SessionID("s"), <-told)

		result, err = prompt(func() error {
			_, err := agent.CloseSession(t.Context(), CloseSessionRequest{SessionID: "s"})
			return err
		})
		require.NoError(t, err)
		assert.Equal(t, StopReasonCancelled, result.StopReason)
	})
}

func TestCancelGoesByOrderOfArrival(t *testing.T) {
	const promptSeq = 5
	for name, tc := range map[string]struct {
		session SessionID
		seq     uint64
		want    StopReason
	}{
		"arrived later":   {"s", promptSeq + 1, StopReasonCancelled},
		"arrived earlier": {"s", promptSeq - 1, StopReasonEndTurn},
		"another session": {"t", promptSeq + 1, StopReasonEndTurn},
	} {
		for _, beforeStart := range []bool{true, false} {
			var handle peer.Handler
			cancel := func() {
				_, err := handle(t.Context(), &peer.Request{
					Method: MethodCancel, Seq: tc.seq, Params: peer.Body{Value: CancelNotification{SessionID: tc.session}},
				})
				require.NoError(t, err)
			}
			handle = Agent{Prompt: func(ctx context.Context, _ ClientConn, _ PromptRequest) (PromptResponse, error) {
				if !beforeStart {
					cancel()
				}
				assert.Equal(t, tc.want == StopReasonCancelled, ctx.Err() != nil, name)
				return PromptResponse{StopReason: StopReasonEndTurn}, nil
			}}.Handler()
			if beforeStart {
				cancel()
			}
			result, err := handle(t.Context(), &peer.Request{
				ID: peer.IntID(1), Method: MethodPrompt, Seq: promptSeq, Params: peer.Body{JSON: []byte(`{"sessionId":"s","prompt":[]}`)},
			})
			require.NoError(t, err)
			assert.Equal(t, &PromptResponse{StopReason: tc.want}, result, "%s, handled before the prompt starts: %v", name, beforeStart)
		}
	}
}

func TestCancellationsTakeBoundedMemory(t *testing.T) {
	turns := newTurns()
	const n = 4*remembered + 1
	for i := range n {
		turns.cancel(SessionID(strconv.Itoa(i)), 2)
	}
	assert.LessOrEqual(t, len(turns.recent)+len(turns.older), 2*remembered)

	ctx, cancel := context.WithCancelCause(t.Context())
	session := SessionID(strconv.Itoa(n - remembered))
	turns.begin(session, 1, cancel)
	turns.end(session, 1)
	assert.Error(t, ctx.Err())
	assert.Empty(t, turns.running)
}
