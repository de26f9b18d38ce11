package peer

import (
	"context"
	"slices"

	"github.com/acp-bench/acp-bench/internal/jsonscan"
)

// A cancellation must not overtake its prompt, which would then run uncancelled.
// Nor can it wait until there is room for the prompt, since it may be what frees
// that room. So it has the prompt sent ahead of it at once.
const (
	promptMethod     = "session/prompt"
	cancelTurnMethod = "session/cancel"
	closeMethod      = "session/close"
)

// A prompt is a call of promptMethod that is not sent yet.
type prompt struct {
	session string        // set before encoded is closed
	encoded chan struct{} // closed once its session is known
	hurry   chan struct{} // receives if it must not wait for room
	gone    chan struct{} // closed once it is being written, or has failed
}

func (c *Conn) beginPrompt() *prompt {
	p := &prompt{encoded: make(chan struct{}), hurry: make(chan struct{}), gone: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompts = append(c.prompts, p)
	return p
}

// encodedAs returns the channel on which p may be hurried, or nil if p is.
func (p *prompt) encodedAs(params []byte) <-chan struct{} {
	if p == nil {
		return nil
	}
	p.session = sessionIn(params)
	close(p.encoded)
	return p.hurry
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
		var hurry chan<- struct{}
		for encoded := p.encoded; !isClosed(p.gone) && (encoded != nil || p.session == session); {
			select {
			case <-encoded:
				if encoded = nil; p.session == session {
					hurry = p.hurry
				}
			case hurry <- struct{}{}:
			case <-p.gone:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func sessionIn(params []byte) string { return jsonscan.IDKey(jsonscan.Lookup(params, "sessionId")) }
