package peer

import (
	"context"
	"errors"
	"slices"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A cancellation must not overtake its prompt, which would then run uncancelled.
// Nor can it wait until there is room for the prompt, since it may be what frees
// that room. So it has the prompt sent ahead of it at once, in the room that is
// kept for callbacks. If that is full too, the other side would refuse the prompt,
// so it is not sent, and gets here the reply that a cancelled prompt must have.
const (
	promptMethod     = "session/prompt"
	cancelTurnMethod = "session/cancel"
	closeMethod      = "session/close"
)

var (
	errHurried    = errors.New("the prompt is cancelled, and must not wait for room")
	cancelledTurn = &Message{Body: Body{JSON: []byte(`{"stopReason":"cancelled"}`)}}
)

// A prompt is a call of promptMethod that is not sent yet.
type prompt struct {
	session string                  // set before encoded is closed
	hurry   context.CancelCauseFunc // likewise; ends its wait for room
	encoded chan struct{}
	gone    chan struct{} // closed once it is being written, or has failed
}

func (c *Conn) beginPrompt() *prompt {
	p := &prompt{encoded: make(chan struct{}), gone: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompts = append(c.prompts, p)
	return p
}

func (c *Conn) endPrompt(p *prompt) {
	close(p.gone)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompts = slices.DeleteFunc(c.prompts, func(other *prompt) bool { return other == p })
}

// hurryPrompts returns once none of prompts that is in the session of params is unsent.
func hurryPrompts(ctx context.Context, prompts []*prompt, params []byte) error {
	session := sessionIn(params)
	for _, p := range prompts {
		select {
		case <-p.encoded:
			if p.session != session {
				continue
			}
			p.hurry(errHurried)
		case <-p.gone:
		case <-ctx.Done():
		}
		select {
		case <-p.gone:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func sessionIn(params []byte) string { return jsonscan.IDKey(jsonscan.Lookup(params, "sessionId")) }
